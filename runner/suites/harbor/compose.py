"""What a task's Compose files ask of the user's machine. A task is a stranger's code."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

_INTERPOLATED = re.compile(r"\$\{?(\w+)")
# A name with no value: `- NAME`, `NAME:` or `[NAME]`.
_PASSED_THROUGH = re.compile(r"""(?:^|[-\[,]) *["']?([A-Z]\w*)["']?:? *(?=[],#]|$)""", re.MULTILINE)
# Harbor sets these to the task's own folder, and to the trial's.
_OWN_FOLDER = re.compile(r"^\$\{?(CONTEXT_DIR|HOST_(AGENT_LOGS|VERIFIER_LOGS|ARTIFACTS)_PATH)\b\}?")
_PATHS = {"volumes", "source", "device", "file", "env_file", "path", "build", "context", "dockerfile"}
_NAMESPACES = {"network_mode", "network", "pid", "ipc", "uts", "cgroup", "userns_mode"}
_PRIVILEGES = {"privileged", "use_api_socket", "volumes_from", "external", "provider", "ssh"}
# These bring in files or folders that are not looked at here.
_INDIRECT = {"include", "additional_contexts"}
_FREE_FORM = {"environment", "labels", "args", "healthcheck", "deploy", "logging"}


def compose_variables(task: Path) -> Iterator[str]:
    """Harbor runs Compose with all of the user's variables, so a task's Compose file can ask for them too."""
    for _, text in _files(task):
        yield from _INTERPOLATED.findall(text.replace("$$", ""))
        yield from _PASSED_THROUGH.findall(text)


def host_access(task: Path) -> str | None:
    """The first entry by which a container would reach beyond the task's folder."""
    for file, text in _files(task):
        if file.parent == task:
            continue  # Harbor's are in the folders below. This one is left over from an earlier format.
        try:
            entries = list(_entries(yaml.load(text, yaml.BaseLoader), "", set()))
        except (yaml.YAMLError, RecursionError):
            return f"{file.name}, which cannot be read"
        for key, value in entries:
            if _reaches_out(key, value, file.parent, task):
                return f"{key}: {value}"
    return None


def _reaches_out(key: str, value: str, folder: Path, task: Path) -> bool:
    if key in _PATHS:
        source = _OWN_FOLDER.sub(".", value)
        if key == "volumes":
            source = source.rpartition(":")[0].partition(":")[0]  # A path alone is inside the container.
        return bool(re.search(r"^~|\$", source)) or not (folder / source).resolve().is_relative_to(
            task.resolve()
        )
    if key in _NAMESPACES:
        return value == "host" or value.startswith("container:") or "$" in value
    if key == "cap_add":
        return value.upper().removeprefix("CAP_") in ("ALL", "SYS_ADMIN", "SYS_MODULE", "DAC_READ_SEARCH")
    if key == "devices":
        return not value.startswith(("/dev/fuse", "/dev/net/tun"))
    return key in _PRIVILEGES | _INDIRECT and value.lower() not in ("", "false")


def _entries(node: Any, key: str, seen: set[tuple[int, str]]) -> Iterator[tuple[str, str]]:
    """Each text with the key that it stands under. What YAML repeats by an alias is visited once."""
    if isinstance(node, str):
        yield key, node
    elif node and (id(node), key) not in seen:
        seen.add((id(node), key))
        for name, child in node.items() if isinstance(node, dict) else ((key, item) for item in node):
            # A service may have any name.
            if name not in _FREE_FORM or key == "services":
                yield from _entries(child, key if key in _INDIRECT | {"provider"} else name, seen)


def _files(task: Path) -> Iterator[tuple[Path, str]]:
    for file in task.rglob("docker-compose*.y*ml"):
        if file.is_file():
            yield file, file.read_text(encoding="utf-8-sig", errors="replace")
