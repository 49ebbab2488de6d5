"""The plots of a sweep. Cells that differ in size alone form a series, which has one colour in every plot."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mintok.display import show_text
from mintok.problem.scope import FEWEST
from mintok.study.report import drawing
from mintok.study.report.drawing import Estimate, Series, Stroke
from mintok.study.report.page import Plot
from mintok.study.report.split_plots import split_plot
from mintok.study.split import Split
from mintok.study.sweep.table import Row

_GAP = "BPE's extra tokens (%)"
_BAND = "Where the optimum is not proved, the mark is hollow, and a band reaches from it to the bound."
_ENCODER = re.compile(r"(?:^| )encoder=(fewest|bpe|plain-bpe)(?= |$)")

Groups = dict[str, list[Row]]
# A row's figure for the best vocabulary found, and for the bound. None where the row has no such figure.
Span = tuple[float | None, float | None]


def sweep_plots(solved: Sequence[Row]) -> list[Plot]:
    groups = _groups([row for row in solved if not row.tokenizer])
    rates = [_rate_plot(groups, unit) for unit in ("bytes", "characters") if groups]
    splits = sweep_splits(solved)
    return [*([split_plot(splits)] if splits else []), *_tokenizer_plots(solved), *_gap_plots(groups), *rates]


def sweep_splits(solved: Sequence[Row]) -> dict[str, list[Split]]:
    """By series, at each size where cells that differ in the encoder alone have both a list and the fewest tokens."""
    splits: dict[str, list[Split]] = defaultdict(list)
    own = [row for row in solved if not row.tokenizer and not row.sets("extend", "prune")]
    encoders = {row.cell: found[1] if (found := _ENCODER.search(row.options)) else FEWEST for row in own}
    for label, rows in _groups([replace(row, options=_ENCODER.sub("", row.options).strip()) for row in own]).items():
        for size in sorted({row.vocab_size for row in rows}):
            cells = {encoders[row.cell]: row for row in rows if row.vocab_size == size}
            if len(cells) > 1 and FEWEST in cells and (greedy := cells[FEWEST].bpe_tokens):
                runs = {encoder: (row.tokens, row.lower_bound) for encoder, row in cells.items()}
                splits[label].append(Split.of(size, greedy, runs))
    return splits


def _tokenizer_plots(solved: Sequence[Row]) -> Iterator[Plot]:
    losses = [
        drawing.Loss(
            show_text(", ".join(filter(None, [row.language or row.text, row.tokenizer, row.options]))),
            row.tokenizer_tokens,
            row.tokenizer_fewest_tokens,
            row.tokens,
            min(row.lower_bound, row.tokenizer_fewest_tokens),
            row.is_proved,
        )
        for row in solved
        if row.tokenizer_tokens and row.tokenizer_fewest_tokens
    ]
    if losses:
        yield Plot("tokenizers", "The tokenizers' gaps", drawing.LOSSES_CAPTION, drawing.losses(losses))


def _gap_plots(groups: Groups) -> Iterator[Plot]:
    if gaps := _series(groups, lambda row: (row.bpe_gap_percent, row.bpe_gap_percent_at_most), drawing.TRAINING):
        caption = f"How many more tokens BPE needs than the optimum of the same size. {_BAND}"
        yield Plot("gap", "BPE's gap to the optimum", caption, drawing.against_size(gaps, _GAP))
    if unseen := _series(groups, lambda row: (row.held_out_bpe_gap_percent, None), drawing.HELD_OUT):
        seen = [one for one in gaps if one.style in {other.style for other in unseen}]
        names = ", ".join(dict.fromkeys(row.held_out for rows in groups.values() for row in rows if row.held_out))
        caption = (
            "How many more tokens BPE needs than the best vocabulary found, on the text that both were made from and "
            f"on one that neither saw ({show_text(names)}). Below zero, BPE wins."
        )
        yield Plot("held-out", "Training text and held-out text", caption, drawing.against_size(seen + unseen, _GAP))
    if slots := _series(groups, lambda row: (row.bpe_extra_slots, row.bpe_extra_slots_at_most)):
        caption = f"How much larger BPE's vocabulary must be to write the text in as few tokens as the optimum. {_BAND}"
        chart = drawing.against_size(slots, "extra slots that BPE needs")
        yield Plot("extra-slots", "The slots that BPE needs to catch up", caption, chart)


def _rate_plot(groups: Groups, unit: str) -> Plot:
    def rate(row: Row, tokens: int | None) -> float | None:
        if tokens is None or row.is_weighted or tokens <= row.special_count:
            return None
        return float(getattr(row, unit) / (tokens - row.special_count))

    def best(row: Row) -> Span:
        found = rate(row, row.tokens) or getattr(row, f"{unit}_per_token")
        return found, rate(row, row.lower_bound)

    series = _series(groups, best) + _series(groups, lambda row: (rate(row, row.bpe_tokens), None), drawing.BPE)
    chart = drawing.against_size(series, f"{unit} per token", shows_zero=False)
    return Plot(f"{unit}-per-token", f"{unit.capitalize()} per token", "On the training text. More is better.", chart)


def _groups(rows: Sequence[Row]) -> Groups:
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


def _series(groups: Groups, span_of: Callable[[Row], Span], stroke: Stroke = drawing.BEST) -> list[Series]:
    series = []
    for style, (label, rows) in enumerate(groups.items()):
        points = [
            Estimate(row.vocab_size, found, found if at_bound is None else at_bound, row.is_proved)
            for row, (found, at_bound) in zip(rows, map(span_of, rows), strict=True)
            if found is not None
        ]
        if points:
            series.append(Series(label, points, style, stroke))
    return series
