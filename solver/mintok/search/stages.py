"""A node starts with rough LPs and the cheap, deep cuts, and refines both when they stop paying."""

from typing import NamedTuple


class Stage(NamedTuple):
    effort: int  # first-order iterations in a round
    tolerance: float  # a smaller violation is lost in the noise of that many iterations
    resting: tuple[str, ...]  # the slow families that wait for a later stage


STAGES = (Stage(200, 0.03, ("stretch", "cluster")), Stage(300, 0.008, ("cluster",)), Stage(500, 0.004, ()))
# An exact engine has no noise, so it starts no coarser than this.
EXACT_TOLERANCE = 0.01
# A stage ends when this many rounds have closed less than this share of the gap.
WINDOW = 3
LEAST_PROGRESS = 0.12


def needs_refining(history: list[float], incumbent: int) -> bool:
    """`history` holds the bound after each round of the stage."""
    if len(history) <= WINDOW:
        return False
    return history[-1] - history[-1 - WINDOW] <= LEAST_PROGRESS * (incumbent - history[-1 - WINDOW])
