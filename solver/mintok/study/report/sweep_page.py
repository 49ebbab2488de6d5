"""The report of a sweep, drawn from its table alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mintok.display import show_text
from mintok.study.report.optimum_table import Outcome, optimum_table
from mintok.study.report.page import Column, Page, Table
from mintok.study.report.sweep_plots import sweep_plots
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.table import PENDING, RUNNING, Row, status_in_words, tally
from mintok.text.foreign import FOREIGN

_STATUS = Column("status", "status", in_words=status_in_words)
_COLUMNS = (
    Column("text", "text"),
    Column("pretokenizer", "pretokenizer"),
    Column("options", "options"),
    Column("vocab_size", "size", ","),
    _STATUS,
    Column("tokens", "tokens", ","),
    Column("lower_bound", "lower bound", ","),
    Column("bpe_tokens", "BPE", ","),
    Column("bpe_gap_percent", "BPE's gap (%)", ".2f"),
    Column("held_out_bpe_gap_percent", "held out (%)", ".2f"),
    Column("bpe_extra_slots", "BPE's extra slots", ","),
    Column("bytes_per_token", "bytes per token", ".3f"),
    Column("characters_per_token", "characters per token", ".3f"),
    Column("seconds", "seconds", ",.1f"),
)


def sweep_page(manifest: Manifest, rows: Sequence[Row]) -> Page:
    rows = [
        replace(row, status=RUNNING) if row.status == PENDING and row.cell in manifest.running else row for row in rows
    ]
    solved = [row for row in rows if row.has_result]
    own, given = [row for row in solved if not row.tokenizer], [row for row in solved if row.tokenizer]
    makers = (
        (_warnings, [row for row in solved if row.warnings]),
        (_optimum, own),
        (_tokenizers, given),
        (_results, own),
        (_machines, solved),
    )
    tables = [make(some) for make, some in makers if some]
    if unsolved := [(show_text(row.cell), row.status, show_text(row.error)) for row in rows if not row.has_result]:
        columns = [Column("cell", "cell"), _STATUS, Column("error", "error")]
        caption = "As the sweep last saw them. If it has stopped, running it again tries each of them."
        tables.append(Table("unsolved", "Cells with no result", caption, columns, unsolved, is_wide=True))
    return Page(show_text(manifest.title), _lead(rows), plots=sweep_plots(solved), tables=tables)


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


def _warnings(rows: Sequence[Row]) -> Table:
    columns, values = (
        [Column("cell", "cell"), Column("warnings", "warning")],
        [(row.cell, row.warnings) for row in rows],
    )
    return Table("warnings", "Warnings", "What to know before trusting these cells.", columns, values, is_wide=True)


def _optimum(rows: Sequence[Row]) -> Table:
    """A series is named by what tells it from the others."""
    varying = [key for key in ("text", "pretokenizer", "options") if len({getattr(row, key) for row in rows}) > 1]
    series = {row: ", ".join(filter(None, (getattr(row, key) for key in varying))) for row in rows}
    order = list(dict.fromkeys(series.values()))
    return optimum_table(
        [
            Outcome(series[row], row.vocab_size, row.tokens, row.lower_bound, row.bpe_tokens, row.is_proved)
            for row in sorted(rows, key=lambda row: (order.index(series[row]), row.vocab_size))
        ]
    )


def _results(rows: Sequence[Row]) -> Table:
    columns = [column for column in _COLUMNS if any(getattr(row, column.key) not in (None, "") for row in rows)]
    values = [[getattr(row, column.key) for column in columns] for row in rows]
    caption = "BPE's gap and extra slots are against the best vocabulary found. results.csv has every column."
    return Table("cells", "The cells", caption, columns, values, is_wide=True)


def _tokenizers(rows: Sequence[Row]) -> Table:
    columns = [
        Column("text", "text"),
        Column("tokenizer", "tokenizer"),
        *([Column("options", "options")] if any(row.options for row in rows) else []),
        Column("learned_slots", "learned slots", ","),
        Column("tokenizer_tokens", "its encoder", ","),
        Column("tokenizer_fewest_tokens", "its vocabulary, fewest tokens", ","),
        Column("tokens", "best vocabulary", ","),
        Column("lower_bound", "lower bound", ","),
        Column("tokenizer_gap_percent", "gap (%)", ".2f"),
        _STATUS,
    ]
    values = [[getattr(row, column.key) for column in columns] for row in rows]
    caption = "Each bound is for that tokenizer's own words and size, so a smaller gap does not mean fewer tokens."
    return Table("tokenizers", "The tokenizers", caption, columns, values, is_wide=True)


def _machines(rows: Sequence[Row]) -> Table:
    machines = Counter((row.processor, row.cores, row.memory_gib, row.system, row.versions) for row in rows)
    columns = (
        Column("processor", "processor"),
        Column("cores", "cores", ","),
        Column("memory_gib", "memory (GiB)", ",.0f"),
        Column("system", "system"),
        Column("versions", "versions"),
        Column("cells", "cells", ","),
    )
    values = [(*machine, cells) for machine, cells in machines.items()]
    return Table("machines", "Hardware and versions", "Each cell ran on one core.", columns, values, is_wide=True)
