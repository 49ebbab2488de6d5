"""The index of substrings, its dominance rule and its limits, beside plain enumeration."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import mintok
from brute_force import constrained_case, count, optimum, problem_of, required_by, substrings, tiny_corpus
from lp_points import all_colours
from mintok.parallel import Workers
from mintok.problem import limits
from mintok.problem.matches import colour_among, edges_of, match
from mintok.problem.paths import segment
from mintok.problem.scope import Scope

SCOPES = [{}, {"max_token_length": 3}, {"min_count": 8}, {"max_token_length": 4, "min_count": 4}]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    for module in ("objective", "suffixes", "candidates"):
        monkeypatch.setattr(f"mintok.problem.{module}.PART_POSITIONS", 5)


def dominated(corpus, scope):
    candidates = substrings(corpus, **scope)
    holders = {token: [word for word in corpus.words if token in word] for token in candidates}
    return {token for token, (word, *more) in holders.items() if not more and word != token and word in candidates}


def test_under_constraints_the_priced_colours_are_the_required_and_the_undominated_candidates(monkeypatch):
    monkeypatch.setattr("mintok.problem.candidates.COLOURS_AT_ONCE", 3)
    left_out = 0
    for seed in range(400):
        corpus, size, scope = constrained_case(seed)
        problem, held, required = (
            problem_of(corpus, size, seed % 4 > 0, **scope),
            substrings(corpus, **scope),
            required_by(scope),
        )
        index, colours = problem.index, np.sort(all_colours(problem))
        priced = sorted(set(held) - (dominated(corpus, scope) - required if index.has_dominance else set()))
        assert index.tokens(colours) == priced and index.priced_colours == len(priced)
        assert index.tokens(index.required) == sorted(required.intersection(held))
        assert problem.free_slots == size - 256 - len(required)
        assert index.tokens(index.colours_of([*substrings(corpus), b"zz"])) == sorted(held)
        every = index.find_tokens(substrings(corpus))
        assert (every[index.is_priced(every)] == colours).all()
        paying = edges_of(index, np.union1d(colours[index.gains(colours) > 12], index.required))
        longest = np.zeros(problem.objective.positions, int)
        np.maximum.at(longest, paying.start, paying.end - paying.start)
        assert (index.longest_paying(12, Workers()) >= longest).all()
        left_out += len(held) - len(priced)
    assert left_out > 300


@pytest.mark.parametrize("dominance", [False, True])
@pytest.mark.parametrize("scope", SCOPES)
def test_the_index_finds_each_substring_at_each_place(scope, dominance):
    for seed in range(40):
        corpus = tiny_corpus(seed, lengths=(1, 8))
        problem, candidates = problem_of(corpus, 260, dominance, **scope), substrings(corpus, **scope)
        index, colours = problem.index, np.sort(all_colours(problem))
        priced = sorted(set(candidates) - (dominated(corpus, scope) if dominance else set()))
        assert index.tokens(colours) == priced and index.priced_colours == len(priced)
        assert index.gains(colours).tolist() == [candidates[token] * (len(token) - 1) for token in priced]
        every = index.colours_of([*substrings(corpus), b"zz", b"", b"\0\0"])
        assert index.tokens(every) == sorted(candidates) and (every[index.is_priced(every)] == colours).all()

        edges = edges_of(index, colours)
        places = [
            (word, start, len(token))
            for token in priced
            for word, text in enumerate(corpus.words)
            for start in range(len(text))
            if text.startswith(token, start)
        ]
        assert list(map(index.place, edges.ids().tolist())) == sorted(places)
        assert (index.colours_at(edges.ids()) == colours[edges.colour]).all()
        among = colour_among(match(index, colours[::2].copy(), Workers()), edges.start, edges.end - edges.start)
        assert (among == np.where(edges.colour % 2, -1, edges.colour // 2)).all()


def test_the_longest_paying_length_covers_every_colour_above_the_price():
    for seed in range(30):
        problem = problem_of(tiny_corpus(seed, lengths=(2, 8)), 260)
        colours = np.sort(all_colours(problem))
        edges = edges_of(problem.index, colours[problem.index.gains(colours) > 12])
        expected = np.zeros(problem.objective.positions, int)
        np.maximum.at(expected, edges.start, edges.end - edges.start)
        assert (problem.index.longest_paying(12, Workers()) == expected).all()


@pytest.mark.parametrize("scope", SCOPES)
def test_leaving_dominated_colours_out_keeps_the_optimum(scope):
    left_out = 0
    for seed in range(60):
        corpus, size = tiny_corpus(seed), 256 + random.Random(seed).randint(1, 3)
        problem = problem_of(corpus, size, dominance=True, **scope)
        banned = set(substrings(corpus, **scope)) - set(problem.index.tokens(all_colours(problem)))
        assert optimum(corpus, size, banned=banned, **scope) == optimum(corpus, size, **scope)
        left_out += len(banned)
    assert left_out > 10


def test_segmentation_gives_the_fewest_tokens():
    for seed in range(60):
        corpus = tiny_corpus(seed, lengths=(2, 12))
        problem = problem_of(corpus, 260)
        colours = np.sort(all_colours(problem))
        colours = colours[np.random.default_rng(seed).random(len(colours)) < 0.3]
        found = segment(problem.index, colours, Workers(2))
        assert found.tokens == count(corpus, set(problem.index.tokens(colours)))
        assert found.tokens == count(corpus, set(problem.index.tokens(colours[found.is_used])))
        assert corpus.total_bytes - found.uses(problem.objective) @ (found.length - 1) == found.tokens
        assert all(one <= other for one, other in zip(found.edges().end, found.edges().start[1:], strict=False))


def test_every_byte_value_sorts():
    words = [bytes(word) for word in itertools.product([0, 1, 254, 255], repeat=3)]
    corpus = mintok.Corpus.from_counts(dict.fromkeys([*words, b"\xff", b"\0", b"\xff\xff"], 1))
    problem = problem_of(corpus, 260)
    assert problem.index.tokens(np.sort(all_colours(problem))) == sorted(substrings(corpus))


def test_what_cannot_fit_is_refused_before_anything_is_built(monkeypatch):
    monkeypatch.delattr("mintok.problem.task.Task.build_index")
    corpus = mintok.Corpus.from_text("the theatre")
    monkeypatch.setattr(limits, "machine_memory", lambda: 10**8)
    with pytest.raises(mintok.InputError, match=r"need about 0\.\d GB of memory, and this machine has 0\.1 GB"):
        mintok.solve(corpus, 260)
    monkeypatch.setattr(limits, "MAX_POSITIONS", 10)
    with pytest.raises(mintok.InputError, match="11 bytes in all, and the limit is 10"):
        mintok.solve(corpus, 260)


def test_highs_and_a_model_file_have_a_lower_limit(monkeypatch, command):
    monkeypatch.setattr(limits, "MAX_MATRIX_EDGES", 10)
    Path("text").write_text("the theatre")
    assert "the limit for HiGHS is 10" in command("solve text --vocab-size 260 --lp highs").refusal
    assert "a whole model is 10" in command("export-model text --vocab-size 260 --out model.lp").refusal
    assert command("solve text --vocab-size 260 --json").json["status"] == "optimal"


def test_a_machine_of_16_gb_admits_sixty_million_positions():
    assert limits.Size(60_000_000, 500_000_000, 300).memory < 12e9
    assert limits.Size.of(mintok.Corpus.from_counts({"abcd": 1, "xy": 5}), Scope(3)) == (6, 6, 3)
