import asyncio
import json
import shutil

import psutil
import pytest

from runner.sandbox import transfer
from runner.sandbox.bubblewrap import find_bubblewrap
from runner.sandbox.core import Sandbox, SandboxLostError
from tests.runner.model_server import ModelServer, say
from tests.runner.sandbox.support import environment, make_task, needs_sandbox, run_trial

pytestmark = needs_sandbox


@pytest.fixture
async def sandbox(tmp_path):
    async with environment(make_task(tmp_path / "task"), tmp_path) as started:
        yield started


async def test_exec_answers_as_docker_does(sandbox):
    done = await sandbox.exec("pwd; echo $WORD >&2; printf '\\xff'; read; exit 3", env={"WORD": "é"})
    assert (done.stdout, done.stderr, done.return_code) == ("/app\né\n\ufffd", None, 3)
    assert (await sandbox.exec("kill -KILL $$")).return_code == 137
    assert (await sandbox.exec("yes | head -1")).stdout == "y\n"


@pytest.mark.parametrize(
    ("command", "cwd"), [("true", "/missing"), ("echo \0", None), ("#" * 3_000_000, None)], ids=range(3)
)
async def test_a_command_that_cannot_start_costs_only_itself(sandbox, command, cwd):
    assert "cannot start the command" in (await sandbox.exec(command, cwd=cwd)).stdout
    assert (await sandbox.exec("true")).return_code == 0


async def test_commands_run_side_by_side_and_in_the_background(sandbox):
    await sandbox.exec("mkfifo in out; (echo noise; read word < in; echo noise; echo $word > out) &")
    heard, _ = await asyncio.gather(sandbox.exec("cat out"), sandbox.exec("echo hello > in"))
    assert heard.stdout == "hello\n"


async def test_a_time_out_kills_the_command_and_its_children(sandbox):
    await sandbox.exec("mkfifo held")
    released = asyncio.create_task(sandbox.exec("cat held"))
    with pytest.raises(RuntimeError, match="Command timed out after 1 seconds"):
        await sandbox.exec("exec 3> held; sleep 600 & sleep 600", timeout_sec=1)
    assert (await asyncio.wait_for(released, 60)).return_code == 0


async def test_long_output_keeps_its_start_and_end():
    sandbox = await Sandbox.start()
    done = await sandbox.run(["seq", "100000"], limit=14)
    await sandbox.stop()
    assert done.text == "1\n2\n3\n4\n[588881 bytes of output left out]\n100000\n"


async def test_storage_is_limited_as_the_task_asks(tmp_path):
    if not find_bubblewrap().recent:
        pytest.skip("this bubblewrap cannot limit a file system's size")
    task = make_task(tmp_path / "task", config="[environment]\nstorage_mb = 2\n")
    async with environment(task, tmp_path) as sandbox:
        assert "No space left" in (await sandbox.exec("head -c 3M /dev/zero > big")).stdout


async def test_files_make_the_round_trip(sandbox, tmp_path):
    source = tmp_path / "source"
    (source / "empty").mkdir(parents=True)
    (source / "-odd 'name'\n").write_bytes(bytes(range(256)) * 5000)
    (source / "run.sh").write_text("echo ran")
    (source / "run.sh").chmod(0o555)
    await sandbox.upload_dir(source, "/new/place")
    assert (await sandbox.exec("echo >> /new/place/run.sh && /new/place/run.sh")).stdout == "ran\n"
    await sandbox.download_dir("/new/place", tmp_path / "back")
    await sandbox.download_file("/new/place/-odd 'name'\n", tmp_path / "one")
    assert {path.name for path in (tmp_path / "back").iterdir()} == {path.name for path in source.iterdir()}
    assert (tmp_path / "one").read_bytes() == bytes(range(256)) * 5000


async def test_a_transfer_past_the_limit_is_refused(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "TRANSFER_LIMIT", 1 << 20)
    await sandbox.exec("truncate -s 1T huge")
    with pytest.raises(RuntimeError, match="over the limit of 1 MiB"):
        await sandbox.download_dir("/app", tmp_path / "out")


async def test_a_lost_sandbox_is_an_error_and_no_hang():
    before = set(psutil.Process().children())
    sandbox = await Sandbox.start()
    waiting = asyncio.create_task(sandbox.run(["sleep", "600"]))
    [ours] = set(psutil.Process().children()) - before
    ours.kill()
    for command in (waiting, sandbox.run(["true"])):
        with pytest.raises(SandboxLostError):
            await command
    await sandbox.stop()


async def test_a_server_left_running_is_there_for_the_verifier(tmp_path):
    serve = "python3 -m http.server -b 127.0.0.1 8123 & until : > /dev/tcp/localhost/8123; do sleep .1; done"
    ask = ": > /dev/tcp/localhost/8123 && echo 1 > /logs/verifier/reward.txt"
    result, _ = await run_trial(make_task(tmp_path / "task", solution=serve, test=ask), tmp_path)
    assert result.verifier_result.rewards == {"reward": 1}


@pytest.mark.skipif(not shutil.which("tmux", path="/usr/bin"), reason="terminus-2 needs tmux")
async def test_terminus_2_solves_a_task_through_tmux(tmp_path):
    def turn(keys, complete):
        commands = [{"keystrokes": keys, "duration": 0.5}] if keys else []
        return say(json.dumps({"analysis": "", "plan": "", "commands": commands, "task_complete": complete}))

    def answer(request):
        return (
            turn("", True)
            if "made-42" in json.dumps(request)
            else turn("touch done; echo made-$((6*7))\n", False)
        )

    with ModelServer(answer) as server:
        info = {"max_input_tokens": 30000, "max_output_tokens": 2000}
        info |= {"input_cost_per_token": 0, "output_cost_per_token": 0}
        kwargs = {"api_base": server.url, "model_info": info, "max_turns": 20}
        result, trial = await run_trial(
            make_task(tmp_path / "task"),
            tmp_path,
            name="terminus-2",
            model_name="hosted_vllm/tiny",
            kwargs=kwargs,
        )
    assert (result.exception_info, result.verifier_result.rewards) == (None, {"reward": 1})
    assert "made-42" in (trial / "agent/trajectory.json").read_text()


async def test_each_step_of_a_task_is_graded_in_the_same_sandbox(tmp_path):
    task = make_task(tmp_path / "task", config='[[steps]]\nname = "one"\n[[steps]]\nname = "two"\n')
    for name, solution in (("one", "touch begun"), ("two", "mv begun done")):
        (task / "steps" / name / "solution").mkdir(parents=True)
        (task / "steps" / name / "instruction.md").write_text("Go on.")
        (task / "steps" / name / "solution/solve.sh").write_text(f"#!/bin/bash\n{solution}\n")
    result, _ = await run_trial(task, tmp_path)
    assert [step.verifier_result.rewards["reward"] for step in result.step_results] == [0, 1]
