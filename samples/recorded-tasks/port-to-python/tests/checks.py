import subprocess
from pathlib import Path


def prints(text, *arguments):
    command = ["python3", "/app/topwords.py", *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=30)
    assert done.returncode == 0, done.stderr.strip()[-200:]
    return done.stdout.splitlines()


def test_counts_and_layout():
    got = prints("Red red RED blue blue green")
    assert got == ["red            3", "blue           2", "green          1"], f"got {got}"


def test_ties_are_alphabetical():
    got = [line.split()[0] for line in prints("pear fig apple plum kiwi lime")]
    assert got == ["apple", "fig", "kiwi", "lime", "pear"], f"got {got}"


def test_digits_split_words_and_short_words_are_dropped():
    got = prints("to be top10hits to_top", "1")
    assert got == ["top            2"], f"got {got}"


def test_empty_input():
    assert prints("") == [], "it prints something"


def test_starts_no_other_program():
    source = Path("/app/topwords.py").read_text()
    assert not any(word in source for word in ("subprocess", "os.system", "os.popen", "os.exec")), "it does"
