"""A Harbor trial folder."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from store.readers import console_logs, layout, result
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.known_formats import FORMATS, format_of, named_by_a_format
from store.readers.native import claude_code, codex
from store.readers.stages import add_stage, stage_folders
from store.readers.timing import align_start
from store.readers.values import at, mapping, text
from store.readers.verifier import add_verifier
from store.records import Crash, Role, Stop, Trial
from store.sidecar import FAILURE_LABEL, SIDECAR

_LOG_FOLDERS = ("agent/", "artifacts/", "artifacts/logs/artifacts/", "")
_SESSIONS = (claude_code.SESSION, codex.ROLLOUT)
_SUBAGENT = re.compile(r'"source":\s*\{\s*"subagent"')
_RAISED = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception))(?:: (.*))?$", re.MULTILINE)


def read_trial(files: Files, trial: Trial) -> None:
    described = files.optional_json(layout.RESULT, identifies=True)
    if layout.RESULT in files and not described and not any(layout.RESULT in p for p in files.problems):
        files.note(f"{layout.RESULT}: holds no result")
    # Before there is a result, only the config tells two attempts with one prompt apart.
    config = mapping(described.get("config")) or files.optional_json(layout.CONFIG, identifies=not described)

    resumed = at(config, "agent", "resume_trajectory") is True
    for stage, folder in stage_folders(files, described):
        part = Trial(trial.path, trial.name, trial.job)
        _read_logs(files, folder, part)
        add_stage(part, stage, trial, resumed=resumed)
        add_verifier(files, folder + "verifier/", trial.verifier)
        label = files.optional_text(f"{folder}verifier/{FAILURE_LABEL}").strip()
        trial.failure_label = label[:100] or trial.failure_label

    result.apply_config(config, trial)
    if described:
        result.apply_result(described, trial)
    else:
        trial.running = layout.RESULT not in files and (layout.CONFIG in files or SIDECAR in files)
        trial.crash = _crash_in(files.optional_text(layout.EXCEPTION))
    trial.time_limit_s = result.limit_in(trial.crash) or trial.time_limit_s
    error = trial.crash.message if trial.crash else trial.stop_detail
    trial.context_window = trial.context_window or result.window_in(error)
    if trial.crash and trial.stop is Stop.CANCELLED:
        # The agent saw only that it was interrupted. The exception says by what.
        trial.stop, trial.stop_detail = None, ""
    if trial.agent == "oracle":
        trial.role = Role.ORACLE
    trial.job.key = layout.job_key(layout.job_folder(files.folder))
    result.apply_sidecar(files.optional_json(SIDECAR), trial)
    align_start(trial)


def _read_logs(files: Files, folder: str, part: Trial) -> None:
    """The first log that can be read gives the steps. The others may still say why the run stopped."""
    names = files.names()
    placed = [
        (name, len(folder + place))
        for place in _LOG_FOLDERS
        for name in names
        if name.startswith(folder + place) and named_by_a_format(name.removeprefix(folder + place))
    ]
    logs = [
        (format, name) for format in FORMATS for name, start in placed if format.names.fullmatch(name, start)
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
            if format in _SESSIONS:
                _add_sessions(
                    files, format, [other for kind, other in logs if kind is format and other > name], part
                )
            break
    for format, name in logs:
        if name != used and format.read_ending and part.stop in (None, Stop.FINISHED):
            with suppress(Unreadable):
                format.read_ending(files.edges(name), part)
    for name in (f"{folder}agent/{log}" for log in console_logs.NAMES):
        if name in files:
            with suppress(Unreadable):
                console_logs.read_ending(files.edges(name), part)


def _add_sessions(files: Files, format: LogFormat, names: list[str], part: Trial) -> None:
    """An agent that was resumed, or that started subagents, leaves several sessions."""
    if not names:
        return
    sessions = [("", replace(part))]
    for name in names:
        try:
            format.read(files, name, session := Trial(part.path, part.name, part.job))
            sessions.append((name, session))
        except Unreadable as error:
            files.note(error)
    part.steps, part.input_tokens, part.output_tokens, part.cost_usd = [], None, None, None
    for name, session in sorted(sessions, key=lambda pair: pair[1].started_at or datetime.max):
        delegated = bool(name and part.steps and _SUBAGENT.search(files.head(name).partition("\n")[0]))
        add_stage(
            session, text(PurePosixPath(name).stem) or "session", part, resumed=False, delegated=delegated
        )


def _crash_in(traceback: str) -> Crash | None:
    raised = _RAISED.findall(traceback.replace("\r\n", "\n"))
    return Crash(raised[-1][0], raised[-1][1], traceback) if raised else None
