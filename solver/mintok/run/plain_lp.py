"""The plain relaxation and its roundings, for comparing them."""

import time
from collections.abc import Iterable

from mintok.lp.point import Point
from mintok.primal import load_rounding
from mintok.primal.roundings import largest
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.starting import first_state
from mintok.search.assembly import assemble
from mintok.search.clock import Clock
from mintok.search.options import SearchOptions


def round_plain_lp(task: Task, names: Iterable[str], time_limit: float | None) -> dict[str, list[bytes]]:
    """Solve the plain count's LP with no cuts, and return the vocabulary that each named rounding makes of it."""
    last: Point | None = None

    def keep_and_round(point: Point) -> list[bytes]:
        nonlocal last
        last = Point(point.model, point.solution)  # one that the time limit does not stop
        return point.index.tokens(largest(point))

    options = SearchOptions(cuts=(), rounding=keep_and_round, local_search=False, branch=False)
    clock = Clock(time_limit, time.monotonic())
    with clock.watching_compilation():
        state, _ = first_state(task, options, clock, Progress())
        assemble(state, options, clock, Progress()).run()
    # With no point, the first vocabulary already met the bound, or there was no time for an LP.
    index, best = state.problem.index, state.incumbent.colours
    return {name: index.vocabulary(load_rounding(name)(last) if last else best) for name in names}
