import re

from hypothesis import given
from hypothesis import strategies as st

from rules.analysis.formats import short_amount
from store.records import CELLS
from tui.drawing.cells import CURSOR, TAGGED, Scale, strip
from tui.drawing.code import coloured
from tui.drawing.sections import folded
from tui.drawing.spans import (
    Line,
    Span,
    clip,
    draw,
    fit_name,
    line,
    marked,
    pattern_of,
    safe,
    split,
    width_of,
    wrap,
)
from tui.theme import THEMES, Palette

AWKWARD = st.text("ab [/]\t\n\r\x1b\x07\x9b\u202e\ufeff日é", max_size=60)
SPANS = st.lists(AWKWARD.map(Span), max_size=4)


def text_of(spans):
    return "".join(span.text for span in spans)


@given(SPANS, st.integers(0, 50))
def test_a_drawn_row_fills_its_width_and_holds_no_control(spans, width):
    drawn = draw(clip(spans, width), width, Palette(THEMES[0]))
    assert drawn.cell_length == width == width_of(clip(spans, width))
    assert not re.search("[\x00-\x1f\x7f-\x9f\u202e]", drawn.text)


@given(AWKWARD, st.integers(0, 50))
def test_a_shortened_name_fills_its_width(name, width):
    assert width_of([Span(fit_name(name, width))]) == width


@given(SPANS, st.integers(4, 30))
def test_wrapping_loses_nothing_and_overflows_nowhere(spans, width):
    rows = wrap(Line(spans), width)
    assert "".join(map(text_of, rows)) == "".join(safe(span.text) for span in spans)
    assert all(width_of(row) <= width for row in rows)


@given(SPANS)
def test_lighting_a_match_keeps_the_text(spans):
    assert text_of(marked(spans, pattern_of("A"))) == text_of(spans)


@given(AWKWARD, st.sampled_from(["a.py", "a.sh", "a.diff", "Makefile", "", "a.unheard-of"]))
def test_colouring_keeps_the_text(text, path):
    assert [text_of(row) for row in coloured(split(text), path)] == split(text)


@given(st.text(list(CELLS), min_size=1, max_size=300), st.integers(2, 60), st.data())
def test_a_fitted_run_shows_its_cursor_and_its_tagged_step(cells, width, data):
    scale, step = Scale.fitted(len(cells), width), data.draw(st.integers(0, len(cells) - 1))
    assert [n for slot in scale.slots() for n in slot] == list(range(len(cells)))
    assert width_of(strip(cells, scale)) == width
    assert [span.ink for span in strip(cells, scale, cursor=step)].count(CURSOR) == 1
    assert [span.ink for span in strip(cells, scale, tagged=[step])].count(TAGGED) == 1


def test_one_enormous_line_folds_too():
    shown = folded("x" * 5_000_000, lambda texts: [line(text) for text in texts], unfolded=False)
    assert len(shown) == 3 and "5,000,000 characters" in text_of(shown[1].spans)


def test_amounts_stay_short():
    assert [short_amount(n) for n in (999, 1000, 9949, 9950, 999_499, 999_500)] == [
        "999",
        "1.0k",
        "9.9k",
        "10k",
        "999k",
        "1.0M",
    ]
