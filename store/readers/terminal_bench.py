"""Terminal-Bench 1: a folder for each trial, and the same results again in the run's `results.json`."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from store.readers import tree
from store.readers.atif import read_document
from store.readers.files import Files, Unreadable
from store.readers.native import claude_code
from store.readers.stops import stop_named
from store.readers.values import Json, count, mapping, moment, name, parsed, seconds_between, text
from store.readers.verifier import OUTPUT_BYTES, pytest_results
from store.records import Crash, Job, Role, TestResult, Trial, Verifier

RESULTS, METADATA = "results.json", "run_metadata.json"
_RUN = f"../../{METADATA}"
_TEST_PANE, _AGENT_PANE = "panes/post-test.txt", "panes/post-agent.txt"
_TRIAL_NAME = re.compile(r"\.\d+-of-\d+\.[^/]*\Z")
_EPISODE = re.compile(r"episode-(\d{1,9})")
# Harbor's names for the same faults, which the rules know.
_CRASHES = {
    "agent_timeout": "AgentTimeoutError",
    "test_timeout": "VerifierTimeoutError",
    "parse_error": "VerifierOutputParseError",
    "agent_installation_failed": "AgentSetupError",
    "unknown_agent_error": "AgentError",
    "unknown": "Error",
}


def is_trial(folder: str, inside: Mapping[str, tree.Entry]) -> bool:
    if RESULTS not in inside and "panes" not in inside:
        return False
    return (RESULTS in inside and "panes" in inside) or bool(_TRIAL_NAME.search(folder))


def is_result(row: Json) -> bool:
    return row.keys() >= {"task_id", "is_resolved", "failure_mode"}


def trial_files(folder: str) -> Files:
    files = Files.of(folder, RESULTS, _RUN, _TEST_PANE, _AGENT_PANE)
    for episode in filter(_EPISODE.fullmatch, tree.names(f"{folder}/agent-logs")):
        for part in ("prompt.txt", "response.json", "response.txt"):
            files.add(f"agent-logs/{episode}/{part}")
    return files


def read_trial(files: Files, trial: Trial) -> None:
    result = files.optional_json(RESULTS, identifies=True)
    try:
        _read_episodes(files, trial)
        if not trial.steps:
            _read_screen(files, text(result.get("instruction")), trial)
    except Unreadable as error:
        files.note(error)
    read_result(result, trial, files.optional_text(_TEST_PANE, OUTPUT_BYTES).strip())
    run, folder = files.optional_json(_RUN), PurePosixPath(files.folder).parent.parent
    trial.job = Job(text(folder.name), text(str(folder)), name(run.get("uuid")))
    trial.running = RESULTS not in files
    trial.task = trial.task or text(PurePosixPath(files.folder).parent.name)
    trial.agent = name(run.get("agent_name")) or trial.agent
    trial.model = name(run.get("model_name")) or trial.model
    if trial.agent == "oracle":
        trial.role = Role.ORACLE


def read_result(result: Json, trial: Trial, output: str = "") -> None:
    trial.harbor_id, trial.task = name(result.get("id")), name(result.get("task_id"))
    trial.name, trial.backend = name(result.get("trial_name")) or trial.name, "docker"
    resolved = result.get("is_resolved")
    trial.reward = float(resolved) if isinstance(resolved, bool) else None
    why = {test.name.rpartition("::")[2]: test.message for test in pytest_results(output)}
    tests = [
        TestResult(text(test), "passed" if status == "passed" else "failed", why.get(test, ""))
        for test, status in mapping(result.get("parser_results")).items()
    ]
    rewards: dict[str, float | None] = {} if trial.reward is None else {"resolved": trial.reward}
    trial.verifier = Verifier(bool(output or tests or result.get("test_started_at")), output, tests, rewards)
    mode = text(result.get("failure_mode"))
    if stop := stop_named(mode):
        trial.stop, trial.stop_detail = stop, mode
    elif mode in _CRASHES:
        trial.crash = Crash(_CRASHES[mode], mode.replace("_", " "))
    trial.input_tokens = count(result.get("total_input_tokens")) or trial.input_tokens
    trial.output_tokens = count(result.get("total_output_tokens")) or trial.output_tokens
    trial.started_at = moment(result.get("trial_started_at"))
    trial.agent_started_at = moment(result.get("agent_started_at"))
    trial.duration_s = seconds_between(result.get("trial_started_at"), result.get("trial_ended_at"))
    trial.agent_s = seconds_between(result.get("agent_started_at"), result.get("agent_ended_at"))


def _read_episodes(files: Files, trial: Trial) -> None:
    """Terminus keeps each prompt and reply. A prompt is the screen that the reply before it left."""
    steps: list[Json] = []
    named = [(int(match[1]), file) for file in files.entries if (match := _EPISODE.search(file))]
    for _, file in sorted(named):
        words = files.optional_text(file, OUTPUT_BYTES)
        if not file.endswith("prompt.txt"):
            steps.append({"source": "agent", "message": words})
        elif steps and steps[-1]["source"] == "agent":
            steps[-1]["observation"] = [{"content": words}]
        else:
            steps.append({"source": "user", "message": words})
    read_document({"steps": steps}, files, "agent-logs", trial)


def _read_screen(files: Files, instruction: str, trial: Trial) -> None:
    """Claude Code's stream is on the screen, wrapped at its width and without the spaces at lines' ends."""
    screen = files.optional_text(_AGENT_PANE, 20 * OUTPUT_BYTES)
    if '\n{"type":"assistant"' not in screen:
        return
    rows = screen.replace("\r\n", "\n").split("\n")
    width, events, parts = max(map(len, rows)), [], list[str]()
    for row in rows:
        if row.startswith(('{"type":"system"', '{"type":"assistant"', '{"type":"user"', '{"type":"result"')):
            parts = []
        elif not parts:
            continue
        # A character of another script may fill two cells.
        parts.append(row.ljust(width) if row.isascii() else row)
        if row.endswith(('"}', "}}", "]}")) and isinstance(event := parsed("".join(parts)), dict):
            events.append(event)
            parts = []
    if not any(event.get("subtype") == "init" for event in events):
        instruction += "\n\n[The first steps are missing: they scrolled off the recorded screen.]"
    asked = {"type": "user", "message": {"role": "user", "content": instruction}}
    claude_code.read_events(files, _AGENT_PANE, [asked, *events], trial)
