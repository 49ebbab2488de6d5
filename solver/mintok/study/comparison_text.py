"""A comparison as tables: for a terminal, and for a notebook."""

import html
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mintok.display import align, show_text, show_token
from mintok.run.summary import describe_request

if TYPE_CHECKING:
    from mintok.study.compare import Comparison, Row, Table

_HEADINGS = ("method", "size", "tokens", "gap", "bytes/token", "tokens/word", "Rényi", "used", "unused")
_UNUSED_SHOWN = 12

# A paragraph, or a table whose first row has the headings.
Part = str | Sequence[Sequence[str]]


def as_text(parts: Iterator[Part]) -> str:
    return "\n\n".join(part if isinstance(part, str) else align(part) for part in parts)


def as_html(parts: Iterator[Part]) -> str:
    # Jupyter would take text between two dollar signs for a formula, but for the two classes.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, parts))}</div>'


def _html(part: Part) -> str:
    if isinstance(part, str):
        return f'<p style="white-space: pre-wrap">{html.escape(part)}</p>'
    tags = ["th", *["td"] * (len(part) - 1)]
    rows = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, part, strict=True))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def comparison_parts(comparison: "Comparison") -> Iterator[Part]:
    training = comparison.training
    yield from table_parts(f"Trained on {training.name} ({comparison.status})", training)
    if sentences := describe_request(training.scope):
        yield "\n".join(sentences)
    if training.sources:
        yield _by_source(training)
    if held_out := comparison.held_out:
        yield from table_parts(f"Held out: {held_out.name}", held_out)
        yield _held_out_verdict(held_out)


def table_parts(title: str, table: "Table") -> Iterator[Part]:
    yield f"{title}; " + ("no bound" if table.lower_bound is None else f"lower bound {table.lower_bound:,}")
    yield [_HEADINGS, *map(_cells, table.rows)]


def _cells(row: "Row") -> list[str]:
    return [
        row.method,
        f"{row.vocab_size:,}",
        f"{row.tokens:,}",
        "-" if row.gap_percent is None else f"{row.gap_percent:.3f}%",
        f"{row.bytes_per_token:.3f}",
        f"{row.tokens_per_word:.3f}",
        f"{row.renyi_efficiency:.3f}",
        f"{row.vocabulary_used:.1%}",
        f"{len(row.unused_tokens_hex):,}",
    ]


def _by_source(table: "Table") -> Part:
    """There may be a hundred sources, so each is a line, beside the rival that comes nearest."""
    rival = min(table.rows[:-1], key=lambda row: row.tokens)
    counts = zip(table.sources or (), rival.source_tokens or (), table.ours.source_tokens or (), strict=True)
    rows = [
        [show_text(source["name"]), f"{source['weight']:,}", f"{theirs:,}", f"{ours:,}"]
        for source, theirs, ours in counts
    ]
    return [["source", "weight", rival.method, table.ours.method], *rows]


def _held_out_verdict(table: "Table") -> str:
    ours = table.ours
    winners = sorted((row for row in table.rows if row.tokens < ours.tokens), key=lambda row: row.tokens)
    if winners:
        margins = "; ".join(f"{row.method} (by {ours.tokens - row.tokens:,})" for row in winners)
        verdict = f"On the held-out text mintok loses to: {margins}."
    else:
        verdict = "On the held-out text no other method uses fewer tokens than mintok."
    if unused := ours.unused_tokens_hex:
        shown = " ".join(f'"{show_token(bytes.fromhex(token))}"' for token in unused[:_UNUSED_SHOWN])
        more = f" and {len(unused) - _UNUSED_SHOWN:,} more" if len(unused) > _UNUSED_SHOWN else ""
        verdict += f"\nIts tokens that never occur there: {shown}{more}"
    return verdict
