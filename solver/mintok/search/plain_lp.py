"""The plain relaxation and its roundings, for comparing them."""

import time
from collections.abc import Iterable

from mintok.baselines.practices import nearest, practices
from mintok.lp.model import Problem
from mintok.lp.point import Point
from mintok.parallel import Workers
from mintok.primal import load_rounding
from mintok.problem.task import Task
from mintok.search.clock import Clock
from mintok.search.loop import Search
from mintok.search.options import Options
from mintok.search.state import SearchState


def round_plain_lp(task: Task, names: Iterable[str], time_limit: float | None) -> dict[str, list[bytes]]:
    """Solve the plain count's LP with no cuts, and return the vocabulary that each named rounding makes of it."""
    corpus, clock = task.corpus, Clock(time_limit, time.monotonic())
    with clock.watching_compilation(lambda: None):
        problem = Problem(task.build_index(dominance=False), task.budget)
        bpe = problem.index.colours_of(
            nearest(practices(corpus.words, corpus.counts, task.budget, task.constraints)).encoder.vocabulary
        )
        state = SearchState.starting_from(problem, bpe, Workers())
        search = Search(state, Options(cuts=(), local_search=False, branch=False), clock, 0, lambda _: None)
        search.keeps_root_point = True
        search.run()
    # With no point, the first vocabulary already met the bound, or there was no time for an LP.
    point, best = search.root_point, state.incumbent.colours
    if point:
        point = Point(point.model, point.solution)  # one that the time limit no longer stops
    return {name: problem.index.vocabulary(load_rounding(name)(point) if point else best) for name in names}
