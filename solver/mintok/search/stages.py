"""A node starts with short rounds that find its colours, goes on to the cheap, deep cuts, and refines both the LP and
the cuts when they stop paying.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mintok.lp.engine import Aim, Effort
from mintok.parameters import StageParameters
from mintok.search.tree import Node


class Stage(NamedTuple):
    """Each cut family names the first stage in which it runs."""

    iterations: int  # of the first-order engine, in a round
    tolerance: float  # a smaller violation is lost in the noise of that many iterations
    aim: Aim


STAGES = (
    Stage(40, 0.03, Aim.COLOURS),
    Stage(200, 0.03, Aim.POINT),
    Stage(300, 0.011, Aim.FINE_POINT),
    Stage(500, 0.002, Aim.FINEST_POINT),
)
PRICING, LAST = 0, len(STAGES) - 1
# A large LP gets shorter rounds, since only the end of a round brings a bound. Work is iterations times `Model.load`.
MAX_ROUND_WORK = 1_000_000_000
MIN_ITERATIONS = 100
# The pricing stage is for texts of this many positions, and ends when a round raises the bound by less than this share.
MIN_PRICING_POSITIONS = 20_000
MIN_PRICING_ROUNDS = 4
MIN_PRICING_PROGRESS = 3e-4
# A later stage goes on while a round raises the LP's value by this share, however wide the gap is.
AMPLE_PROGRESS = 5e-5
# The LP's value often lies exactly one token below the incumbent. An estimate this near above that is not past it.
ESTIMATE_NOISE = 0.1
# With so few fractional colours a branch does more than finer cuts, so a node skips to its last stage.
FEW_FRACTIONAL = 40
# That count means something only once the bound is within this many tokens of the LP's value.
MAX_SETTLED_LAG = 4
# A node is closing while the LP's value is above the target by this share of what the bound still lacks.
CLOSING_MARGIN = 0.4
# It goes back to cutting if two rounds make up less than this share of what the bound lacks.
MIN_CLOSING_PROGRESS = 0.05
# It does so too if the bound levels off at the target, as it does where that is the LP's true value: the bound is
# within this many tokens, and the last round gained no more.
LEVEL_TOKENS = 0.05


@dataclass(frozen=True)
class Schedule:
    """What a node's next round is for, and when the node moves on. `incumbent` is always its count."""

    parameters: StageParameters
    first_stage: int
    trusts_estimates: bool  # the LP's value shows where a lagging bound is heading
    enough: Callable[[int], float]  # as `StoppingCriterion.enough`

    def effort(self, node: Node, load: int, incumbent: int) -> Effort:
        stage = STAGES[node.stage]
        iterations = min(stage.iterations, max(MAX_ROUND_WORK // max(load, 1), MIN_ITERATIONS))
        iterations = round(self.parameters.iteration_scale * iterations)
        if node.parent_estimate is not None and not node.history:  # many a child closes at once
            iterations = -(-iterations // 2)
        return Effort(iterations, Aim.BOUND if self.is_closing(node, incumbent) else stage.aim)

    def has_reached(self, node: Node, incumbent: int) -> bool:
        """Whether the LP's value leaves no room for a better vocabulary."""
        return self._has_estimate(node) and node.estimates[-1] > incumbent - 1 + ESTIMATE_NOISE

    def is_closing(self, node: Node, incumbent: int) -> bool:
        """Whether the LP's value has passed the target so far that the bound needs only iterations, and no cuts."""
        if not self._has_estimate(node):
            return False
        history, target = node.history, incumbent - 1.0
        if node.stage > 1:
            target = min(target, self.enough(incumbent))
        lacking = max(target - history[-1], 0.01)
        if len(history) > 1 and max(lacking, history[-1] - history[-2]) <= LEVEL_TOKENS:
            return False
        is_rising = len(history) < 3 or history[-1] - history[-3] > MIN_CLOSING_PROGRESS * lacking
        return is_rising and node.estimates[-1] - target > max(CLOSING_MARGIN * lacking, ESTIMATE_NOISE)

    def end_pricing_if_done(self, node: Node, incumbent: int) -> None:
        history = node.history
        if len(history) >= MIN_PRICING_ROUNDS and history[-1] - history[-2] <= MIN_PRICING_PROGRESS * incumbent:
            _enter(node, PRICING + 1, kept_rounds=1)

    def refine_if_slow(self, node: Node, incumbent: int, fractional: int, is_exhausted: bool) -> None:
        """A later stage ends when the LP's value has slowed, and the bound is not far from doing so."""
        window = self.parameters.window

        def is_rising(values: list[float], discount: float) -> bool:
            gain, gap = discount * (values[-1] - values[-1 - window]), max(incumbent - values[-1 - window], 1e-9)
            return gain > min(self.parameters.min_progress * gap, AMPLE_PROGRESS * window * incumbent)

        is_measured = min(len(node.estimates), len(node.history)) > window
        if not is_exhausted and (not is_measured or is_rising(node.estimates, 1) or is_rising(node.history, 0.5)):
            return
        if fractional <= FEW_FRACTIONAL and node.estimates[-1] - node.history[-1] <= MAX_SETTLED_LAG:
            _enter(node, LAST, kept_rounds=2)  # which count towards the choice to branch
        else:
            _enter(node, node.stage + 1, kept_rounds=1)

    def _has_estimate(self, node: Node) -> bool:
        return self.trusts_estimates and node.stage != PRICING and bool(node.estimates and node.history)


def _enter(node: Node, stage: int, kept_rounds: int) -> None:
    node.stage, node.history, node.estimates = stage, node.history[-kept_rounds:], node.estimates[-kept_rounds:]
