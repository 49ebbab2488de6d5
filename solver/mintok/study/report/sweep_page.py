"""The report of a sweep, drawn from its table alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mintok.display import show_text
from mintok.study.report.page import Page, optimum_table
from mintok.study.report.sweep_plots import sweep_plots, sweep_splits
from mintok.study.split import table_of_splits
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.table import PENDING, RUNNING, Row, status_in_words, tally
from mintok.tables import Column, Table, table_of
from mintok.text.foreign import FOREIGN

_STATUS = Column("status", "status", status_in_words)
_CELL_KEYS = (
    *("text", "pretokenizer", "options", "vocab_size", _STATUS, "tokens", "lower_bound", "bpe_tokens"),
    *("bpe_gap_percent", "held_out_bpe_gap_percent", "bpe_extra_slots", "bytes_per_token", "characters_per_token"),
    "seconds",
)
_TOKENIZER_KEYS = (
    *("text", "tokenizer", "options", "learned_slots", "tokenizer_tokens", "tokenizer_fewest_tokens"),
    *(Column("tokens", "best vocabulary"), "lower_bound", "tokenizer_gap_percent", _STATUS),
)
_MACHINE_KEYS = ("processor", "cores", "memory_gib", "system", "versions")


def sweep_page(manifest: Manifest, rows: Sequence[Row]) -> Page:
    rows = [
        replace(row, status=RUNNING) if row.status == PENDING and row.cell in manifest.running else row for row in rows
    ]
    plots = sweep_plots([row for row in rows if row.has_result])
    tables = [table for table in _tables(rows) if table.rows]
    return Page(show_text(manifest.title), _lead(rows), plots=plots, tables=tables)


def _lead(rows: Sequence[Row]) -> str:
    """The tally, and whatever the reader of these rows must know."""
    lead = f"Cells: {tally(row.status for row in rows)}."
    if any(row.verified for row in rows):
        lead += " The certificate of each optimal cell was verified against its text."
    if any(row.sets("max_token_length", "min_count") for row in rows):
        lead += " Where max_token_length or min_count is set, the bound covers only such tokens, and BPE may beat it."
    if any(row.has_result and row.bpe_extra_slots is None for row in rows):
        lead += " Under a constraint, BPE stands for the nearest practice, which the cell's own report names."
    if any(row.is_weighted for row in rows):
        lead += " With weights or fair, the counts on the training text are values of that objective."
    if any(row.verified and row.pretokenizer == FOREIGN.name for row in rows):
        lead += " Where a tokenizer's library made the words, only the text's hash was checked."
    return lead


def _tables(rows: Sequence[Row]) -> Iterator[Table]:
    solved = [row for row in rows if row.has_result]
    own, given = [row for row in solved if not row.tokenizer], [row for row in solved if row.tokenizer]

    caption, warned = "What to know before trusting these cells.", [row for row in solved if row.warnings]
    yield table_of("warnings", "Warnings", caption, ("cell", "warnings"), map(vars, warned))

    yield table_of_splits(sweep_splits(solved))

    yield optimum_table(_by_series(own))

    caption = "Each bound is for that tokenizer's own words and size, so a smaller gap does not mean fewer tokens."
    keys = [key for key in _TOKENIZER_KEYS if key != "options" or any(row.options for row in given)]
    yield table_of("tokenizers", "The tokenizers", caption, keys, map(vars, given))

    caption = "BPE's gap and extra slots are against the best vocabulary found. results.csv has every column."
    keys = [
        key for key in _CELL_KEYS if isinstance(key, Column) or any(vars(row)[key] not in (None, "") for row in own)
    ]
    yield table_of("cells", "The cells", caption, keys, map(vars, own))

    machines = Counter(tuple(getattr(row, key) for key in _MACHINE_KEYS) for row in solved)
    counted = [(*machine, cells) for machine, cells in machines.items()]
    yield Table("machines", "Hardware and versions", "Each cell ran on one core.", (*_MACHINE_KEYS, "cells"), counted)

    caption = "As the sweep last saw them. If it has stopped, running it again tries each of them."
    unsolved = [(show_text(row.cell), row.status, show_text(row.error)) for row in rows if not row.has_result]
    yield Table("unsolved", "Cells with no result", caption, ("cell", _STATUS, "error"), unsolved)


def _by_series(rows: Sequence[Row]) -> list[tuple[str, Row]]:
    """Each row after the name of its series, which says what tells that from the others."""
    varying = [key for key in ("text", "pretokenizer", "options") if len({getattr(row, key) for row in rows}) > 1]
    series: dict[str, list[Row]] = {}
    for row in rows:
        series.setdefault(", ".join(filter(None, (getattr(row, key) for key in varying))), []).append(row)
    return [(name, row) for name, some in series.items() for row in sorted(some, key=lambda row: row.vocab_size)]
