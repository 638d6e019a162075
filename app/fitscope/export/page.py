"""A document as HTML. It is laid out with tables, so that Qt's text engine can set the same markup as a PDF."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from fitscope.analysis.essentials import in_full
from fitscope.analysis.listing import Listing
from fitscope.export.document import Block, Bullets, Document, Equation, Facts, Figures, Table
from fitscope.wording import number, shortened

MOST_ENTRIES = 60
LONGEST_NAME = 80
BAR_LENGTH = 20  # in no-break spaces, since Qt gives a box no width
STYLE = """
body { color: #1c2430; }
h1 { font-weight: 600; margin-top: 0; margin-bottom: 4px; }
h2 { font-weight: 600; color: #1668b3; margin-top: 30px; margin-bottom: 10px; }
h3 { font-weight: 600; margin-top: 14px; margin-bottom: 4px; }
p { margin-top: 6px; margin-bottom: 6px; }
table { border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }
td, th { padding: 4px 8px; vertical-align: top; }
th { color: #647082; font-weight: 600; border-bottom: 1px solid #b9c0cb; }
td.line { border-bottom: 1px solid #edf0f4; }
td.whole { white-space: nowrap; }
td.label, .note, .subtitle { color: #647082; }
td.label { padding-left: 0; }
.subtitle { margin-bottom: 14px; }
td.banner { background-color: #e3eefa; padding: 14px 16px; }
td.warning { background-color: #fdf3dc; padding: 8px 16px; border-bottom: 3px solid #ffffff; }
td.equation { background-color: #f2f4f7; padding: 12px 16px; }
td.figure { padding: 4px 0; }
.answer { font-size: large; margin-top: 0; }
.headline { font-size: xx-large; font-weight: 600; }
.term { color: #1668b3; }
.up { background-color: #7fb0de; }
.down { background-color: #efb866; }
"""
BROWSER_STYLE = """
html { background: #f2f4f7; color-scheme: light; print-color-adjust: exact; }
body { font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; max-width: 1040px; margin: 24px auto;
  padding: 40px 48px; background: #fff; border-radius: 10px; box-shadow: 0 1px 4px #1c243022; overflow-wrap: anywhere; }
h1 { font-size: 30px; line-height: 1.2; }
h2 { font-size: 20px; margin-top: 40px; break-after: avoid; }
h3, .subtitle { font-size: 16px; }
.note { font-size: 13px; }
.listing { overflow-x: auto; overflow-wrap: normal; font-variant-numeric: tabular-nums; }
.listing table { width: auto; min-width: 60%; }
.up, .down { font-size: 10px; letter-spacing: 2px; border-radius: 2px; }
td.banner, td.equation { border-radius: 8px; }
td.equation { font-size: 16px; line-height: 1.8; }
td.figure img { width: 100%; height: auto; display: block; }
td.figure .note { margin: 0 14px 12px; }
tr { break-inside: avoid; }
@media screen and (max-width: 760px) {
  body { margin: 0; padding: 20px 14px; } td.figure { display: block; width: 100%; }
}
@media print { html { background: #fff; } body { margin: 0; padding: 0; box-shadow: none; font-size: 12px; } }
"""


@dataclass(frozen=True)
class Picture:
    address: str
    title: str
    caption: str
    size: tuple[int, int]


Draw = Callable[[Figures], Sequence[Picture]]


def page(document: Document, draw: Draw, style: str) -> str:
    """`style` adds to what all readers share."""
    banner = f'<p class="answer">{_text(document.answer)}</p>'
    banner += f'<span class="headline">{_text(document.headline)}</span><br>{_text(document.detail)}'
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_text(document.title)}</title>\n<style>{STYLE}{style}</style>\n</head>\n<body>",
        f"<h1>{_text(document.title)}</h1>",
        f'<p class="subtitle">{_text(document.subtitle)}</p>',
        _table([f'<td class="banner">{banner}</td>']),
    ]
    for heading, blocks in document.sections.items():
        if body := "\n".join(filter(None, (_block(block, draw) for block in blocks))):
            parts += [f"<h2>{_text(heading)}</h2>", body]
    return "\n".join([*parts, "</body>\n</html>\n"])


def _block(block: Block, draw: Draw) -> str:
    match block:
        case Facts(entries):
            cells = '<td class="label" width="15%">{}</td><td>{}</td>'
            return _table(cells.format(_text(name), _text(text)) for name, text in entries.items())
        case Bullets(_, items, warns=True):
            return _table(f'<td class="warning">{_text(item)}</td>' for item in items)
        case Bullets("", items):
            return "".join(f"<p>{_text(item)}</p>" for item in items)
        case Bullets(title, items):
            return f"<h3>{_text(title)}</h3><ul>{''.join(f'<li>{_text(item)}</li>' for item in items)}</ul>"
        case Equation():
            return _table([f'<td class="equation">{_equation(block)}</td>']) + _note(block.note)
        case Table(_, listing):
            return _listing(listing)
        case Figures():
            cells_of = [_picture(picture) for picture in draw(block)]
            pairs = zip_longest(cells_of[::2], cells_of[1::2], fillvalue='<td class="figure" width="50%"></td>')
            return "\n".join(_table(["".join(pair)]) for pair in pairs)


def _equation(equation: Equation) -> str:
    parts: list[str] = []
    for multiple, term in equation.terms:
        sign = ("−" if multiple < 0 else "+") + "&nbsp;" if parts else ("−" if multiple < 0 else "")
        name = _text(shortened(term, LONGEST_NAME)).replace(" ", "&nbsp;")
        parts.append(sign + number(abs(multiple), 6) + (f'&nbsp;<span class="term">{name}</span>' if term else ""))
    return f"<b>{_text(equation.target)}</b> = {' '.join(parts)}" + (" +&nbsp;…" if not equation.is_whole else "")


def _listing(listing: Listing) -> str:
    """A long one keeps its largest entries. Those without a bar, such as an intercept, come before all."""
    count, bars, note = len(listing.names), listing.bars, listing.note
    entries = np.arange(min(count, MOST_ENTRIES))
    if bars is not None and (count > MOST_ENTRIES or not np.isnan(bars[0])):
        entries = np.argsort(-np.nan_to_num(np.abs(bars), nan=np.inf), kind="stable")[:MOST_ENTRIES]
    if count > MOST_ENTRIES:
        entries = entries if bars is None else entries[bars[entries] != 0]
        note = f"The leading {len(entries)} of {count:,}; the exported workbook has them all. {note}"
    columns = {listing.title: listing.names, **listing.columns}
    sides = ["left" if isinstance(values[0], str) else "right" for values in columns.values()]
    head = "".join(f'<th align="{side}">{_text(name)}</th>' for name, side in zip(columns, sides, strict=True))
    rows = ["".join(map(_cell, [listing.names[at], *in_full(listing, at)], sides)) for at in entries.tolist()]
    if bars is not None and (longest := np.abs(np.nan_to_num(bars)).max()) > 0:
        head += '<th align="left">size</th>'
        rows = [row + _bar(share) for row, share in zip(rows, np.nan_to_num(bars[entries]) / longest, strict=True)]
    return f'<div class="listing">{_table(rows, head)}</div>{_note(note)}'


def _cell(text: str, side: str) -> str:
    if side == "left":
        return f'<td class="line{" whole" if len(text) < 16 else ""}">{_text(shortened(text, LONGEST_NAME))}</td>'
    return f'<td class="line whole" align="right">{_text(text)}</td>'


def _bar(share: float) -> str:
    bar = "&nbsp;" * round(abs(share) * BAR_LENGTH)
    return f'<td class="line whole"><span class="{"down" if share < 0 else "up"}">{bar}</span></td>'


def _picture(picture: Picture) -> str:
    width, height = picture.size
    image = f'<img src="{picture.address}" alt="{_text(picture.title)}" width="{width}" height="{height}">'
    return f'<td class="figure" width="50%">{image}{_note(picture.caption)}</td>'


def _table(rows: Iterable[str], head: str = "") -> str:
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return f'<table width="100%">\n{f"<thead><tr>{head}</tr></thead>" if head else ""}{body}</table>'


def _note(text: str) -> str:
    return f'<p class="note">{_text(text)}</p>' if text else ""


def _text(text: str) -> str:
    return html.escape(" ".join(text.split()))
