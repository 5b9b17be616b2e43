"""Make ordinary Harbor task folders from the table. The same sources give the same checksums."""

import json
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from runner.harness.inside.grade import Expected
from runner.harness.table import BenchmarkTask, benchmark_tasks, texts, workspace

WORKDIR = "/workspace"
BRIEF = "/harness/brief.json"
APPLY = "python3 -I /harness/markers.py"

_DOCKERFILE = """\
FROM python:3.12-bookworm
COPY harness/ /harness/
WORKDIR /workspace
COPY workspace/ ./
RUN git init -q && git add -A && git -c user.name=dev -c user.email=dev@example.com commit -qm "Start"
RUN cp -R .git /harness/start.git
"""
# The verifier has a fresh sandbox, so nothing that the agent changed or started is there but the artifacts.
_TASK_TOML = """\
artifacts = [{{ source = "/workspace", exclude = [".git"] }}, "/harness/reply.txt"]

[metadata]
category = "{category}"

[agent]
timeout_sec = 1800.0

[verifier]
environment_mode = "separate"
timeout_sec = 300.0
"""
# -I keeps the model's files, which are in the current folder, from being imported in the grader's place.
_TEST = """\
#!/bin/bash
cd /workspace
exec python3 -IBc 'import sys; sys.path.append("/tests"); from grader.grade import main; main()'
"""


def build_tasks(folder: Path) -> list[Path]:
    """Write the 24 tasks under the folder. Files that are already right are left alone."""
    tasks = benchmark_tasks()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):  # Shards may start together.
        for task in tasks:
            for name, text in _files(task).items():
                path = folder / task.name / name
                if not path.is_file() or path.read_bytes() != text.encode():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(text.encode())
    return [folder / task.name for task in tasks]


def _files(task: BenchmarkTask) -> dict[str, str]:
    programs = texts(Path(__file__).with_name("inside"))
    expected = Expected(task.answer, task.reference_files(), task.test, task.holds)
    solve = "cp /solution/reply.txt /harness/reply.txt" + f" && {APPLY}" * bool(task.edits)
    return {
        "task.toml": _TASK_TOML.format(category=task.category),
        "instruction.md": task.instruction,
        "environment/Dockerfile": _DOCKERFILE,
        f"environment{BRIEF}": json.dumps(asdict(task.brief()), indent=2),
        "environment/harness/markers.py": programs["markers.py"],
        **{f"environment/workspace/{name}": text for name, text in workspace().items()},
        "solution/reply.txt": task.reference_reply(),
        "solution/solve.sh": f"#!/bin/bash\n{solve}\n",
        "tests/test.sh": _TEST,
        "tests/expected.json": json.dumps(asdict(expected), indent=2),
        **{f"tests/grader/{name}": text for name, text in programs.items()},
    }
