import pytest

from store.records import Call, Crash, Status
from tests.rules.trials import reply, reviewed, sh, tags, tool, typed, write

PROMPT = "root@box:/app# "
CHECK = sh("python solve.py", "total: 42")


def one_shot(*turns, **fields):
    return tags(*turns, "Done.", **fields).get("one_shot")


@pytest.mark.parametrize(
    "after",
    [
        sh("cat solve.py", "x"),
        sh("ls -l", "solve.py"),
        sh("diff a b"),
        tool("read", path="/app/solve.py"),
        sh("pytest -q"),
        sh("python -m pytest > /dev/null"),
        CHECK,
        sh("python solve.py", "42"),
        sh("python solve.py 2>err.log", "42"),
        sh("python solve.py; cat out", "bash: python: command not found\n42"),
        sh("python solve.py", "Traceback\nValueError", 1),
        sh("python solve.py | tee run.log", "total: 42"),
        sh("python solve.py | tail -3", "total: 42"),
        sh("python solve.py > out.txt && cat out.txt", "42"),
        sh("python - <<'E'\nfrom solve import f\nassert f(1)\nprint('ok')\nE", "ok"),
        tool("python", "42", code="print(f(6))"),
        tool("Task", "I ran it and it prints 42.", prompt="Check my work."),
        typed("curl localhost/ping\n", screen=f"{PROMPT}curl localhost/ping\npong{PROMPT}"),
    ],
)
def test_a_look_after_the_change_is_a_check(after):
    assert one_shot(write(), after) is None


@pytest.mark.parametrize(
    "after",
    [
        sh("python solve.py"),
        sh("python solve.py | tail -3"),
        sh("echo done", "done"),
        sh("python solve.py && echo 'All good'", "All good"),
        sh('python solve.py; echo "status: $?"', "status: 0"),
        sh("python solve.py; echo $?", "0"),
        sh("python solve.py", "bash: python: command not found", 127),
        sh("pytest", "bash: pytest: command not found", 127),
        sh("cd /app && xxd out | head", "bash: line 1: xxd: command not found"),
        sh("./solve.py", "bash: ./solve.py: Permission denied", 126),
        sh("python3 -m pytest", "/usr/bin/python3: No module named pytest", 1),
        sh("cd /app && python3 -m pytest", "/usr/bin/python3: No module named pytest", 1),
        sh("gcc a.c && ./a.out && cat out", "bash: gcc: command not found", 127),
        typed("./solve.py\n", screen=f"{PROMPT}./solve.py\nbash: ./solve.py: Permission denied\n{PROMPT}"),
        Call("Bash", {}, "pytest", "Permission to use Bash has been denied.", status=Status.FAILED),
        sh("python solve.py", "Command timed out after 2m 0s", 143),
        sh("python solve.py", "<system>Command executed successfully.</system>"),
        sh("python solve.py", "[exit 0]\nShell cwd was reset to /app"),
        sh("sleep 5"),
        tool("process", "(no new output)", action="poll"),
        sh("git add -A && git commit -m done", "[main 1a] done"),
        tool("TodoWrite", todos=[]),
        tool("finish"),
        tool("read", "File does not exist.", failed=True, path="/app/slove.py"),
        typed("./serve &\n", screen=f"New Terminal Output:\nold\n{PROMPT}./serve &\n[1] 77\n{PROMPT}"),
    ],
)
def test_what_shows_nothing_of_the_result_is_no_check(after):
    assert one_shot(write(), after) == [2]


@pytest.mark.parametrize(
    "after",
    [
        sh("git diff -- solve.py > patch.txt"),
        sh("git stash && pytest; git stash pop", "1 failed"),
        sh("rm -r venv"),
        sh("/app/main 5; rm /app/main", "8"),
        write("/home/agent/memory/2026-01-02.md"),
    ],
)
def test_handing_in_and_tidying_are_no_change(after):
    assert one_shot(write(), CHECK, after) is None


@pytest.mark.parametrize(
    "change",
    [
        write(),
        sh("cat solve.py && sed -i s/a/b/ solve.py", "x"),
        sh("python solve.py > out.txt"),
        sh("python -c \"p='/a'; open(p,'w').write('1'); print('Saved to', p)\"", "Saved to /a"),
        sh("pip install numpy", "Successfully installed numpy-2"),
        sh("python -c \"open('a', 'w').write('1'); print('patched')\"", "patched"),
        sh("rm /app/config.yaml"),
        sh("rm /testbed/shop/checkout_template.py"),
        sh("./regenerate"),
    ],
)
def test_a_check_must_come_after_the_last_change(change):
    assert one_shot(write(), CHECK, change) == [4]


@pytest.mark.parametrize(
    "tidying",
    [
        sh("rm -rf /tmp/work __pycache__"),
        sh("rm try.py"),
        sh("find . -name '*.pyc' -delete"),
        sh("pkill -f server"),
        sh("python -c \"import os; os.remove('try.py')\""),
        tool("delete_file", path="/app/try.py"),
        tool("apply_patch", input="*** Begin Patch\n*** Delete File: try.py\n*** End Patch"),
        write(failed=True),
        sh("cp a b", "cp: permission denied", 1),
    ],
)
def test_tidying_and_refused_changes_are_no_change(tidying):
    assert one_shot(write("/app/try.py"), CHECK, tidying) is None


def test_a_scripts_fixed_words_are_a_result_only_if_it_tests_something():
    patch = write("/tmp/fix.py", "open('a.py', 'w').write(new)\nprint('Patched a.py')")
    assert one_shot(patch, sh("python /tmp/fix.py", "Patched a.py")) == [3]
    assert one_shot(patch, sh("python /tmp/fix.py", "changed 3 lines")) is None
    trial = sh("cat > t.py <<E\nimport a\nassert a.f()\nprint('All fine')\nE\npython t.py", "All fine")
    assert one_shot(write(), trial) is None


def test_it_must_have_written_or_run_something():
    assert one_shot(tool("TodoWrite", todos=[])) is None
    assert one_shot(sh("qemu-system-x86_64 -daemonize")) == [2]


def test_results_may_arrive_while_it_waits():
    run = typed("./slow\n", screen=f"{PROMPT}./slow\n")
    assert one_shot(write(), run, typed("", screen=f"New Terminal Output:\nscore 0.7\n{PROMPT}")) is None
    assert one_shot(write(), run, typed("", screen=f"New Terminal Output:\n{PROMPT}")) == [2]


def test_a_subagents_steps_count_where_it_was_started():
    started = Call("Task", {"prompt": "Write it."}, output="Written.", subagent="sub")
    assert "one_shot" not in tags(started, CHECK, "Done.", reply("", write(), parent=2))
    assert tags(CHECK, started, "Done.", reply("", write(), parent=3))["one_shot"] == [5]


def test_a_run_that_was_ended_for_it_made_no_choice():
    assert tags(write(), crash=Crash("AgentTimeoutError")) == {"harness_limit": [2]}


def test_without_any_recorded_result_a_run_is_not_judged():
    calls = [Call("bash", command=text) for text in ("touch a", "python a")]
    assert "recorded" in reviewed(*calls, "Done.").not_judged["one_shot"]


def test_the_last_check_is_known_for_passed_trials_too():
    assert reviewed(write(), CHECK, write(), "Done.", reward=1).last_check == 3


@pytest.mark.parametrize("command", ["npm ci", "uv sync", "poetry install", "yarn add x", "dbt deps"])
def test_what_an_installer_prints_is_no_check(command):
    assert one_shot(write(), sh(command, "Installed 3 packages")) == [3]
