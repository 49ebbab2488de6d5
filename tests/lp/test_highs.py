"""The HiGHS engine: its LPs against the textbook's, its warm start, its failures and its stopping."""

import itertools
import threading

import numpy as np
import pytest

import mintok
from brute_force import assert_valid, optimum, problem_of, tiny_case, tiny_corpus
from languages import LANGUAGES, RUSSIAN
from lp_points import TRIANGLE, all_colours, cold_start, model_of, point_at, solved, triangle_point
from mintok.arrays import owners
from mintok.cuts import same_colour
from mintok.cuts.published import cycle
from mintok.lp.bound import prove
from mintok.lp.engine import Effort
from mintok.lp.flow import flow_program
from mintok.lp.highs import engine as highs
from mintok.lp.highs import library as highs_library
from mintok.lp.highs.dual_descent import descend
from mintok.lp.highs.engine import HighsEngine
from mintok.lp.highs.library import Outcome, solve_program
from mintok.lp.matrix import write_out
from mintok.lp.model import Fixings, Multipliers
from mintok.lp.rows import Cut, Cuts
from mintok.parallel import Workers
from mintok.problem.task import Task


@pytest.fixture(params=["simplex", "hipo"])
def method(request, monkeypatch):
    """Under "hipo", every model counts as large."""
    if request.param == "hipo":
        monkeypatch.setattr(highs, "SIMPLEX_MAX_ROWS", 0)
    return request.param


@pytest.fixture
def calls(monkeypatch):
    """The solver, basis and outcome of each LP that the engine hands over."""
    made = []

    def recording(program, settings, basis, stop):
        made.append((settings["solver"], basis, solve_program(program, settings, basis, stop)))
        return made[-1][-1]

    monkeypatch.setattr(highs, "solve_program", recording)
    return made


def small_problem(seed):
    return problem_of(tiny_corpus(seed, words=(8, 14), lengths=(3, 8)), 259 + seed % 4)


def textbook_lp_value(problem):
    text, spans = problem.objective.text.tobytes(), itertools.pairwise(problem.objective.word_start)
    counts = dict(zip((text[start:end] for start, end in spans), problem.objective.counts.tolist(), strict=True))
    program, _, _ = flow_program(Task(mintok.Corpus.from_counts(counts), 256 + problem.slots))
    return solve_program(program, {}).objective


def bound_of(model, multipliers):
    return prove(model.problem, model.cuts, multipliers, model.fixings, model.colours, Workers()).value


def test_value_and_bound_are_those_of_the_textbook_lp(method, calls):
    for seed in range(25):
        model = model_of(small_problem(seed))
        solution, value = solved(model).solution, textbook_lp_value(model.problem)
        assert solution.settled
        assert model.problem.objective.total_bytes - solution.saving == pytest.approx(value, abs=0.01)
        assert bound_of(model, solution.multipliers) == pytest.approx(value, abs=0.01)
    assert {solver for solver, _, _ in calls} == {method}


def test_the_cover_rows_are_the_maximal_sets_of_overlapping_edges():
    for seed in range(25):
        problem = small_problem(seed)
        model = model_of(problem, colours=all_colours(problem)[seed % 3 :: 3])
        program, layout = write_out(model)
        column, row = owners(program.matrix.indptr), program.matrix.indices
        written = [frozenset(column[row == index]) for index in range(len(layout.linked), layout.budget_row)]
        start, end = model.edges.start, model.edges.end
        over = {frozenset(np.flatnonzero((start <= at) & (at < end))) for at in range(problem.objective.positions)}
        maximal = {edges for edges in over if len(edges) > 1 and not any(edges < other for other in over)}
        assert (set(written), len(written)) == (maximal, len(maximal))


@pytest.mark.slow
def test_one_engine_follows_colours_cuts_and_fixings_that_come_and_go(calls):
    random = np.random.default_rng(0)
    for seed in range(8):
        problem, engine = small_problem(seed), HighsEngine()
        cuts = cycle.FAMILY(solved(model_of(problem), engine), 0.01)
        for _ in range(5):
            colours = all_colours(problem)[random.random(problem.index.priced_colours) < 0.7]
            some_cuts = cuts.take(np.flatnonzero(random.random(cuts.size) < 0.5))
            model = model_of(problem, some_cuts, colours, Fixings(chosen=random.choice(colours, 1)))
            warm = solved(model, engine).solution.saving
            assert calls[-1][1] is not None
            assert warm == pytest.approx(solved(model).solution.saving)
    assert all(outcome.optimal for _, _, outcome in calls)


