"""LP points for tests: solved over every candidate, or set by hand."""

import contextlib
import math

import numpy as np

import mintok
from brute_force import problem_of, tiny_corpus
from experiments.baseline import solve_file
from mintok.blocks.block import Blocks
from mintok.lp.engine import Effort
from mintok.lp.highs.engine import HighsEngine
from mintok.lp.model import Fixings, Multipliers, Solution, build_model
from mintok.lp.point import Point
from mintok.lp.pricing import colours_by_gain
from mintok.lp.rows import Cuts
from mintok.parallel import Workers
from mintok.problem.matches import edges_of

# With tokens of two bytes and room for two, the LP takes half of each and saves 15. No vocabulary saves more than 14.
TRIANGLE = mintok.Corpus.from_counts({"abc": 4, "bca": 4, "cab": 4, "xy": 6})


def all_colours(problem):
    """By falling gain."""
    return colours_by_gain(problem.index, 0, problem.index.priced_colours, Workers())[0]


def model_of(problem, cuts=None, colours=None, fixings=None, precision=np.float64):
    colours = np.sort(all_colours(problem) if colours is None else colours)
    edges = edges_of(problem.index, colours)
    gain = (problem.objective.count_at(edges.start) * (edges.end - edges.start - 1)).astype(precision)
    return build_model(problem, edges, gain, colours, cuts or Cuts.of(()), fixings or Fixings(), Blocks(problem.index))


def cold_start(model):
    multipliers = Multipliers(np.zeros(model.problem.objective.positions), np.zeros(model.cuts.size), 0.0)
    nothing = np.zeros(model.edges.size)
    return Solution(model.columns, np.append(nothing, model.lower), nothing, multipliers)


def solved(model, engine=None):
    return Point(model, (engine or HighsEngine()).solve(model, cold_start(model), Effort(0), Workers()))


def file_optimum(path):
    """Of an MPS or LP file."""
    outcome = solve_file(str(path), math.inf)
    assert outcome["status"] == "optimal"
    return outcome["tokens"]


class SeenEnough(Exception):
    pass


def search_points(corpus, size, is_enough, cuts=(), **options):
    """The LP points of a search at the root, which is left as soon as `is_enough(points)`."""
    points, options = [], {"lp": "highs"} | options

    def spy(point):
        points.append(point)
        if is_enough(points):
            raise SeenEnough
        return []

    with contextlib.suppress(SeenEnough):
        mintok.solve(corpus, size, cuts=[spy, *cuts], branch=False, local_search=False, **options)
    return points


def fractional_points(seeds):
    """The first fractional LP point of each tiny search that has one."""
    for seed in seeds:
        corpus = tiny_corpus(seed, words=(6, 10), lengths=(3, 6))
        points = search_points(corpus, 259, lambda seen: seen[-1].is_fractional.sum() > 2)
        yield from ((corpus, point) for point in points if point.is_fractional.sum() > 2)


def triangle_point():
    return solved(model_of(problem_of(TRIANGLE, 258, max_token_length=2)))


def point_at(problem, choice):
    """The given t by token, and each edge's f equal to its t."""
    model = model_of(problem)
    t = np.array([choice.get(problem.index.token(colour), 0.0) for colour in model.colours])
    return Point(model, cold_start(model)._replace(values=np.concatenate([t[model.edges.colour], t])))


def ring(letters):
    """Half of every pair of neighbours round a ring of letters, each pair overlapping the next in one word."""
    twice = (letters * 2).encode()
    corpus = mintok.Corpus.from_counts({twice[start : start + 3]: 1 for start in range(len(letters))})
    return point_at(problem_of(corpus, 300), {twice[start : start + 2]: 0.5 for start in range(len(letters))})
