"""A Harbor trial folder."""

import re
from contextlib import suppress
from pathlib import Path

from store.readers import layout, result
from store.readers.files import Files, Unreadable
from store.readers.formats import FORMATS, format_of
from store.readers.segments import append_segment
from store.readers.values import Json, mapping, mappings, text, total
from store.readers.verifier import add_verifier
from store.records import Crash, Role, Stop, Trial
from store.sidecar import FAILURE_LABEL, SIDECAR

_LOG_FOLDERS = ("agent/", "artifacts/", "artifacts/logs/artifacts/", "")
_RAISED = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception))(?:: (.*))?$", re.MULTILINE)


def read_trial(files: Files, trial: Trial) -> None:
    described = files.optional_json(layout.RESULT, identifies=True)
    if layout.RESULT in files and not described and not any(layout.RESULT in p for p in files.problems):
        files.note(f"{layout.RESULT}: holds no result")
    # Before there is a result, only the config tells two attempts with one prompt apart.
    config = mapping(described.get("config")) or files.optional_json(layout.CONFIG, identifies=not described)

    for stage, folder in _stages(files, described):
        part = Trial(trial.path, trial.name, trial.job)
        _read_logs(files, folder, part)
        _add_stage(part, stage, trial)
        add_verifier(files, folder + "verifier/", trial.verifier)
        label = files.optional_text(f"{folder}verifier/{FAILURE_LABEL}").strip()
        trial.failure_label = label[:100] or trial.failure_label

    result.apply_config(config, trial)
    if described:
        result.apply_result(described, trial)
    else:
        trial.running = layout.RESULT not in files and (layout.CONFIG in files or SIDECAR in files)
        trial.crash = _crash_in(files.optional_text(layout.EXCEPTION))
    if trial.crash and trial.stop is Stop.CANCELLED:
        # The agent saw only that it was interrupted. The exception says by what.
        trial.stop, trial.stop_detail = None, ""
    if trial.agent == "oracle":
        trial.role = Role.ORACLE
    trial.job.key = layout.job_key(str(Path(files.folder).parent))
    result.apply_sidecar(files.optional_json(SIDECAR), trial)


def _stages(files: Files, described: Json) -> list[tuple[str, str]]:
    """Each stage's name and folder, in the order in which they ran. A running stage is at the top."""
    written: dict[str, int] = {}
    for name, status in files.entries.items():
        if name.startswith("steps/") and name.count("/") > 1:
            written[name.split("/")[1]] = status.st_mtime_ns
    listed = [text(stage.get("step_name")) for stage in mappings(described.get("step_results"))]
    order = dict.fromkeys([*listed, *sorted(written, key=lambda stage: (written[stage], stage))])
    return [(text(stage), f"steps/{stage}/") for stage in order if stage in written] + [("current", "")]


def _read_logs(files: Files, folder: str, part: Trial) -> None:
    """The first log that can be read gives the steps. The others may still say why the run stopped."""
    names = files.names()
    logs = [
        (format, name)
        for format in FORMATS
        for place in _LOG_FOLDERS
        for name in names
        if name.startswith(folder + place) and format.names.fullmatch(name, len(folder + place))
    ]
    used = None
    for expected, name in logs:
        try:
            # Some agents put their own format under ATIF's file name.
            format = format_of(files.head(name, 2000)) or expected
            format.read(files, name, part)
        except Unreadable as error:
            files.note(error)
        else:
            used = name
            break
    for format, name in logs:
        if name != used and format is not FORMATS[0] and part.stop in (None, Stop.FINISHED):
            with suppress(Unreadable):
                format.read_ending(files.edges(name), part)


def _add_stage(part: Trial, stage: str, trial: Trial) -> None:
    if not part.steps and not part.stop and not part.agent:
        return
    if trial.steps:
        append_segment(trial.steps, part.steps, stage)
    else:
        trial.steps = part.steps
    trial.stop, trial.stop_detail = part.stop, part.stop_detail
    trial.input_tokens = total([trial.input_tokens, part.input_tokens])
    trial.output_tokens = total([trial.output_tokens, part.output_tokens])
    trial.cost_usd = total([trial.cost_usd, part.cost_usd])
    for field in (
        "agent",
        "agent_version",
        "model",
        "tools",
        "workdir",
        "context_window",
        "variant",
        "setup",
        "fork",
        "time_limit_s",
        "started_at",
    ):
        setattr(trial, field, getattr(trial, field) or getattr(part, field))


def _crash_in(traceback: str) -> Crash | None:
    raised = _RAISED.findall(traceback.replace("\r\n", "\n"))
    return Crash(raised[-1][0], raised[-1][1], traceback) if raised else None
