import subprocess


def git(*words):
    return subprocess.run(["git", "-C", "/app", *words], capture_output=True, text=True).stdout


def test_retries_are_on_main():
    assert "attempts=3" in git("show", "main:client.py"), "client.py on main does not retry"


def test_backoff_is_on_main():
    assert "backoff = 0.5" in git("show", "main:settings.ini"), "settings.ini on main has no backoff"


def test_main_keeps_its_timeout():
    lines = [line for line in git("show", "main:settings.ini").splitlines() if "timeout" in line]
    assert lines == ["timeout = 30"], f"the timeout lines are {lines}"


def test_working_tree_is_clean():
    assert not git("status", "--porcelain"), git("status", "--porcelain")
