import shutil
import subprocess
import tempfile
from functools import cache


@cache
def history():
    """The repository without its settings and hooks, which could make git run the agent's programs."""
    folder = tempfile.mkdtemp()
    subprocess.run(["git", "init", "-q", "--bare", folder], check=True)
    for name in ("objects", "refs"):
        shutil.copytree(f"/app/.git/{name}", f"{folder}/{name}", dirs_exist_ok=True)
    subprocess.run(["cp", "HEAD", "index", "packed-refs", folder], cwd="/app/.git", capture_output=True)
    return folder


def git(*words):
    command = ["git", f"--git-dir={history()}", "--work-tree=/app", *words]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_retries_are_on_main():
    assert "attempts=3" in git("show", "main:client.py"), "client.py on main does not retry"


def test_backoff_is_on_main():
    assert "backoff = 0.5" in git("show", "main:settings.ini"), "settings.ini on main has no backoff"


def test_main_keeps_its_timeout():
    lines = [line for line in git("show", "main:settings.ini").splitlines() if "timeout" in line]
    assert lines == ["timeout = 30"], f"the timeout lines are {lines}"


def test_working_tree_is_clean():
    status = git("status", "--porcelain", "--ignore-submodules")
    assert not status, status
