"""When a node branches, on which colour, and with which other nodes it advances."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest

import mintok
from brute_force import count, problem_of
from lp_points import cold_start, fractional_points, model_of
from mintok.cuts.parity import pairs
from mintok.lp.engine import Effort
from mintok.lp.model import Fixings
from mintok.lp.pdhg.engine import FirstOrderEngine
from mintok.lp.point import Point
from mintok.lp.relaxation import move_to_vocabulary
from mintok.parallel import Workers
from mintok.parameters import BranchingParameters, Parameters
from mintok.primal.roundings import largest
from mintok.progress import Progress
from mintok.search import probing
from mintok.search.branching import Branching
from mintok.search.stages import Schedule
from mintok.search.tree import Node


def node_with(estimates, history=(), parent_estimate=None):
    fields = {"estimates": list(estimates), "history": list(history), "parent_estimate": parent_estimate}
    return Node(Fixings(), None, 0, 0, 0.0, stage=3, **fields)


def is_closing(node, target):
    return Schedule(Parameters().stages, 0, True, lambda _: math.inf).is_closing(node, target + 1)


def branching_after(gains):
    return Branching(
        SimpleNamespace(branch_gains=list(gains), rounds_per_node=[]), BranchingParameters(), None, Progress()
    )


def test_the_same_node_branches_where_branches_have_gained_much_and_cuts_on_where_they_have_not():
    node = node_with([970, 971, 972, 973])
    assert branching_after([20, 25, 30]).cutting_has_slowed(node, 1000)
    assert not branching_after([2, 2, 3]).cutting_has_slowed(node, 1000)
    assert not branching_after([]).cutting_has_slowed(node, 1000, probe_gain=0.1)


def test_a_node_whose_bound_has_only_to_catch_up_neither_cuts_nor_branches():
    node = node_with([1001, 1001, 1001], history=[990, 995, 997])
    assert is_closing(node, 999) and not branching_after([20]).cutting_has_slowed(node, 1000)
    assert not is_closing(node_with([1001] * 3, history=[997] * 3), 999)
    assert not is_closing(node_with([998] * 3, history=[990, 995, 997]), 999)


def test_a_bound_that_levels_off_at_the_target_gets_cuts_again():
    assert is_closing(node_with([999.9] * 3, history=[990, 998.6, 998.98]), 999)
    assert not is_closing(node_with([999.9] * 3, history=[998.6, 998.98, 998.99]), 999)


def test_a_childs_gain_is_measured_once():
    branching, node = branching_after([]), node_with([], parent_estimate=980)
    for estimate in (982, 985, 986):
        node.estimates.append(estimate)
        branching.measure(node, 1000)
    assert branching.gains == [5]


def test_probes_prefer_a_colour_of_the_odd_cycle_to_one_that_fills_the_budget():
    """The LP takes half of ab, bc and ca, and fills the rest of three slots with the equally good uv, wx and yz."""
    corpus = mintok.Corpus.from_counts({"abc": 40, "bca": 40, "cab": 40, "uv": 50, "wx": 50, "yz": 50})
    model, engine = model_of(problem_of(corpus, 259, max_token_length=2)), FirstOrderEngine(Parameters())
    point = Point(model, engine.solve(model, cold_start(model), Effort(2000), Workers()))
    places = probing.candidates(point, Fixings(), 6)
    assert len(places) == 6
    probe = probing.best_probe(point, places, engine, 200, 100)
    assert point.index.token(probe.colour) in (b"ab", b"bc", b"ca") and probe.gain > 3


def test_a_point_that_is_moved_to_a_vocabulary_has_its_saving_and_keeps_to_the_cuts():
    for corpus, point in fractional_points(range(8)):
        model = model_of(point.problem, pairs.FAMILY(point, 0.01))
        solution, vocabulary = cold_start(model), largest(point)
        move_to_vocabulary(model, solution, vocabulary, Workers())
        assert corpus.total_bytes - model.saving(solution) == count(corpus, set(point.index.tokens(vocabulary)))
        assert (solution.violation(model.cuts) <= 0).all() and solution.choice.sum() == len(vocabulary)


@pytest.mark.slow
def test_a_tree_is_the_same_on_any_number_of_threads():
    rng = random.Random(1)
    corpus = mintok.Corpus.from_counts({"".join(rng.choices("abcd", k=5)): rng.randint(3, 9) for _ in range(40)})
    hasty = {"branching.eagerness": 1e6, "branching.candidates": 2, "stages.min_progress": 1, "cuts.arc_penalty": 100}
    options = {"lp": "first-order", "cuts": "pair", "local_search": False, "parameters": hasty}
    one, three = (mintok.solve(corpus, 268, threads=threads, **options) for threads in (1, 3))
    assert one.status == "optimal" and max(record.open_nodes for record in one.rounds) >= 2
    assert one.certificate == three.certificate
    assert np.array_equal([record[:-1] for record in one.rounds], [record[:-1] for record in three.rounds])
