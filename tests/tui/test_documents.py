import re

import pytest
from markdown_it import MarkdownIt

from tui.reports.blocks import Card, Code, Column, Fact, Fold, GroupLink, Table, TrialLink, Words
from tui.reports.markdown import markdown
from tui.reports.terminal import draw

LONG = "\n".join(f"line {n}" for n in range(20))


def text(blocks, **options):
    return "\n".join("".join(run.text for run in row) for row in draw(blocks, 40, **options))


def html(blocks):
    return MarkdownIt().enable("table").render(markdown(blocks))


def test_long_code_is_shortened_whole_or_folded():
    page = [Code(LONG, "says", "python")]
    assert "14 more lines" in text(page) and "line 10" not in text(page)
    assert "line 10" in text(page, full=True)
    assert '<summary>20 lines</summary>\n<pre><code class="language-python">line 0' in html(page)
    assert "<details>" not in html([Code("short"), Code(LONG, whole=True)])


def test_a_long_fact_loses_nothing():
    page = [Fact("noise " * 300 + "CAUSE", "Exception")]
    assert "CAUSE" not in text(page)
    assert "CAUSE" in text(page, full=True) and "CAUSE" in html(page)


def test_a_fold_stands_in_for_its_blocks():
    page = [Fold("More", [Fact("inside")], [Fact("outside")])]
    assert (text(page), text(page, full=True)) == ("outside", "inside")
    assert "<summary>More</summary>\n<p>inside</p>" in html(page)


def test_a_link_leads_to_its_card_or_is_text():
    links = [TrialLink(3, 4), GroupLink("tag", 'a "b)'), TrialLink(3)]
    table = Table([Column("")], [[Words("go", link=link)] for link in links])
    page = html([table, *(Card(Words("here"), [], link) for link in links[:2])])
    for place in "trial-3-step-4", re.findall(r'id="(group-[0-9a-f]+)"', page)[0]:
        assert f'<a href="#{place}">go</a>' in page and f'<a id="{place}">' in page
    assert page.count("href") == 2


@pytest.mark.parametrize(
    "odd", ["<b>x</b>", "```\n# x\n<b>", "[x](http://x)", "</details><b>", "\x1b]0;x\x07", "a\n\n    <b>"]
)
def test_a_strangers_text_stays_text(odd):
    parts = [Fact(odd), Fact(odd, odd), Code(odd, odd, odd), Code(odd * 9), Fold(odd, [Fact(odd)])]
    page = [Card(Words(odd), parts, GroupLink(odd, odd))]
    drawn = html(page)
    assert not any(active in drawn for active in ("<b>", "<h1", "href", "\x1b"))
    assert drawn.count("<details>") == drawn.count("</details>")
    assert "\x1b" not in text(page, full=True)
