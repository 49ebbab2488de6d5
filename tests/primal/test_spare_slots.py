"""A vocabulary has the size that was asked for whenever the scope allows it, and the same proof."""

import random
from collections import Counter

import pytest

import mintok
from bases import NEW_TEXT, OLD_TEXT, like_gpt2, save_base
from brute_force import tiny_corpus
from mintok.primal.spare_slots import LONGEST_USEFUL, commonest
from mintok.problem.scope import Scope
from mintok.problem.task import Task
from mintok_check import check_bytes

SCOPES = [
    {},
    {"min_count": 6},
    {"max_token_length": 3},
    {"forbid_pattern": "^a"},
    {"forbid_pattern": "(?s).{4}", "forbid": "ab"},
    {"require": ["zz", "ab"], "min_count": 3},
]


def candidates(corpus, scope):
    """The plain twin: each candidate with its number of edges."""
    edges, counts = Counter(), Counter()
    for word, count in zip(corpus.words, corpus.counts, strict=True):
        for start in range(len(word)):
            for end in range(start + 2, min(len(word), start + (scope.max_token_length or len(word))) + 1):
                edges[word[start:end]] += 1
                counts[word[start:end]] += count
    return {token: edges[token] for token in scope.passing(edges) if counts[token] >= scope.min_count}


@pytest.mark.parametrize("arguments", SCOPES, ids=str)
@pytest.mark.parametrize("dominance", [False, True])
def test_the_walk_gives_every_candidate_commonest_first(arguments, dominance):
    for seed in range(20):
        corpus, scope = tiny_corpus(seed), Scope.of(**arguments)
        expected = candidates(corpus, scope)
        walked = scope.passing(commonest(Task(corpus, 300, scope).build_index(dominance)))
        assert walked == sorted(expected, key=lambda token: (-expected[token], len(token), token))


@pytest.mark.parametrize("arguments", SCOPES, ids=str)
@pytest.mark.parametrize("time_limit", [None, 0])
def test_every_size_within_reach_is_met_in_scope_and_counted_as_it_encodes(arguments, time_limit):
    spare = 0
    for seed in range(8):
        corpus, scope = tiny_corpus(seed), Scope.of(**arguments)
        tokens = {*candidates(corpus, scope), *scope.required}
        size = 256 + max(len(tokens) - random.Random(seed).randrange(3), len(scope.required))
        result = mintok.solve(corpus, size, time_limit=time_limit, **arguments)
        assert len(result.tokenizer) == size and result.unused_slots == 0 and set(result.vocabulary) <= tokens
        counted = zip(corpus.words, corpus.counts, strict=True)
        assert result.tokens == sum(count * len(result.tokenizer.segment(word)) for word, count in counted)
        assert (result.status == "optimal") == (result.tokens == result.lower_bound) or time_limit == 0
        spare += result.spare_slots
    assert spare


@pytest.mark.parametrize("goal", [{"fair": True}, {"weights": [1, 0]}])
def test_a_filler_that_helps_a_source_outside_the_objective_is_in_its_count(goal):
    sources = [mintok.Corpus.from_counts({"abcd": 50}), mintok.Corpus.from_counts({"wxyz": 1, "xyzw": 1})]
    result = mintok.solve(mintok.Corpus.from_sources(sources), 262, **goal)
    assert len(result.tokenizer) == 262
    assert result.sources[1]["tokens"] == sum(len(result.tokenizer.segment(word)) for word in (b"wxyz", b"xyzw")) < 8


def test_the_fillers_serve_words_that_the_text_lacks():
    corpus = mintok.Corpus.from_text(" walking talking singing running")
    result = mintok.solve(corpus, 256 + 8)
    assert (result.status, result.tokens, result.spare_slots) == ("optimal", 4, 4)
    assert result.tokenizer.segment(b"doing") == [b"d", b"o", b"ing"]


@pytest.mark.parametrize("arguments", [{}, {"max_token_length": 3, "forbid_pattern": "e"}])
def test_a_pruning_keeps_the_bases_first_tokens_even_where_the_text_lacks_them(tmp_path, arguments):
    base = mintok.Base.load(save_base(like_gpt2(), tmp_path / "base"))
    corpus = mintok.Corpus.from_text(NEW_TEXT[:7], pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    result = mintok.solve(corpus, 277, prune=base, out=tmp_path / "run", **arguments)
    assert len(result.tokenizer) == 277 and set(result.vocabulary) <= set(base.learned)
    assert result.status == "optimal" and check_bytes(result.certificate).tokens == result.tokens
    scope = Scope.of(**arguments)
    first = [token for token in scope.passing(base.parts.merge_order) if len(token) <= (scope.max_token_length or 99)]
    assert set(first[:10]) <= set(result.vocabulary) and len(result.tokenizer.encode(OLD_TEXT)) < len(OLD_TEXT)


def test_a_minimum_count_keeps_absent_tokens_out_of_a_pruning(tmp_path):
    base = mintok.Base.load(save_base(like_gpt2(), tmp_path / "base"))
    corpus = mintok.Corpus.from_text(NEW_TEXT, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    result = mintok.solve(corpus, 330, prune=base, min_count=2)
    assert result.unused_slots and all(NEW_TEXT.encode().count(token) >= 2 for token in result.vocabulary)


@pytest.mark.parametrize("size", [340, 10_000])
def test_a_ruled_line_does_not_take_the_spare_slots(size):
    result = mintok.solve(mintok.Corpus.from_text(f"{NEW_TEXT}\n{'=' * 200}"), size)
    assert result.spare_slots and sum(len(token) > LONGEST_USEFUL for token in result.vocabulary) <= 4  # BPE's
