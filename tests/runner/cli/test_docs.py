"""The commands, output, queries and links in README.md and docs/."""

import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from docs import command_reference
from rules.registry import RULES
from runner.cli.main import app
from store.db.database import Store
from store.queries.user_sql import UserQuery
from tests.runner.cli.support import restored, shell
from tests.runner.sandbox.support import needs_sandbox

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = ("sh", "bash", "")

# What the pages' example names stand for, in the folder that the fixture `examples` makes.
STAND_INS = {
    "TRIAL": "log-summary__loses-the-thread",
    "TASKS": "samples/tasks",
    "jobs/nightly": "jobs/scripted",
    "nightly": "scripted",
    "nightly-41": "matrix:careful",
    "nightly-42": "recovery",
    "matrix:short": "matrix:careful",
    "matrix:long": "matrix:credulous",
}
# These cut the costly commands down. The pages share one store, so `remove` gets a copy.
ADDED = {
    "batch": "-l 1",
    "paired": "-l 1 --delay 1",
    "export": "--task tls-certificate",
    "report": "granite-4.0-350m",
    "remove": "--db theirs.duckdb",
}
# These need a terminal, the official engine or a download, or make the folder itself. Each has its own tests.
ONLY_PARSED = {"view", "replay", "demo", "samples", "install-vllm"}
NEED_MORE = {
    "-m",
    "--model",
    "--base-url",
    "--serve",
    "-d",
    "--dataset",
    "--max-tokens",
    "--install-completion",
}


RUNNER = typer.main.get_command(app)


@cache
def tokens(page):
    return MarkdownIt("gfm-like", {"linkify": False}).parse(page.read_text())


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def spans(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def commands_in(block):
    parts = re.split(r"&&|\n", block.replace("\\\n", " "))
    found = filter(None, (re.match(r"(?:\S*/)?(runner .*)", part.strip()) for part in parts))
    return [re.sub(r"(?<= )\S+", lambda word: STAND_INS.get(word[0], word[0]), line[1]) for line in found]


def commands(page):
    return [line for block in blocks(page, *SHELL) for line in commands_in(block)]


def sessions(page):
    """Each command of the page's `console` blocks, with the output that is shown under it."""
    parts = (part for block in blocks(page, "console") for part in re.split(r"(?m)^\$ ", block)[1:])
    return [part.split("\n", 1) for part in parts]


def words_of(line):
    """The arguments of `runner`, without comments, redirections and pipes."""
    words = shlex.split(line, comments=True)[1:]
    return words[: next((n for n, word in enumerate(words) if word in ("<", ">", ">>", "|")), None)]


def resolve(words):
    """The command that the first words name, and the other words."""
    command = RUNNER
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        assert words[0] in command.commands, f"there is no command {words[0]}"
        command, words = command.commands[words[0]], words[1:]
    return command, words


def assert_flags_exist(command, words):
    known = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
    flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]\S*$", word)}
    assert flags <= known | {"-h", "--help"}


def needs_more(words):
    """A model, a download, or something of the reader's own that the samples have no stand-in for."""
    has_a_placeholder = any(re.search(r"^[A-Z_]{2,}(\.\.\.)?$|\$|^~", word) for word in words)
    return has_a_placeholder or (NEED_MORE.intersection(words) and "--dry-run" not in words)


def runnable(page):
    found = []
    for block in blocks(page, *SHELL):
        for line in commands_in(block):
            words = words_of(line)
            if needs_more(words) and words[0] in ("batch", "paired"):
                break  # The rest of the block may be about its job.
            if not needs_more(words) and words[0] not in ONLY_PARSED:
                found.append(line)
    return found


def first_seen_on(page):
    earlier = {tuple(words_of(line)) for other in PAGES[: PAGES.index(page)] for line in runnable(other)}
    return [line for line in runnable(page) if tuple(words_of(line)) not in earlier]


def each_page(having=lambda page: True):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if having(page)], ids=lambda page: page.name
    )


@pytest.fixture(scope="module")
def examples(demo):
    """The demo, with a job of two variants, a label, and the files that examples read."""
    with restored(demo[0]) as folder:
        (folder / "query.sql").write_text("from trials")
        for line in (
            "cp stepgrid.duckdb theirs.duckdb",
            "runner batch samples/games -a careful -a credulous --job-name matrix -l 2",
            "runner label reject log-summary__never-looks one_shot --note 'It did look.'",
            "runner compare recovery --format csv > pairs.csv",
            "runner export --trial 1 -o run.atif.json",
        ):
            shell(line, folder)
        yield folder


@each_page(commands)
def test_commands_parse(page):
    for line in commands(page):
        command, words = resolve(words_of(line))
        if hasattr(command, "commands") or "--help" in words or "$" in line:
            assert_flags_exist(command, words)  # Parsing would act on the first two, and misread the last.
        else:
            command.make_context(line, words)


@each_page()
def test_commands_in_the_text_exist(page):
    for span in spans(page, "code_inline"):
        if re.match("runner [a-z-]", span.content):
            assert_flags_exist(*resolve(words_of(span.content)))


@needs_sandbox
@each_page(first_seen_on)
def test_commands_run_on_the_samples(page, examples):
    """In the page's order, so that one may use what another made."""
    for line in first_seen_on(page):
        name = words_of(line)[0]
        shell(line.replace(name, f"{name} {ADDED.get(name, '')}", 1), examples)


@needs_sandbox
def test_the_tutorial_and_the_readme_show_real_output(tmp_path):
    """`…` stands for lines that are left out, and the widths of columns may differ."""
    for line, shown in sessions(ROOT / "docs/tutorial.md") + sessions(ROOT / "README.md"):
        printed = " ".join(shell(line, tmp_path, COLUMNS="100").stdout.split())
        for passage in re.split("(?m)^…$", shown):
            assert " ".join(passage.split()) in printed, f"`{line}` does not print:\n{passage}"


def test_the_command_reference_is_current():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.page(), "Run `python -m docs.command_reference`."


def test_every_rule_and_column_is_named(db):
    def named(*pages):
        return {span.content for page in pages for span in spans(ROOT / "docs" / page, "code_inline")}

    assert set(RULES) - named("rules.md", "diagnosis.md") == set()
    columns = Store(db, create=True).query(
        "select table_name, column_name from duckdb_columns() where schema_name = 'main' and not internal"
    )
    assert columns and {name for row in columns for name in row} - named("sql.md") == set()


@needs_sandbox
@pytest.mark.parametrize("query", blocks(ROOT / "docs/sql.md", "sql"), ids=lambda query: query[:40])
def test_each_example_query_finds_rows_in_the_sample_jobs(query, examples):
    assert list(UserQuery(Store(examples / "stepgrid.duckdb"), query).run().rows)


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = (parsed[n + 1].content for n, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    broken = []
    for span in spans(page, "link_open", "image"):
        url = urlsplit(unquote(span.attrs.get("href") or span.attrs["src"]))
        target = page.parent / url.path if url.path else page
        if not url.scheme and (not target.exists() or (url.fragment and url.fragment not in anchors(target))):
            broken.append(url.geturl())
    assert not broken


@each_page()
def test_no_page_installs_stepgrid_by_its_bare_name(page):
    """It is not on PyPI, so that name could be anyone's."""
    assert not re.search(r"""install( -\S+)* ['"]?stepgrid(\[\S*\])?(?![-\w/\[]| @)""", page.read_text())
