"""The one file: its tabs, the grid's rows, and each trial packed until it is opened."""

import gzip
import hashlib
import json
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rules.analysis.wording import tag_name
from store.queries.grid import Row
from store.records import CELLS, StoredTrial
from tui.reports.blocks import Block, Link
from tui.reports.html import anchor, html, text
from tui.reports.palette import BASICS, COLOURS, GLYPHS
from tui.web.shortening import fitted_page, masked, private

# Real trials' text packs to well under half its length. More would fit, but masking it takes the time.
_CHARACTERS_A_BYTE = 1.3
_END = "</body></html>\n"


def front(
    title: str,
    tabs: Mapping[str, Sequence[Block]],
    rows: Sequence[Row],
    groups: Mapping[Link, Sequence[int]],
) -> str:
    """All but the trials' own pages. The grid is the second tab."""
    script, style = (Path(__file__).with_name(f"page.{end}").read_text("utf-8") for end in ("js", "css"))
    colours = "".join(
        f"--{role}:light-dark({light},{dark});" for role, (dark, light) in (COLOURS | BASICS).items()
    )
    inks = "".join(
        f".{role}{{color:var(--{role})}}.edge-{role}{{--edge:var(--{role})}}" for role in [*COLOURS, "accent"]
    )
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    panes = [f'<div data-tab="{text(name)}" hidden>{html(masked(page))}</div>' for name, page in tabs.items()]
    panes.insert(1, '<div data-tab="Trials" hidden></div>')
    data = {
        "cells": {
            character: [cell.kind, GLYPHS[cell.kind], cell.failed] for character, cell in CELLS.items()
        },
        "rows": [*map(_row, rows)],
        "groups": {anchor(masked(link)): ids for link, ids in groups.items()},
    }
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{text(private(title))} · stepgrid</title>
<style>:root{{{colours}}}{style}{inks}</style>
<script type="module">{script}</script></head>
<body><header><h1><span class="accent">stepgrid</span> {text(private(title))}</h1><nav></nav></header>
<main><noscript>This report needs JavaScript. It loads nothing.</noscript>{"".join(panes)}
<div id="trial" hidden></div></main><footer></footer>
{_packed("data", json.dumps(data))}"""


def trial_pages(trials: Iterable[StoredTrial], count: int, size: int) -> Iterable[str]:
    """The rest of the file, in at most `size` bytes. Long trials come last, and get what is left."""
    size -= len(_END)
    characters = int(size * _CHARACTERS_A_BYTE)
    for left, stored in zip(range(count, 0, -1), trials, strict=False):
        for share in characters // left, size // left // 2, 0:
            page, used = fitted_page(stored, share)
            if len(packed := _packed(f"packed-{stored.trial_id}", html(page))) <= size // left:
                size, characters = size - len(packed), max(characters - used, 0)
                yield packed
                break
    yield _END


def _row(row: Row) -> dict[str, object]:
    return {
        "id": row.trial_id,
        "task": private(row.task),
        "who": private(" · ".join(filter(None, (row.job, row.variant or row.model, row.branch)))),
        "outcome": row.outcome,
        "doubted": row.doubted,
        "cells": row.cells,
        "numbers": row.step_numbers,
        "suspects": row.suspects,
        "marked": row.tagged(),
        "findings": [private(tag_name(tag.tag)) for tag in row.tags],
    }


def _packed(name: str, content: str) -> str:
    packed = b64encode(gzip.compress(content.encode(), compresslevel=6, mtime=0)).decode()
    return f'<script type="text/plain" id="{name}">{packed}</script>\n'
