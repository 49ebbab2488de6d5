"""The first-order engine, beside the same method on a dense matrix."""

import itertools

import numpy as np
import pytest
from scipy.linalg import block_diag

from lp_points import cold_start, fractional_points, model_of, solved
from mintok.cuts.parity import pairs
from mintok.lp.engine import Effort
from mintok.lp.model import Fixings, Multipliers, Solution
from mintok.lp.pdhg.engine import FirstOrderEngine
from mintok.lp.pdhg.operator import Operator
from mintok.lp.pdhg.restart import Weighting
from mintok.parallel import Workers
from mintok.parameters import Parameters


def dense_rows(model):
    """The links, covers, budget and cuts, with their right-hand sides."""
    edges, columns, positions = model.edges, model.columns.size, model.problem.objective.positions
    link = np.eye(edges.size, columns)
    link[np.arange(edges.size), edges.size + edges.colour] = -1
    cover, budget = np.zeros((positions, columns)), np.zeros((1, columns))
    cover[:, : edges.size] = [(edges.start <= at) & (at < edges.end) for at in range(positions)]
    budget[0, edges.size : edges.size + len(model.colours)] = 1
    cuts = np.zeros((model.cuts.size, columns))
    for row in range(model.cuts.size):
        for entry in range(model.cut_start[row], model.cut_start[row + 1]):
            cuts[row, model.cut_column[entry]] += model.cut_coefficient[entry]
    rhs = np.concatenate([np.zeros(edges.size), np.ones(positions), [model.problem.budget], model.cuts.rhs])
    return np.vstack([link, cover, budget, cuts]), rhs


@pytest.fixture(scope="module")
def points():
    return [point for _, point in fractional_points(range(20))]


def network_rows(model, stretch):
    """The matrix that takes the cover rows to the nodes' rows, and whether a byte follows each node."""
    rows, has_byte, unit = [], [], np.eye(model.problem.objective.positions)
    for first, end in itertools.pairwise(model.problem.objective.word_start):
        for start in range(first, end, stretch):
            covers = unit[start : min(start + stretch, end)]
            rows += list(np.pad(covers, ((1, 0), (0, 0))) - np.pad(covers, ((0, 1), (0, 0))))
            has_byte += [True] * len(covers) + [False]
    return np.array(rows), np.array(has_byte)


def operator_at(model, x, y, threads):
    parts = np.cumsum([model.edges.size, model.problem.objective.positions])
    link, cover, coupling = np.split(y.astype(model.gain.dtype), parts)
    start = Solution(model.columns, x.astype(link.dtype), link, Multipliers(cover, coupling[1:], coupling[0]))
    return Operator(model, start, Workers(threads))


def sides(vector, has_byte):
    """Its columns, with the bytes last, and its rows."""
    columns = np.concatenate([vector.flow, vector.shared, vector.byte[has_byte]])
    return columns, np.concatenate([vector.link, vector.potential, vector.coupling])


def after_epoch(model, x, y, has_byte, threads):
    """The first point, the primal and dual steps, the point after 30 iterations, and the solution that it gives."""
    operator = operator_at(model, x, y, threads)
    first = sides(operator.anchor, has_byte)
    operator.set_steps(Weighting(0.2, 0.8, 0.0, 0.0, 4.0, 2.0), np.ones(len(operator.anchor.coupling)))
    operator.epoch(30)
    operator.restart(True)
    last, solution = sides(operator.anchor, has_byte), operator.solution()
    return *first, *sides(operator.step, has_byte), *last, solution.multipliers.cover, np.array(solution.saving)


@pytest.mark.parametrize(("precision", "stretch"), [(np.float32, 32), (np.float64, 1), (np.float32, 3)])
def test_an_epoch_is_halpern_pdhg_on_the_dense_matrix_on_any_number_of_threads(monkeypatch, points, precision, stretch):
    for name, value in {"graph.TILE_POSITIONS": 5, "graph.STRETCH_POSITIONS": stretch}.items():
        monkeypatch.setattr(f"mintok.lp.pdhg.{name}", value)
    for name in ("MIN_THREAD_LOAD", "MIN_TASK_LOAD"):
        monkeypatch.setattr(f"mintok.lp.pdhg.operator.{name}", 1)
    with_cuts = 0
    for seed, point in enumerate(points):
        rng, cuts = np.random.default_rng(seed), pairs.FAMILY(point, 0.01)
        model = model_of(point.problem, cuts, point.colours, Fixings(chosen=point.colours[:1]), precision)
        model.bonus[:] = rng.normal(size=len(model.bonus))
        (packing, packing_rhs), (to_nodes, has_byte) = dense_rows(model), network_rows(model, stretch)
        edges, positions = model.edges.size, model.problem.objective.positions
        covers, nodes = slice(edges, edges + positions), slice(edges, edges + len(to_nodes))
        to_rows = block_diag(np.eye(edges), to_nodes, np.eye(1 + model.cuts.size))
        matrix, rhs = to_rows @ np.hstack([packing, np.eye(len(packing))[:, covers]]), to_rows @ packing_rhs
        gain = np.concatenate([model.gain, model.bonus, np.zeros(len(model.columns.pairs) + positions)])
        lower = np.concatenate([np.zeros(edges), model.lower, np.zeros(positions)])
        upper, floor = np.full(len(gain), np.inf), np.zeros(len(matrix))
        upper[edges:-positions], floor[nodes] = 1, -np.inf
        given_x, given_y = np.maximum(rng.random(len(gain)) - 0.2, lower)[:-positions], rng.random(len(packing))

        x, y, tau, sigma, values, prices, cover, saving = outcome = after_epoch(model, given_x, given_y, has_byte, 1)
        on_three = after_epoch(model, given_x, given_y, has_byte, 3)
        assert all((one == other).all() for one, other in zip(outcome, on_three, strict=True))
        assert np.allclose(y @ to_rows, given_y, atol=1e-5)
        assert np.allclose(x, np.append(given_x, np.maximum(1 - packing[covers] @ given_x, 0)), atol=1e-5)
        assert np.linalg.norm(np.sqrt(sigma)[:, None] * matrix * np.sqrt(tau), 2) <= 1 + 1e-5
        anchor = x, y
        for k in range(30):
            new_x = np.clip(x + tau * (gain - y @ matrix), lower, upper)
            new_y = np.maximum(y + sigma * (matrix @ (2 * new_x - x) - rhs), floor)
            w = (k + 1) / (k + 2)
            x, y = w * (2 * new_x - x) + (1 - w) * anchor[0], w * (2 * new_y - y) + (1 - w) * anchor[1]
        assert np.allclose(values, new_x, atol=1e-3) and np.allclose(prices, new_y, atol=1e-3)
        assert np.allclose(cover, np.maximum(new_y[nodes] @ to_nodes, 0), atol=1e-3)
        assert saving == pytest.approx(model.gain @ values[:edges] - prices @ (matrix @ values - rhs), abs=1e-3)
        with_cuts += cuts.size > 0
    assert with_cuts >= 3


def test_the_lagrangian_is_nearer_the_optimum_than_the_objective_at_the_same_point(points):
    errors = []
    for point in points:
        model = model_of(point.problem, colours=point.colours)
        solution = FirstOrderEngine(Parameters()).solve(model, cold_start(model), Effort(40), Workers())
        errors.append(np.abs(np.array([solution.saving, model.saving(solution)]) - solved(model).solution.saving))
    by_lagrangian, by_objective = np.sum(errors, axis=0)
    assert by_lagrangian < by_objective / 3
