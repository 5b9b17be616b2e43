"""The tools, through the official client."""

import sys
from pathlib import Path

import duckdb
import pytest
from mcp import Client, StdioServerParameters

from runner.importing import import_paths
from runner.mcp_server import PAGE, make_server
from store.db.database import Store
from tests.jobs import write_trial

pytestmark = pytest.mark.usefixtures("forked_children")

PROGRAM = Path(sys.executable).with_name("runner")
KEY = "hunter2-" + "7Qx9" * 6


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    commands = [f"echo 'API_KEY={KEY}' > /app/.env", "echo " + "long " * 5000]
    write_trial(folder / "old/a", commands=commands)
    write_trial(folder / "new/b", reward=1)
    import_paths(store := Store(folder / "s.duckdb", create=True), [folder / "old", folder / "new"])
    return store


async def test_every_tool_answers_masked_and_leaves_the_store_alone(store):
    before = store.path.read_bytes()
    async with Client(make_server(store.path)) as client:

        async def call(tool, error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == error and KEY not in result.content[0].text, result
            return result.content[0].text

        assert "old" in await call("summary", jobs=["old"])
        assert "Finding false_claim, step 4" in (digest := await call("digest", trial="a"))
        assert len(digest) < 6000
        assert "characters left out" in await call("steps", trial=1, first=2, last=3)
        pages = [await call("steps", trial="a", first=3, last=3, page=n) for n in (1, 2, 3)]
        assert "page=2" in pages[0] and "Page 3 of 3" in pages[2] and max(map(len, pages)) < PAGE + 100
        assert "a (failed): steps [2]" in await call("search", text="api_key")
        assert "| API_KEY=" in await call("file", trial="a", path="/app/.env", step=2)
        assert "No file" in await call("file", True, trial="a", path="/app/.env", step=1)
        assert "escued" in await call("compare", a="old", b="new")
        assert "API_KEY=" in await call(
            "sql", query="select command, arguments as x from calls where step = 2"
        )
        assert "Only queries" in await call("sql", True, query="delete from stored.trials")
    assert store.path.read_bytes() == before


async def test_a_query_that_cuts_text_gets_no_part_of_a_key(store):
    cuts = [
        "select substr(command, 18, 20), right(arguments, 40), command[12:35] from calls",
        "select split_part(content, '=', 2), upper(content) from main.files",
        "select regexp_extract(command, '-(\\w+)', 1)::integer from calls where step = 2",
        "select right(output, 25) from calls where command not like '%store.py%'",
    ]
    async with Client(make_server(store.path)) as client:

        async def ask(query):
            return (await client.call_tool("sql", {"query": query})).content[0].text

        for query in cuts:
            assert "7qx9" not in (said := await ask(query)).lower() and "Only the" not in said
        assert '"[masked]\\n"' in await ask(cuts[1])
        assert "Only the masked views" in await ask('select right(command, 30) from "Store".calls')
        assert "7Qx9" not in await ask("select right(command, 30) from stored.calls")
        assert "n_steps" in await ask("describe trials") and "suspects" in await ask("show tables")


async def test_the_command_serves_on_stdio_and_holds_nothing_between_calls(store, runner):
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp", "--db", str(store.path)])
    async with Client(server) as client:
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        served = (await client.call_tool("digest", {"trial": "a"})).content[0].text
        duckdb.connect(store.path).close()
    shown = runner("show", "a", "--digest", "--db", store.path).stdout
    assert all(line.removeprefix("| ") in shown for line in served.splitlines())
