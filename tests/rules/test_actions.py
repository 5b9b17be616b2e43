import json

import pytest

from rules.calls.classified import classify_calls
from rules.settings import Settings
from store.records import Action, Call, Job, Source, Step, Trial

COMMANDS = {
    Action.OTHER: [
        "", "C-c", "\x03", "q\n", "cd /app && echo done", "X=1; export Y=2; sleep 1", "echo a > /dev/null",
        "source venv/bin/activate", ": rm -rf x", "echo a | tee", "echo oops >&2",
    ],
    Action.DISCOVER: [
        "ls -la 2>&1", "grep -c 'a > b; rm x' f", "command -v gcc", "[ -f x ] || echo no", "git -C x status",
        "python3.12 -m pip list", "pip3 show x", "uv pip list", "gcc --version", "node -v",
        "dpkg -l | grep x", "git branch -a", "git tag -l 'v*'", "mount",
        "tar tzf a.tgz", "unzip -l a.zip", "git stash list", "find . -exec grep x {} +", "env", "ss -tlnp",
    ],
    Action.READ: [
        "find . | head", "sed -n 1,5p f", "git diff", "awk '$1 > 2' f", "cat <<EOF\nrm x\nEOF",
        "hexdump -C f",
        "find . -exec cat {} \\;", "gunzip -c a.gz", "echo $(cat f)", "dd if=f bs=1 count=4", "sort -V f",
    ],
    Action.EXECUTE: [
        "make 2>&1 | tail", "python3 -c 'open(\"f\", \"w\")'", "curl -o f example.org", "pip install x",
        "./test", "pytest -v", "bash <<EOF\nrm x\nEOF", "git push", "kill %1", "$TOOL run",
    ],
    Action.WRITE: [
        "git branch topic", "git tag v1",
        "make > log", "sudo timeout 5 sed -Ei s/a/b/ f", "sed --in-place=.bak d f", "find . -delete", "> f",
        "ls | xargs rm", "tar xf a.tar", "git cherry-pick x", "bash -c 'touch f'", "perl -pi -e 1 f",
        "for i in 1 2; do echo $i; done >> f", "make | tee log", "git branch -D x", "find . -exec rm {} +",
    ],
}  # fmt: skip


def action_of(call, settings):
    trial = Trial("/t", "t", Job("j", "/"), steps=[Step(1, Source.AGENT, calls=[call])])
    return classify_calls(trial, settings)[0].action


@pytest.mark.parametrize(("command", "action"), [(c, a) for a, listed in COMMANDS.items() for c in listed])
def test_shell(command, action):
    assert action_of(Call("bash", {"command": command}, command), Settings()) is action


@pytest.mark.parametrize(
    ("move", "action"),
    [
        ("go to desk 1", "discover"),
        ("open drawer 2", "read"),
        ("take pen 1", "write"),
        ("heat egg 1", "execute"),
    ],
)
def test_game_moves(move, action):
    assert action_of(Call("act", {"action": move}), Settings()) == action


def test_handing_in_keeps_the_class_of_what_else_the_command_does():
    command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git add -A"
    assert action_of(Call("bash", {}, command), Settings()) is Action.WRITE


def test_a_users_programs_and_tools_come_first():
    settings = Settings(
        programs={"peek": Action.READ, "git push": Action.WRITE}, tools={"zap": "shell", "run": "read"}
    )
    assert action_of(Call("bash", {}, "sudo peek x"), settings) is Action.READ
    assert action_of(Call("bash", {}, "git push"), settings) is Action.WRITE
    assert action_of(Call("zap", {"line": "ls"}), settings) is Action.DISCOVER
    assert action_of(Call("run", {}, "rm x"), settings) is Action.READ


def test_agreement_with_the_model_labelled_commands(shared):
    items = [json.loads(line) for line in (shared / "labels/actions.jsonl").read_text().splitlines()]
    right = sum(action_of(Call("bash", {}, item["command"]), Settings()) == item["action"] for item in items)
    assert right / len(items) >= 0.97
