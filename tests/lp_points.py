"""LP points for tests: solved over every candidate, or set by hand."""

import numpy as np

import mintok
from brute_force import problem_of
from mintok.lp.highs.engine import HighsEngine
from mintok.lp.model import Fixings, Multipliers, Solution, build_model
from mintok.lp.point import Point
from mintok.lp.rows import Cuts

# With tokens of two bytes and room for two, the LP takes half of each and saves 15. No vocabulary saves more than 14.
TRIANGLE = mintok.Corpus.from_counts({"abc": 4, "bca": 4, "cab": 4, "xy": 6})


def model_of(problem, cuts=None, colours=None, fixings=None):
    colours = np.arange(problem.graph.candidates) if colours is None else colours
    return build_model(problem, problem.graph.edges_of(colours), colours, cuts or Cuts.of(()), fixings or Fixings())


def cold_start(model):
    multipliers = Multipliers(np.zeros(len(model.problem.graph.text)), np.zeros(model.cuts.size), 0.0)
    return Solution(model.columns, model.lower, np.zeros(len(model.gain)), multipliers, 0.0, False)


def solved(model, engine=None):
    return Point(model, (engine or HighsEngine()).solve(model, cold_start(model), 0, lambda: False))


def triangle_point():
    return solved(model_of(problem_of(TRIANGLE, 258, max_token_length=2)))


def point_at(problem, choice):
    """The given t by token, and each edge's f equal to its t."""
    model = model_of(problem)
    t = np.array([choice.get(problem.graph.token(colour), 0.0) for colour in model.colours])
    return Point(model, cold_start(model)._replace(values=np.concatenate([t[model.edges.colour], t])))


def ring(letters):
    """Half of every pair of neighbours round a ring of letters, each pair overlapping the next in one word."""
    twice = (letters * 2).encode()
    corpus = mintok.Corpus.from_counts({twice[start : start + 3]: 1 for start in range(len(letters))})
    return point_at(problem_of(corpus, 300), {twice[start : start + 2]: 0.5 for start in range(len(letters))})
