import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.analysis.effect import Pair
from rules.analysis.rates import Score
from runner.reports.pairs_file import read_pairs
from store.records import UserError

HEADER = "source_id,condition,delay,no_recovery_success,recovery_success\n"
CLEAN = HEADER + "a,clean,0,0,1\nb,stale-1,2,1,0\n"
PAIRS = [Pair("a", Score(0, 1), Score(1, 1)), Pair("b", Score(1, 1), Score(0, 1), "stale-1", 2)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("pairs") / "pairs.csv"

    def run(content):
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_pairs(file)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Results, May\n\n" + CLEAN + ",,,,\n\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\nb", f"\n{HEADER}b"),
        HEADER + '"a","clean","0.0","FALSE","TRUE"\nb,Stale-1,"2,00",1.0E+00,no\n',
        "Recovery Success,Note,Source ID,Delay,Condition,No-Recovery Success\n"
        '1,"two\nlines",a,0,clean,0\n0,,b,2,stale-1,1\n',
    ],
)
def test_files_as_spreadsheets_save_them(read, text):
    assert read(text) == (PAIRS, 0)


def test_a_row_without_a_verdict_is_missing_and_no_failure(read):
    assert read(CLEAN + "c,clean,0,1,\nd,clean,0,NaN,1\n") == (PAIRS, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        (HEADER, "no row with both"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace(",recovery_success", ",after"), "no column recovery_success"),
        (CLEAN.replace("delay", "condition"), "two columns named condition"),
        (CLEAN + "c,clean,0,0.5,1\n", "line 4: no_recovery_success is '0.5'"),
        (CLEAN + "c,clean,0,4 of 3,1\n", "line 4: no_recovery_success is '4 of 3'"),
        (CLEAN + "c,clean,soon,0,1\n", "line 4: delay is 'soon'"),
        (CLEAN + "Total,,,1,1\n", "line 4: condition is empty"),
        (CLEAN + "c,d,clean,0,0,1\n", "line 4: the row has more cells"),
        (CLEAN + '"c,clean,0,0,1\nd,clean,0,0,1\n', "never closed"),
        pytest.param(
            HEADER + "".join(f"a,c,{n},0,1\n" for n in range(1001)), "over 1,000 groups", id="groups"
        ),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@given(st.text(',;"\n\r\t\x00 01a', max_size=40))
def test_any_rows_give_pairs_or_a_message(read, rows):
    with suppress(UserError):
        assert read(CLEAN + rows)[0][:2] == PAIRS


def test_the_command_needs_no_store(runner, tmp_path, db):
    (tmp_path / "pairs.csv").write_text(CLEAN)
    found = json.loads(runner("compare", "--pairs", "pairs.csv", "--format", "json").stdout)
    assert [found["overall"][name] for name in ("tasks", "pairs", "rescued", "harmed", "p")] == [
        2,
        2,
        1,
        1,
        1,
    ]
    assert [group["condition"] for group in found["groups"]] == ["clean", "stale-1"]
    assert not db.exists()