def test_a_large_lp_is_solved_again_only_if_its_solution_no_longer_holds(calls, monkeypatch):
    monkeypatch.setattr(highs, "SIMPLEX_MAX_ROWS", 0)
    point = triangle_point()
    assert HighsEngine().solve(point.model, point.solution, Effort(0), Workers()).settled
    assert len(calls) == 1
    start = point.solution._replace(multipliers=point.solution.multipliers._replace(cuts=np.zeros(1)))
    model = model_of(point.problem, cycle.FAMILY(point, 0.01))
    assert HighsEngine().solve(model, start, Effort(0), Workers()).saving == pytest.approx(14, abs=1e-4)


def test_a_colour_that_was_wrongly_held_at_one_is_set_free(monkeypatch):
    monkeypatch.setattr(highs, "SIMPLEX_MAX_ROWS", 0)
    model, engine = model_of(problem_of(mintok.Corpus.from_counts({"ab": 9, "cd": 8, "ef": 3}), 258)), HighsEngine()
    start = point_at(model.problem, {b"ef": 1.0}).solution
    first = engine.solve(model, start, Effort(0), Workers())
    assert (first.saving, first.settled) == (pytest.approx(12, abs=1e-4), False)
    again = engine.solve(model, start, Effort(0), Workers())
    assert (again.saving, again.settled) == (pytest.approx(17, abs=1e-4), True)


def test_an_optimal_basis_leaves_no_iteration_to_do():
    program, _ = write_out(model_of(small_problem(1)))
    no_work = {**highs.SIMPLEX, "presolve": "off", "simplex_iteration_limit": 1}
    assert not solve_program(program, no_work).optimal
    assert solve_program(program, no_work, solve_program(program, highs.SIMPLEX).basis).optimal


def test_a_variable_may_stand_twice_in_a_row(method):
    point = triangle_point()
    once = Cuts.of([Cut({point.token_variable(b"ab"): 1, point.token_variable(b"xy"): 1}, 0)])
    twice = once._replace(
        start=np.array([0, 4]), variable=np.tile(once.variable, 2), coefficient=np.array([1, 1, 1, -1])
    )
    t = solved(model_of(point.problem, twice)).tokens()
    assert (t[b"ab"], t[b"xy"]) == pytest.approx((0, 1), abs=1e-4)


def test_a_slack_cut_has_no_multiplier_at_all(method):
    point = triangle_point()
    slack = Cuts.of([Cut({point.token_variable(token): 1 for token in (b"ab", b"bc", b"ca")}, 2)])
    prices = solved(model_of(point.problem, Cuts.join([slack, cycle.FAMILY(point, 0.01)]))).solution.multipliers.cuts
    assert prices[0] == 0 < prices[1]


def test_a_model_with_no_colours_is_solved():
    assert solved(model_of(problem_of(TRIANGLE, 258), colours=np.empty(0, np.int64))).solution.saving == 0


def test_dual_descent_never_weakens_a_bound_and_never_passes_the_lp():
    random, gained = np.random.default_rng(0), 0
    for seed in range(25):
        model = model_of(small_problem(seed))
        objective = model.problem.objective
        cover = objective.counts[objective.word_of] * random.random(objective.positions)
        start = cold_start(model)._replace(multipliers=Multipliers(cover, np.empty(0), 20 * random.random()))
        before, after = (descend(model, start, lambda stopping=stopping: stopping) for stopping in (True, False))
        assert after.saving <= before.saving
        assert objective.total_bytes - after.saving <= textbook_lp_value(model.problem) + 1e-6
        assert bound_of(model, after.multipliers) >= objective.total_bytes - after.saving - 0.01
        gained += after.saving < before.saving - 1
    assert gained > 20


