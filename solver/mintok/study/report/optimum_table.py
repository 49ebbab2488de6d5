"""The table for a paper: size, optimum, bound, BPE and gap, and nothing else."""

from collections.abc import Sequence
from typing import NamedTuple

from mintok.search.record import gap_percent
from mintok.study.report.page import Column, Table


class Outcome(NamedTuple):
    series: str
    vocab_size: int
    tokens: int
    lower_bound: int
    bpe_tokens: int | None
    is_proved: bool


def optimum_table(outcomes: Sequence[Outcome]) -> Table:
    """No count stands under "optimum" unless all are proved."""
    has_series = len({outcome.series for outcome in outcomes}) > 1
    columns = (
        Column("series", "text" if has_series else None),
        Column("vocab_size", "size", ","),
        Column("tokens", "optimum" if all(outcome.is_proved for outcome in outcomes) else "best found", ","),
        Column("lower_bound", "lower bound", ","),
        Column("bpe_tokens", "BPE", ","),
        Column("bpe_gap_percent", "gap (%)", ".2f"),
    )
    rows = [(*each[:-1], each.bpe_tokens and round(gap_percent(each.bpe_tokens, each.tokens), 4)) for each in outcomes]
    caption = "The gap is BPE's extra tokens, as a share of the best vocabulary's."
    return Table("optimum", "The optimum and BPE", caption, columns, rows, is_wide=True)
