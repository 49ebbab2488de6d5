"""A node starts with short rounds that find its colours, goes on to the cheap, deep cuts, and refines both the LP and
the cuts when they stop paying.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from mintok.tuning import ParameterGroup, parameter

if TYPE_CHECKING:
    from mintok.search.tree import Node


@dataclass(frozen=True)
class StageParameters(ParameterGroup):
    """The length of a node's rounds, and when it moves on to its next stage.

    Attributes:
        iteration_scale: Multiplies the first-order iterations of a round in every stage.
        tolerance_scale: Multiplies the least violation of a new cut in every stage.
        window: Progress is measured over this many rounds.
        min_progress: A stage ends when a window closes less than this share of the gap.
    """

    name = "stages"
    iteration_scale: float = parameter(1.0, 0.1, 1000)
    tolerance_scale: float = parameter(1.0, 0.01, 4)
    window: int = parameter(2, 1, 20)
    min_progress: float = parameter(0.2, 0.001, 1)


class Stage(NamedTuple):
    """Each cut family names the first stage in which it runs."""

    iterations: int  # of the first-order engine, in a round
    tolerance: float  # a smaller violation is lost in the noise of that many iterations
    headroom: float  # multiplies the limit on the engine's primal weight, since late multipliers have little way to go


STAGES = (Stage(40, 0.03, 1), Stage(200, 0.03, 1), Stage(300, 0.011, 1.5), Stage(500, 0.002, 2.5))
PRICING = 0
# A large LP gets shorter rounds, since only the end of a round brings a bound. Work is iterations times `Model.load`.
MAX_ROUND_WORK = 1_000_000_000
MIN_ITERATIONS = 100
# The pricing stage is for texts of this many positions, and ends when a round raises the bound by less than this share.
MIN_PRICING_POSITIONS = 20_000
MIN_PRICING_ROUNDS = 4
MIN_PRICING_PROGRESS = 1.5e-4
# The LP's value often lies exactly one token below the incumbent. An estimate this near above that is not past it.
ESTIMATE_NOISE = 0.1
# With so few fractional colours a branch does more than finer cuts, so a node skips to its last stage.
FEW_FRACTIONAL = 40
# That count means something only once the bound is within this many tokens of the LP's value.
MAX_SETTLED_LAG = 4
# A node is closing while the LP's value is above the target by this share of what the bound still lacks. Its limit
# on the primal weight is multiplied by this, which calms the multipliers and roughens the point.
CLOSING_MARGIN = 0.4
CLOSING_HEADROOM = 5.0
# It goes back to cutting if two rounds make up less than this share of what the bound lacks.
MIN_CLOSING_PROGRESS = 0.05
# It does so too if the bound levels off at the target, as it does where that is the LP's true value: the bound is
# within this many tokens, and the last round gained no more.
LEVEL_TOKENS = 0.05
# An exact engine has no noise, so it starts no coarser than this.
EXACT_TOLERANCE = 0.01


def round_iterations(stage: int, load: int, parameters: StageParameters) -> int:
    iterations = min(STAGES[stage].iterations, max(MAX_ROUND_WORK // max(load, 1), MIN_ITERATIONS))
    return round(parameters.iteration_scale * iterations)


def cut_tolerance(stage: int, is_exact: bool, parameters: StageParameters) -> float:
    """The least violation of a new cut."""
    tolerance = STAGES[stage].tolerance
    return parameters.tolerance_scale * (min(tolerance, EXACT_TOLERANCE) if is_exact else tolerance)


def entering_share(stage: int, rounds: int) -> float:
    """The most colours to price in, as a share of the budget. Short rounds soon have too little time to settle them."""
    return 0.5 if stage == PRICING and rounds > 2 else 1.0


def has_priced(history: list[float], incumbent: int) -> bool:
    """Whether the pricing stage is over. `history` holds the bound after each round of the stage."""
    return len(history) >= MIN_PRICING_ROUNDS and history[-1] - history[-2] <= MIN_PRICING_PROGRESS * incumbent


def needs_refining(node: "Node", incumbent: int, parameters: StageParameters) -> bool:
    """Whether a later stage is over: the LP's value has slowed, and the bound is not far from doing so."""
    if min(len(node.estimates), len(node.history)) <= parameters.window:
        return False

    def progress(values: list[float]) -> float:
        before = values[-1 - parameters.window]
        return (values[-1] - before) / max(incumbent - before, 1e-9)

    return max(progress(node.estimates), progress(node.history) / 2) <= parameters.min_progress


def has_small_core(node: "Node", fractional: int) -> bool:
    return fractional <= FEW_FRACTIONAL and node.estimates[-1] - node.history[-1] <= MAX_SETTLED_LAG


def next_stage(node: "Node", skip: bool = False) -> None:
    """With `skip`, the last stage. The node's last two rounds then count towards the choice to branch."""
    if skip:
        node.stage, node.history, node.estimates = len(STAGES) - 1, node.history[-2:], node.estimates[-2:]
    else:
        node.stage, node.history, node.estimates = node.stage + 1, node.history[-1:], node.estimates[-1:]


def has_reached(node: "Node", incumbent: int) -> bool:
    """Whether the LP's value leaves no room for a better vocabulary."""
    return node.stage != PRICING and bool(node.estimates) and node.estimates[-1] > incumbent - 1 + ESTIMATE_NOISE


def is_closing(node: "Node", target: float) -> bool:
    """Whether the LP's value has passed `target` so far that the bound needs only iterations, and no more cuts."""
    if node.stage == PRICING or not node.estimates or not node.history:
        return False
    lacking = max(target - node.history[-1], 0.01)
    if len(node.history) > 1 and max(lacking, node.history[-1] - node.history[-2]) <= LEVEL_TOKENS:
        return False
    is_rising = len(node.history) < 3 or node.history[-1] - node.history[-3] > MIN_CLOSING_PROGRESS * lacking
    return is_rising and node.estimates[-1] - target > max(CLOSING_MARGIN * lacking, ESTIMATE_NOISE)
