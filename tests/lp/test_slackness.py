"""The gap by position adds up to the gap."""

import numpy as np
import pytest

from brute_force import tiny_case
from mintok.lp import slackness
from mintok.lp.model import Fixings, Multipliers, Problem
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cut, Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.problem.index import edge_ids, length_of
from mintok.problem.task import Task


@pytest.mark.parametrize("seed", range(12))
def test_any_multipliers_leave_terms_that_are_not_negative_and_sum_to_the_gap(seed, monkeypatch):
    monkeypatch.setattr(slackness, "EDGES_AT_ONCE", 5)
    task, random, workers = Task(*tiny_case(seed)), np.random.default_rng(seed), Workers()
    problem = Problem(task.build_index(), task.budget)
    colours = problem.best_colours(problem.budget + 5, workers)
    vocabulary = np.sort(random.choice(colours, problem.budget, replace=False))
    edges = edge_ids(problem.index.order[colours >> 16], length_of(colours))
    cuts = Cuts.of(Cut({edge: 1, FIRST_COLOUR + colour: -1}, 0) for edge, colour in zip(edges, colours, strict=True))
    counts = problem.objective.count_at(np.arange(problem.objective.positions))
    multipliers = Multipliers(counts * random.random(len(counts)), random.random(cuts.size), 1.0)
    start = Relaxation.starting_from(problem, vocabulary, workers)
    relaxation = start._replace(cuts=cuts, solution=start.solution._replace(multipliers=multipliers))
    by_position, gap = slackness.locate_gap(problem, vocabulary, relaxation, Fixings(), workers)
    assert by_position.min() >= 0 and gap > 0
    assert by_position.sum() == pytest.approx(gap, abs=0.01)
