"""What `solve` finds under an encoder that merges, against brute force and plain twins."""

import itertools
import random

import pytest

import mintok
import plain_bpe
from brute_force import constrained_case, optimum, passes, substrings, tiny_case, tiny_corpus
from mintok.baselines.bpe import train_bpe
from mintok.baselines.pruning import parts_of, with_parts
from mintok.tokenizer.encoders import MERGING
from mintok_check import check_bytes, reference

each_encoder = pytest.mark.parametrize("encoder", MERGING)


def assert_counted(result, corpus):
    tokenizer, verdict = result.tokenizer, check_bytes(result.certificate)
    assert result.tokens == plain_bpe.count(corpus, result.vocabulary, result.encoder == "bpe", tokenizer.unmerged)
    assert reference.check(result.certificate) == verdict[:2] == (result.tokens, result.lower_bound)
    assert (result.status == "optimal") == (result.tokens == result.lower_bound)


def assert_each_token_follows_its_parts(result):
    rank = {token: place for place, token in enumerate(result.vocabulary)}
    assert all(max(rank.get(a, -1), rank.get(b, -1)) < rank[a + b] for a, b in result.tokenizer.encoder.merges)


def trained(corpus, size, encoder):
    ranked = train_bpe(corpus.words, corpus.counts, size).vocabulary
    return mintok.Tokenizer(ranked, encoder=encoder)


@each_encoder
def test_on_tiny_texts_it_finds_the_best_of_all_lists(encoder):
    beats_greedy = 0
    for seed in range(25):
        corpus, size = tiny_case(seed)
        result, candidates = mintok.solve(corpus, size, encoder=encoder), sorted(substrings(corpus))
        assert_counted(result, corpus)
        lists = itertools.permutations(candidates, min(size - 256, len(candidates)))
        if len(candidates) ** (size - 256) < 8000:
            assert result.tokens == min(plain_bpe.count(corpus, ranked, encoder == "bpe") for ranked in lists)
        assert result.fewest["lower_bound"] <= optimum(corpus, size) <= result.tokens <= result.bpe_tokens
        beats_greedy += result.tokens < result.bpe_tokens
    assert beats_greedy >= 2


def test_a_look_up_needs_no_steps():
    corpus = mintok.Corpus.from_counts({"abcdefgh": 10, "xy": 11})
    assert mintok.solve(corpus, 257, encoder="bpe").vocabulary == (b"abcdefgh",)
    assert mintok.solve(corpus, 257, encoder="plain-bpe").vocabulary == (b"xy",)


@each_encoder
@pytest.mark.parametrize("seed", range(20))
def test_a_list_meets_its_constraints(encoder, seed):
    kinds = random.Random(seed).sample(
        ["require", "forbid", "forbid_pattern", "whole_characters", "max_token_length", "min_count"], 2
    )
    corpus, size, scope = constrained_case(seed, kinds)
    result = mintok.solve(corpus, size + 1, encoder=encoder, **scope)
    assert_counted(result, corpus)
    assert_each_token_follows_its_parts(result)
    required = set(scope.get("require", ()))
    assert required <= set(result.vocabulary) <= {*required, *substrings(corpus, **scope)}
    assert result.tokens <= result.bpe_tokens or {"max_token_length", "min_count"} & scope.keys()


@each_encoder
def test_a_filter_leaves_the_steps_within_one_word(encoder):
    corpus = mintok.Corpus.from_counts({"abcd1": 9, "bcx": 10, "xcd": 3, "12": 50})
    result = mintok.solve(corpus, 260, encoder=encoder, forbid_pattern=r"\d")
    allowed = [token for token in substrings(corpus) if passes(token, forbid_pattern=[r"\d"])]
    lists = itertools.permutations(allowed, 4)
    assert result.tokens == min(plain_bpe.count(corpus, ranked, encoder == "bpe") for ranked in lists)


@each_encoder
@pytest.mark.parametrize("size", [262, 280, 300, 2000])
def test_spare_slots_are_filled_with_tokens_that_the_encoder_writes(encoder, size):
    corpus = mintok.Corpus.from_text("the theatre, then the other theatre; they gather there")
    result = mintok.solve(corpus, size, encoder=encoder)
    assert len(result.vocabulary) == min(size - 256, len(substrings(corpus)))
    assert all(result.tokenizer.segment(token) == [token] for token in result.vocabulary)
    assert_counted(result, corpus)
    assert_each_token_follows_its_parts(result)


def test_a_required_token_that_no_merge_reaches_is_named():
    corpus = tiny_corpus(1)
    with pytest.warns(mintok.RunWarning, match="no merge reaches 1 of the required tokens, such as 'xyz'"):
        mintok.solve(corpus, 260, encoder="plain-bpe", require="xyz")
    for options in ({"encoder": "bpe", "require": "xyz"}, {"encoder": "plain-bpe", "require": ["xyz", "yz"]}):
        result = mintok.solve(corpus, 260, **options)
        assert result.tokenizer.segment(b"xyz") == [b"xyz"] and not result.warnings


