"""What a user's constraints mean, and the one message that each contradiction gets."""

import pytest

import mintok
from mintok.problem import candidates, patterns
from mintok.problem.scope import Scope

CORPUS = mintok.Corpus.from_text("the theatre<s>the other théâtre", special_tokens=["<s>"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"require": ["ab", "cd", "x"], "forbid": [b"ab", "cd"]}, "both `require` and `forbid` have 'ab' and 1 more"),
        ({"require": ["ab", "cd", "ef"]}, "3 learned tokens are required.*room for 2: it must be at least 260"),
        ({"require": "a1", "forbid_pattern": ["z", r"\d"]}, r"`require` has 'a1', but `forbid_pattern` '\\\\d'"),
        ({"require": b"a\xc3", "whole_characters": True}, r"'a\\xc3', but `whole_characters`"),
        ({"require": "ab", "prune": mintok.Tokenizer([b"cd"])}, "'ab', but the tokenizer of `prune`"),
        ({"forbid": "cd", "extend": mintok.Tokenizer([b"cd"])}, "'cd', but `extend` keeps"),
        ({"forbid": "\n"}, r"'\\n', but every vocabulary holds the 256 single bytes"),
        ({"forbid": "<s>"}, "'<s>', but a special token"),
        ({"require": ""}, "a token of `require` has 0 bytes"),
        ({"forbid": "a" * 65_536}, "has 65,536 bytes, not 1 to 65,535"),
        ({"require": [7]}, "must be a string or bytes, not 7"),
        ({"require": "a\ud800"}, "half of a surrogate pair"),
        ({"forbid_pattern": "(a"}, "not a valid regular expression"),
        ({"forbid_pattern": ""}, "would forbid every token"),
        ({"forbid_pattern": b"a"}, "as strings"),
        ({"whole_characters": "no"}, "True or False"),
    ],
)
def test_a_contradiction_is_refused_before_any_work(monkeypatch, arguments, message):
    monkeypatch.delattr("mintok.problem.task.Task.build_index")
    with pytest.raises(mintok.InputError, match=message):
        mintok.solve(CORPUS, 259, **arguments)


def test_a_single_byte_or_a_special_token_is_held_already_and_takes_no_slot():
    assert mintok.solve(CORPUS, 258, require=["t", "<s>"]).certificate == mintok.solve(CORPUS, 258).certificate


def test_a_scope_has_a_key_only_for_what_it_uses_and_reads_back():
    assert Scope.of(require=[], forbid=[]).as_json() == {"max_token_length": None, "min_count": 1}
    scope = Scope.of(
        max_token_length=4,
        min_count=2,
        require="é",
        forbid=b"xy",
        forbid_pattern="z",
        whole_characters=True,
        prune=["é", "a"],
    )
    assert Scope.from_json(scope.as_json()) == scope and scope.as_json()["allowed_hex"] == ["c3a9"]
    assert Scope.from_json(Scope.of(prune=[]).as_json()).allowed == frozenset()


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [("é", [b"a\xc3\xa9"]), (r"^..$", [b"a\xc3\xa9", b"a\xc3", b"\xa9b"]), (r"\p{Cs}", [b"a\xc3", b"\xa9b"])],
)
def test_a_pattern_sees_whole_characters_and_a_surrogate_for_each_other_byte(pattern, matched):
    tokens = [b"a\xc3\xa9", b"a\xc3", b"\xa9b", b"abc"]
    assert Scope.of(forbid_pattern=pattern).passing(tokens) == [token for token in tokens if token not in matched]


def test_a_pattern_that_backtracks_is_given_up(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.02)
    with pytest.raises(mintok.InputError, match="backtracks too much"):
        mintok.solve(mintok.Corpus.from_text("a" * 60 + "b"), 258, forbid_pattern=r"^(a|aa)+\1$")


def test_the_patterns_time_and_the_number_of_substrings_are_limited(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_LISTED_COLOURS", 5)
    with pytest.raises(mintok.InputError, match=r"the limit is 5\. Give a small `max_token_length`"):
        mintok.solve(CORPUS, 259, forbid="th")
    monkeypatch.setattr(candidates, "PATTERN_SECONDS", -1)
    with pytest.raises(mintok.InputError, match="Give a simpler pattern"):
        mintok.solve(CORPUS, 259, forbid_pattern="x")
