"""The report of a sweep, drawn from its table alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from mintok.display import show_text
from mintok.study.report import drawing
from mintok.study.report.drawing import Estimate, Rate, Series
from mintok.study.report.gap_page import LOSSES_CAPTION
from mintok.study.report.page import Column, Page, Plot, Table
from mintok.study.results import Row
from mintok.text.foreign import FOREIGN

_GAP = "BPE's extra tokens (%)"
_BAND = "Where the optimum is not proved, the band runs from the best vocabulary found to the lower bound."
_COLUMNS = (
    Column("text", "text"),
    Column("pretokenizer", "pretokenizer"),
    Column("options", "options"),
    Column("vocab_size", "size", ","),
    Column("status", "status"),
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


def sweep_page(title: str, rows: Sequence[Row]) -> Page:
    solved = [row for row in rows if row.has_result]
    tally = ", ".join(f"{count} {status}" for status, count in Counter(row.status for row in rows).most_common())
    lead = f"Cells: {show_text(tally) or 'none'}."
    if any(row.verified for row in rows):
        lead += " The certificate of each optimal cell was verified against its text."
    if any(option in row.options for row in rows for option in ("max_token_length", "min_count")):
        lead += " Where max_token_length or min_count is set, the bound covers only such tokens, and BPE may beat it."
    if any(row.verified and row.pretokenizer == FOREIGN.name for row in rows):
        lead += " Where a tokenizer's library made the words, only the text's hash was checked."
    own, given = [row for row in solved if not row.tokenizer], [row for row in solved if row.tokenizer]
    makers = ((_tokenizers, given), (_results, own), (_machines, solved))
    tables = [make(some) for make, some in makers if some]
    if unsolved := [(show_text(row.cell), row.status, show_text(row.error)) for row in rows if not row.has_result]:
        columns = [Column(key, key) for key in ("cell", "status", "error")]
        caption = "Running the sweep again tries each of them."
        tables.append(Table("unsolved", "Cells with no result", caption, columns, unsolved, is_wide=True))
    return Page(show_text(title), lead, plots=sweep_plots(solved), tables=tables)


def sweep_plots(solved: Sequence[Row]) -> list[Plot]:
    losses = [
        drawing.Loss(
            show_text(", ".join(filter(None, [row.language or row.text, row.tokenizer, row.options]))),
            row.tokenizer_tokens,
            row.tokenizer_fewest_tokens,
            row.tokens,
            min(row.lower_bound, row.tokenizer_fewest_tokens),
        )
        for row in solved
        if row.tokenizer_tokens and row.tokenizer_fewest_tokens
    ]
    plots = [Plot("tokenizers", "The tokenizers' gaps", LOSSES_CAPTION, drawing.losses(losses))] if losses else []
    return plots + _bpe_plots([row for row in solved if not row.tokenizer])


def _bpe_plots(solved: Sequence[Row]) -> list[Plot]:
    if not solved:
        return []
    groups = _groups(solved)
    gaps = _series(groups, lambda row: (row.bpe_gap_percent, row.bpe_gap_percent_at_most))
    slots = _series(groups, lambda row: (row.bpe_extra_slots, row.bpe_extra_slots_at_most))
    return [
        Plot(
            "gap",
            "BPE's gap to the optimum",
            f"How many more tokens BPE needs than the optimum of the same size. {_BAND}",
            drawing.against_size(gaps, _GAP),
        ),
        *_held_out_plots(groups),
        Plot(
            "extra-slots",
            "The slots that BPE needs to catch up",
            f"How much larger BPE's vocabulary must be to write the text in as few tokens as the optimum. {_BAND}",
            drawing.against_size(slots, "extra slots that BPE needs"),
        ),
        _rate_plot(groups, "bytes"),
        _rate_plot(groups, "characters"),
    ]


def _groups(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows that differ in size alone, under a label that names just what sets them apart from the rest."""
    texts_by_language = Counter(language for _, language in {(row.text, row.language) for row in rows})
    many_texts, many_pretokenizers, many_options = (
        len({getattr(row, column) for row in rows}) > 1 for column in ("text", "pretokenizer", "options")
    )
    groups = defaultdict(list)
    for row in rows:
        parts = []
        if many_texts or not (many_pretokenizers or many_options):
            is_alone = row.language and texts_by_language[row.language] == 1
            parts += [row.language] if is_alone else [row.language, row.text]
        parts += [row.pretokenizer] * many_pretokenizers + [row.options] * many_options
        groups[show_text(", ".join(filter(None, parts))) or "defaults"].append(row)
    return groups


def _series(groups: dict[str, list[Row]], span: Callable[[Row], tuple[float, float]]) -> list[Series]:
    return [
        Series(label, [Estimate(row.vocab_size, *span(row), row.status == "optimal") for row in rows], style)
        for style, (label, rows) in enumerate(groups.items())
    ]


def _held_out_plots(groups: dict[str, list[Row]]) -> list[Plot]:
    series = []
    for style, (label, rows) in enumerate(groups.items()):
        pairs = [(row, row.held_out_bpe_gap_percent) for row in rows if row.held_out_bpe_gap_percent is not None]
        if pairs:
            own = [Estimate(row.vocab_size, row.bpe_gap_percent, row.bpe_gap_percent) for row, _ in pairs]
            unseen = [Estimate(row.vocab_size, gap, gap) for row, gap in pairs]
            if len(groups) == 1:
                series += [Series("training text", own, 0), Series("held-out text", unseen, 1, is_dashed=True)]
            else:
                series += [Series(label, own, style), Series(f"{label}, held out", unseen, style, is_dashed=True)]
    if not series:
        return []
    names = ", ".join(dict.fromkeys(row.held_out for rows in groups.values() for row in rows if row.held_out))
    caption = (
        "How many more tokens BPE needs than the best vocabulary found, on the text that both were made from and on "
        f"one that neither saw ({show_text(names)}). Below zero, BPE wins."
    )
    return [Plot("held-out", "Training text and held-out text", caption, drawing.against_size(series, _GAP))]


def _rate_plot(groups: dict[str, list[Row]], unit: str) -> Plot:
    entries = [
        Rate(
            f"{label}, {row.vocab_size:,}",
            getattr(row, unit) / (row.tokens - row.special_count),
            getattr(row, unit) / (row.bpe_tokens - row.special_count),
        )
        for label, rows in groups.items()
        for row in sorted(rows, key=lambda row: row.vocab_size)
    ]
    caption = "On the training text, by language or text and by vocabulary size. More is better."
    return Plot(
        f"{unit}-per-token", f"{unit.capitalize()} per token", caption, drawing.rates(entries, f"{unit} per token")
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
        Column("status", "status"),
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