@each_encoder
def test_weights_choose_whose_words_get_the_slots(encoder):
    sources = [mintok.Corpus.from_counts({"ab": 10}), mintok.Corpus.from_counts({"cd": 4, "e": 1})]
    result = mintok.solve(mintok.Corpus.from_sources(sources), 257, encoder=encoder, weights=[1, 3])
    assert result.vocabulary == (b"cd",) and [source["tokens"] for source in result.sources] == [20, 5]
    assert reference.check(result.certificate) == (35, 35)


@each_encoder
@pytest.mark.parametrize("seed", range(6))
def test_an_extension_appends_and_only_joins_old_tokens(encoder, seed):
    corpus = tiny_corpus(seed, words=(15, 30), lengths=(2, 12))
    base = trained(tiny_corpus(seed + 50, words=(15, 30), lengths=(2, 12)), 6, encoder)
    result = mintok.solve(corpus, extend=base, add=5)
    assert result.encoder == encoder and result.vocabulary[:6] == base.vocabulary and len(result.tokenizer) == 267
    assert result.tokens <= result.bpe_tokens < result.base["tokens"]
    assert_counted(result, corpus)
    for text in map(bytes, itertools.product(b"abc", repeat=5)):
        ids, old = result.tokenizer.encode(text), base.encode(text)
        assert ids == old or max(ids) >= len(base)
        ends, old_ends = ({*itertools.accumulate(map(len, each.segment(text)))} for each in (result.tokenizer, base))
        assert ends <= old_ends


@each_encoder
@pytest.mark.parametrize("seed", range(6))
def test_a_pruning_is_the_best_part_of_the_list_that_holds_its_parts(encoder, seed):
    corpus = tiny_corpus(seed, words=(15, 30), lengths=(2, 12))
    base = trained(mintok.Corpus.from_counts(dict.fromkeys(corpus.words[::2], 1)), 12, encoder)
    parts, result = parts_of(base.encoder), mintok.solve(corpus, 261, prune=base)
    closed = [kept for kept in itertools.combinations(base.vocabulary, 5) if with_parts(kept, parts) == set(kept)]
    assert result.vocabulary in closed and set(result.tokenizer.encoder.merges) <= set(base.encoder.merges)
    assert result.tokens == min(plain_bpe.count(corpus, kept, encoder == "bpe") for kept in closed)
    assert_counted(result, corpus)


def test_a_pruning_keeps_the_parts_of_a_required_token_and_fills_up_with_the_first_merges():
    base = mintok.Tokenizer([b"pq", b"rs", b"xy", b"ab", b"xyz", b"abc"], encoder="plain-bpe")
    corpus = mintok.Corpus.from_counts({"abc": 5})
    assert mintok.solve(corpus, 261, prune=base, require="xyz").vocabulary == (b"pq", b"xy", b"ab", b"xyz", b"abc")
    assert mintok.solve(corpus, 261, prune=base, forbid="ab").vocabulary == (b"pq", b"rs", b"xy", b"xyz")
    with pytest.raises(mintok.InputError, match=r"2 learned tokens are required.* the parts of each token"):
        mintok.solve(corpus, 257, prune=base, require="xyz")
    with pytest.raises(mintok.InputError, match="`forbid` has 'xy', from which"):
        mintok.solve(corpus, 261, prune=base, require="xyz", forbid="xy")


@pytest.mark.slow
@each_encoder
def test_long_runs_and_unsplit_text(encoder):
    letters = "".join(random.Random(0).choices(["the ", "then ", "other ", "a "], k=500))
    text = f"{letters}{'=' * 1500} {letters[::-1]}"
    for splitting, limit in (("nanochat", None), ("none", 16)):
        corpus = mintok.Corpus.from_text(text, pretokenizer=splitting)
        result = mintok.solve(
            corpus, 290, encoder=encoder, max_token_length=limit, cuts="none", parameters={"annealing.effort": 0.1}
        )
        assert result.checked and result.tokens == len(result.tokenizer.encode(text))
        assert limit or result.tokens <= result.bpe_tokens


@pytest.mark.slow
def test_on_a_book_both_encoders_gain_on_greedy_bpe():
    book, brief = mintok.Corpus.from_files("pride-and-prejudice"), {"parameters": {"annealing.effort": 0.03}}
    plain, looking_up = (mintok.solve(book, 512, encoder=name, cuts="none", **brief) for name in ("plain-bpe", "bpe"))
    assert plain.fewest["lower_bound"] < 296_062 < looking_up.lower_bound < looking_up.tokens < 0.97 * plain.bpe_tokens
    assert looking_up.tokens < plain.lower_bound < plain.tokens < 0.995 * plain.bpe_tokens
