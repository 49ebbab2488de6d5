"""The one place that chooses a search's parts, from its options and its problem."""

from collections.abc import Sequence

from mintok.lp.engine import Engine
from mintok.parallel import Workers
from mintok.progress import Progress
from mintok.search import stages
from mintok.search.ascending import Ascending
from mintok.search.branching import Branching
from mintok.search.clock import Clock
from mintok.search.diving import Diving
from mintok.search.few_slots import FewSlots
from mintok.search.heuristics import Heuristics, Polishing
from mintok.search.loop import Search, Tightener
from mintok.search.objectives import Largest, SearchObjective, Sum
from mintok.search.options import BLOCKS, SearchOptions
from mintok.search.separation import Separation, add_blocks
from mintok.search.state import SearchState
from mintok.search.stopping import Deadline, GapReached, StoppingCriterion
from mintok.search.visit import NodeSolver

# The nodes that advance together have at most about this many positions in all, which bounds their memory.
MAX_POSITIONS_AT_ONCE = 4_000_000


def assemble(
    state: SearchState,
    options: SearchOptions,
    clock: Clock,
    progress: Progress,
    also_stop: Sequence[StoppingCriterion] = (),
) -> Search:
    parameters, positions = options.parameters, state.problem.objective.positions
    # An exact engine has no short solves, which pricing rounds, dives and probes are made of.
    is_exact, is_fair = options.lp == "highs", state.problem.is_fair
    engine = _engine(options)

    criteria = [*stopping_criteria(options, clock), *also_stop]
    urgent = [criterion for criterion in criteria if criterion.is_urgent]
    workers = Workers(options.threads, lambda: any(criterion.status(state) for criterion in urgent))

    schedule = stages.Schedule(
        parameters.stages,
        first_stage=stages.PRICING + (is_exact or positions < stages.MIN_PRICING_POSITIONS),
        # An exact bound does not lag, and the value of a fair LP holds only for one round's multipliers.
        trusts_estimates=not is_exact and not is_fair,
        enough=lambda incumbent: min(criterion.enough(incumbent) for criterion in criteria),
    )

    separation = Separation([family for family in options.cuts if family != BLOCKS], parameters)
    tighteners: list[Tightener] = [separation.add_cuts]
    if BLOCKS in options.cuts and not is_fair:  # whose counts change each round, which no enumeration could follow
        tighteners.append(add_blocks)

    diving = None if is_exact else Diving(engine, parameters.dive, workers)
    polishing = Polishing(parameters, workers) if options.local_search else None
    ascending = Ascending(parameters) if polishing else None
    heuristics = Heuristics(options.rounding, ascending, diving, polishing, progress)
    objective: SearchObjective = (
        Largest(state, heuristics, parameters.fairness, workers, progress) if is_fair else Sum(state, heuristics)
    )

    # HiGHS has one core, each fair node has a problem of its own, and a researcher's separator is never threaded.
    goes_singly = is_exact or is_fair or any(map(callable, options.cuts))
    nodes_at_once = min(parameters.branching.nodes_at_once, 1 + MAX_POSITIONS_AT_ONCE // positions)
    branching = Branching(state, parameters.branching, None if is_exact else engine, progress)
    return Search(
        state=state,
        objective=objective,
        criteria=criteria,
        schedule=schedule,
        solver=NodeSolver(state, engine, schedule, parameters.working_set, separation.lifetimes, is_exact, progress),
        tighteners=tighteners,
        branching=branching if options.branch else None,
        few_slots=FewSlots(state) if options.branch and FewSlots.suits(state) else None,
        nodes_at_once=1 if goes_singly else nodes_at_once,
        seed=options.seed,
        workers=workers,
        clock=clock,
        progress=progress,
    )


def stopping_criteria(options: SearchOptions, clock: Clock) -> list[StoppingCriterion]:
    return [*([] if options.gap is None else [GapReached(options.gap)]), Deadline(clock)]


def _engine(options: SearchOptions) -> Engine:
    """Each is slow to import, and a run needs only one."""
    if options.lp == "highs":
        from mintok.lp.highs.engine import HighsEngine

        return HighsEngine()
    from mintok.lp.pdhg.engine import FirstOrderEngine

    return FirstOrderEngine(options.parameters)