def solved_without_some_colours(seed, lacking):
    """The solution on the colours that the whole LP uses, less the first `lacking`, and how far its bound trails."""
    problem = small_problem(seed)
    point, colours = solved(model_of(problem)), all_colours(problem)
    needed = point.colours[point.choice > 1e-6][lacking:]
    model = model_of(problem, colours=needed if lacking else np.union1d(needed, colours[: len(colours) // 2]))
    solution = solved(model).solution
    return solution, textbook_lp_value(problem) - bound_of(model, solution.multipliers)


@pytest.mark.slow
def test_descent_prices_out_the_colours_that_the_lp_never_saw_and_does_not_need(monkeypatch):
    def closed():
        outcomes = [solved_without_some_colours(seed, 0) for seed in range(0, 25, 2)]
        assert all(solution.settled == (trailing < 0.02) for solution, trailing in outcomes)
        return sum(solution.settled for solution, _ in outcomes)

    with_descent = closed()
    monkeypatch.setattr("mintok.lp.highs.dual_descent.MAX_CHECKS", 0)
    assert closed() < with_descent and with_descent >= 10  # of 13


def test_a_solution_that_lacks_a_needed_colour_is_never_settled():
    for seed in range(1, 25, 2):
        solution, trailing = solved_without_some_colours(seed, 1)
        assert trailing > 1 and not solution.settled


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1, 10**10 + 1])
def test_a_search_finds_the_brute_force_optimum(method, factor):
    for seed in range(15):
        corpus, size = tiny_case(seed)
        counts = {word: count * factor ** (count % 2) for word, count in zip(corpus.words, corpus.counts, strict=True)}
        corpus = mintok.Corpus.from_counts(counts)
        result = mintok.solve(corpus, size, lp="highs")
        assert (result.status, result.tokens) == ("optimal", optimum(corpus, size))


def test_a_failed_method_gives_way_to_the_next(method, monkeypatch):
    def failing(program, settings, basis, stop):
        outcome = solve_program(program, settings, basis, stop)
        return (
            outcome._replace(status="Unknown", values=0 * outcome.values) if settings["solver"] == method else outcome
        )

    monkeypatch.setattr(highs, "solve_program", failing)
    assert triangle_point().solution.saving == pytest.approx(15)


def test_an_lp_that_no_method_solves_is_an_error(method, monkeypatch):
    monkeypatch.setattr(highs, "solve_program", lambda *_: Outcome("Unknown"))
    with pytest.raises(mintok.SolverError, match="could not solve"):
        triangle_point()


def test_an_infeasible_lp_and_a_refused_option_are_errors(method):
    model = model_of(problem_of(TRIANGLE, 258), Cuts.of([Cut({2: 1}, -1)]))
    with pytest.raises(mintok.SolverError, match="infeasible"):
        solved(model)
    with pytest.raises(mintok.SolverError, match="could not set solver"):
        solve_program(write_out(model)[0], {"solver": "no such solver"})


def test_a_stop_returns_the_start_unsettled(method):
    model = model_of(small_problem(0))
    start = cold_start(model)
    solution = HighsEngine().solve(model, start, Effort(0), Workers(1, lambda: True))
    assert not solution.settled
    assert solution.multipliers is start.multipliers
    assert np.array_equal(solution.values, start.values)


@pytest.mark.parametrize("settings", [highs.SIMPLEX, highs.HIPO, highs.IPX])
def test_a_stop_ends_the_run_inside_highs(settings, monkeypatch):
    program, _ = write_out(model_of(problem_of(tiny_corpus(0, words=(400, 400), lengths=(8, 12)), 300)))
    loaded, load = [], highs_library._load
    monkeypatch.setattr(highs_library, "_load", lambda *arguments: loaded.append(load(*arguments)) or loaded[0])
    monkeypatch.setattr(highs_library, "POLL_SECONDS", 0.001)
    polls = itertools.count()
    assert not solve_program(program, settings, None, lambda: next(polls) > 0).optimal
    for thread in threading.enumerate():
        if thread.name == "HiGHS":
            thread.join()
    assert loaded[0].getModelStatus().name == "kInterrupt"


def test_a_violated_run_gets_the_rows_of_all_its_lengths_at_once():
    problem = problem_of(mintok.Corpus.from_counts({"aaaaaa": 1, "bbbb": 1}), 257)
    cuts = same_colour.FAMILY(point_at(problem, {b"aa": 0.5}), 0.01)
    assert_valid(problem, cuts)
    assert set(map(problem.index.token, cuts.witnesses.numbers[1::2])) == {b"a" * length for length in range(2, 6)}


def test_pricing_finds_a_missing_colour_that_dual_descent_hides():
    words = "abacca baabbbab babb bb bba bbb bbbaaaaac bbbbb bbccbb cbccb cccbcb cccca"
    corpus = mintok.Corpus.from_counts(
        dict(zip(words.split(), (1, 15, 16, 30, 3, 7, 24, 17, 10, 22, 13, 7), strict=True))
    )
    highs, first_order = (
        mintok.solve(corpus, 258, lp=lp, cuts="none", branch=False) for lp in ("highs", "first-order")
    )
    assert highs.lower_bound == first_order.lower_bound


@pytest.mark.parametrize("language", LANGUAGES)
def test_pricing_ends_at_the_root_when_the_first_working_set_is_far_off(language):
    corpus = mintok.Corpus.from_text(LANGUAGES[language] + RUSSIAN)
    result = mintok.solve(corpus, 270, lp="highs", start=[b"th", b"er"], time_limit=30)
    assert result.status == "optimal"
    assert len(result.rounds) < 20
