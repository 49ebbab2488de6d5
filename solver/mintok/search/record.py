"""A round, recorded once for the progress table, rounds.csv and the plots."""

from typing import NamedTuple


class Round(NamedTuple):
    """Counts include the special tokens. From `lp_value` to `cuts`, the figures are those of the round's node."""

    round: int
    nodes: int
    open_nodes: int
    lower_bound: int
    tokens: int
    gap_percent: float
    lp_value: float
    fractional_colours: int
    colours: int
    cuts: int
    seconds: float


def gap_percent(tokens: int, lower_bound: int) -> float:
    return 100 * (tokens - lower_bound) / lower_bound
