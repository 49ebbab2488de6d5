"""The first-order engine, beside the same method on a dense matrix."""

import numpy as np
import pytest

from lp_points import cold_start, fractional_points, model_of, solved
from mintok.cuts.parity import pairs
from mintok.lp.engine import Effort
from mintok.lp.model import Fixings, Multipliers, Solution
from mintok.lp.pdhg import operator as operator_module
from mintok.lp.pdhg.engine import FirstOrderEngine, priced_excess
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


def after_epoch(model, x, y, threads):
    """The primal and dual steps, and the point after 30 iterations."""
    link, cover, coupling = np.split(
        y.astype(model.gain.dtype), np.cumsum([model.edges.size, model.problem.objective.positions])
    )
    start = Solution(model.columns, x.astype(link.dtype), link, Multipliers(cover, coupling[1:], coupling[0]))
    operator = Operator(model, start, Workers(threads))
    with operator.pool:
        operator.set_steps(Weighting(1.0, 0.0, 0.0, 4.0, 2.0), np.ones(len(coupling)))
        operator.epoch(30)
        operator.restart(True)
    return [np.concatenate(side) for vector in (operator.step, operator.anchor) for side in (vector[:2], vector[2:])]


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_an_epoch_is_halpern_pdhg_on_the_dense_matrix_on_any_number_of_threads(monkeypatch, points, precision):
    monkeypatch.setattr(operator_module, "TILE_POSITIONS", 5)
    monkeypatch.setattr(operator_module, "MIN_THREAD_LOAD", 1)
    with_cuts = 0
    for seed, point in enumerate(points):
        rng, cuts = np.random.default_rng(seed), pairs.FAMILY(point, 0.01)
        model = model_of(point.problem, cuts, point.colours, Fixings(chosen=point.colours[:1]), precision)
        model.bonus[:] = rng.normal(size=len(model.bonus))
        (matrix, rhs), edges = dense_rows(model), model.edges.size
        gain = np.concatenate([model.gain, model.bonus, np.zeros(len(model.columns.pairs))])
        lower = np.append(np.zeros(edges), model.lower)
        upper = np.where(np.arange(len(gain)) < edges, np.inf, 1)
        x, y = anchor = np.maximum(rng.random(len(gain)), lower), rng.random(len(matrix))
        tau, sigma, values, prices = outcome = after_epoch(model, x, y, 1)
        assert all((one == other).all() for one, other in zip(outcome, after_epoch(model, x, y, 3), strict=True))
        assert np.linalg.norm(np.sqrt(sigma)[:, None] * matrix * np.sqrt(tau), 2) <= 1 + 1e-5
        for k in range(30):
            new_x = np.clip(x + tau * (gain - y @ matrix), lower, upper)
            new_y = np.maximum(y + sigma * (matrix @ (2 * new_x - x) - rhs), 0)
            w = (k + 1) / (k + 2)
            x, y = w * (2 * new_x - x) + (1 - w) * anchor[0], w * (2 * new_y - y) + (1 - w) * anchor[1]
        assert np.allclose(values, new_x, atol=1e-3) and np.allclose(prices, new_y, atol=1e-3)
        with_cuts += cuts.size > 0
    assert with_cuts >= 3


def test_the_priced_excess_is_that_of_the_dense_matrix(points):
    for seed, point in enumerate(points):
        model, rng = model_of(point.problem, pairs.FAMILY(point, 0.01), point.colours), np.random.default_rng(seed)
        matrix, rhs = dense_rows(model)
        x, y = rng.random(matrix.shape[1]), rng.random(len(matrix))
        link, cover, coupling = np.split(y, np.cumsum([model.edges.size, model.problem.objective.positions]))
        solution = Solution(model.columns, x, link, Multipliers(cover, coupling[1:], coupling[0]))
        assert priced_excess(model, solution) == pytest.approx(y @ (matrix @ x - rhs))


def test_the_lagrangian_is_nearer_the_optimum_than_the_objective_at_the_same_point(points):
    errors = []
    for point in points:
        model = model_of(point.problem, colours=point.colours)
        solution = FirstOrderEngine(Parameters()).solve(model, cold_start(model), Effort(40), Workers())
        errors.append(np.abs(np.array([solution.saving, model.saving(solution)]) - solved(model).solution.saving))
    by_lagrangian, by_objective = np.sum(errors, axis=0)
    assert by_lagrangian < by_objective / 3
