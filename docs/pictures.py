"""The reviewer's screen as a PNG, drawn cell by cell so that nothing depends on a font's advances."""

from html import escape
from pathlib import Path

import resvg_py
from rich.cells import cell_len
from textual.app import App

_WIDTH, _HEIGHT, _MARGIN = 9, 18, 10


def picture(app: App[None], path: Path, zoom: int = 1) -> None:
    ground = app.current_theme.background if not app.current_theme.ansi else "#000000"
    shapes = []
    for y, strip in enumerate(app.screen._compositor.render_strips()):
        x = 0
        for text, style, _ in strip:
            front, back = (
                colour.get_truecolor().hex if colour and not colour.is_default else default
                for colour, default in ((style.color, "#cccccc"), (style.bgcolor, ground))
            )
            if style.reverse:
                front, back = back, front
            size = cell_len(text)
            shapes.append(_box(x, y, size, back))
            looks = (
                ' font-weight="bold"' * bool(style.bold)
                + ' font-style="italic"' * bool(style.italic)
                + ' opacity="0.55"' * bool(style.dim)
            )
            if style.underline or style.strike:
                shapes.append(_box(x, y + (0.88 if style.underline else 0.5), size, front, height=0.06))
            for character in text:
                if not character.isspace():
                    at = f'x="{x * _WIDTH}" y="{y * _HEIGHT + 14}"'
                    shapes.append(f'<text {at} fill="{front}"{looks}>{escape(character)}</text>')
                x += cell_len(character)
    width, height = app.size.width * _WIDTH + 2 * _MARGIN, app.size.height * _HEIGHT + 2 * _MARGIN
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="DejaVu Sans Mono" font-size="15">'
        f'<rect width="100%" height="100%" rx="8" fill="{ground}"/>'
        f'<g transform="translate({_MARGIN} {_MARGIN})">{"".join(shapes)}</g></svg>'
    )
    path.write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom)))


def _box(x: float, y: float, cells: int, colour: str, height: float = 1) -> str:
    size = f'width="{cells * _WIDTH}" height="{height * _HEIGHT}"'
    return f'<rect x="{x * _WIDTH}" y="{y * _HEIGHT}" {size} fill="{colour}"/>'
