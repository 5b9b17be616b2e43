import pytest

from runner.agent import shell as shell_module
from runner.agent.model import UNPARSED
from runner.agent.shell import SHOWN_BYTES
from runner.agent.tools import run_call
from store.records import Call, Status


@pytest.fixture
def call(shell):
    async def run(tool, **arguments):
        made = Call(tool, arguments)
        await run_call(made, shell)
        return made

    return run


async def test_bash_gives_both_streams_in_order_and_the_exit_code(call):
    failed = await call("bash", command="pwd; echo 'it'\\''s' >&2; echo {x}; exit 3")
    assert (failed.output, failed.exit_code) == ("/app\nit's\n{x}\n[exit code 3]", 3)
    silent = await call("bash", command="cat")
    assert (silent.output, silent.exit_code, silent.status, silent.command) == ("", 0, Status.OK, "cat")


async def test_a_slow_command_is_stopped_and_keeps_its_output(call, shell):
    shell.seconds = 1
    assert (
        await call("bash", command="echo a; sleep 60")
    ).output == "a\n\n[stopped after 1 s]\n[exit code 124]"


async def test_a_long_output_keeps_its_start_and_its_end(call):
    output = (await call("bash", command="seq 100000")).output
    assert output.startswith("1\n2\n") and output.endswith("99999\n100000\n")
    assert f"[{588895 - SHOWN_BYTES} bytes left out]" in output


async def test_an_endless_output_is_stopped(call, monkeypatch):
    monkeypatch.setattr(shell_module, "FLOOD_BYTES", 100_000)
    assert "too much output" in (await call("bash", command="while :; do echo more and more; done")).output


async def test_a_background_process_lives_on_and_can_print(call):
    await call("bash", command="mkfifo go done; (cat go; echo hello && echo alive > done) &")
    assert (await call("bash", command="echo > go; cat done")).output == "alive\n"


async def test_clearing_the_temp_folder_costs_no_output(call):
    assert (await call("bash", command="rm -rf /tmp; echo a")).output == "a\n"
    assert (await call("bash", command="echo b")).output == "b\n"


async def test_a_deleted_working_folder_is_the_agents_own_trouble(call):
    await call("bash", command="rm -r /app")
    assert (await call("edit", path="a", old="a", new="b")).status is Status.FAILED


@pytest.mark.parametrize("content", ["", "no newline", "é\r\n$(x) '\"\\\0", "long line " * 30_000], ids=len)
async def test_write_is_exact(call, shell, content):
    path = "-odd dir/$(a) 'b'"
    assert (await call("write", path=path, content=content)).status is Status.OK
    assert await shell.fetch("cat ./-odd*/*") == content.encode()


async def test_edit_changes_one_place_and_nothing_else(call, shell):
    await call("bash", command=r"printf 'a a\r\n\377b' > f; chmod 755 f")
    assert "occurs 2 times" in (await call("edit", path="f", old="a", new="c")).output
    assert "occurs 0 times" in (await call("edit", path="f", old="z", new="c")).output
    assert "No such file" in (await call("edit", path="g", old="a", new="c")).output
    assert (await call("edit", path="f", old="b", new="c")).status is Status.OK
    assert await shell.fetch("test -x f && cat f") == b"a a\r\n\377c"


async def test_read_list_and_grep(call):
    await call("write", path="d/f", content="one\n-two\n")
    assert (await call("read", path="d/f")).output == "one\n-two\n"
    assert (await call("list")).output == "d/\n"
    assert (await call("grep", pattern="-t|x")).output == "./d/f:2:-two\n"
    assert (await call("grep", pattern="three")).output == "No matches."
    missing = await call("read", path="g")
    assert missing.status is Status.FAILED and "No such file" in missing.output


async def test_grep_passes_over_history_and_binary_files_and_tells_errors_from_no_match(call):
    await call("bash", command=r"mkdir .git; echo hit | tee .git/a text; printf 'hit\n\0' > binary")
    assert (await call("grep", pattern="h(i|o)t")).output == "./text:1:hit\n"
    assert (await call("grep", pattern="hit", path="text")).output == "1:hit\n"
    for arguments in ({"pattern": "("}, {"pattern": "hit", "path": "absent"}):
        failed = await call("grep", **arguments)
        assert failed.status is Status.FAILED and failed.output.startswith("grep: ")


async def test_calls_that_cannot_run_are_answered_with_the_cause(call):
    for tool, arguments, cause in [
        ("browse", {}, "unknown tool"),
        ("bash", {"cmd": "ls"}, "command: Field required"),
        ("bash", {UNPARSED: "{"}, "not a JSON object"),
        ("bash", {"command": "a\0"}, "NUL"),
        ("bash", {"command": "'" * 20_000}, "too long"),
        ("write", {"path": "p" * 50_000, "content": "c" * 50_000}, "too long"),
    ]:
        refused = await call(tool, **arguments)
        assert (refused.status, refused.exit_code) == (Status.FAILED, None) and cause in refused.output
