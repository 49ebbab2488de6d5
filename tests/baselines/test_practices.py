"""The BPE practices stay within their scope, and count what their encoders write."""

import json
from collections import Counter

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from bases import NEW_TEXT, OLD_TEXT, like_gpt2, like_smollm, save_base
from mintok import Corpus
from mintok.baselines.bpe import train_bpe
from mintok.baselines.practices import practices
from mintok.formats.base import Base
from mintok.problem.scope import Scope
from mintok.text.alphabet import spell

CORPUS = Corpus.from_text(f"{OLD_TEXT} {NEW_TEXT} 你好你好你", pretokenizer="gpt2")


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    return Base.load(save_base(like_smollm(), tmp_path_factory.mktemp("practices") / "base"))


@given(mode=st.sampled_from([None, "extend", "prune"]), spare=st.sampled_from([30, 0, 2, 1000]), data=st.data())
def test_each_practice_is_in_scope_and_counts_its_own_splits(loaded, mode, spare, data):
    base = Base.choose(*(loaded if mode == each else None for each in ("extend", "prune")))
    scope = Scope.of(
        require=data.draw(st.sampled_from([None, " truth", ["in", " of"] if mode == "prune" else ["rut", "absent"]])),
        forbid=data.draw(st.sampled_from([None, "ми" if mode == "extend" else "th"])),
        forbid_pattern=data.draw(st.sampled_from([None, "aid|^ m"])),
        whole_characters=data.draw(st.booleans()),
        **({mode: base.learned} if base else {}),
    )
    slots = len(scope.required) + spare
    for _, encoder, tokens, _ in practices(CORPUS.words, CORPUS.counts, slots, scope, base):
        held, splits = set(encoder.vocabulary), list(map(encoder.segment, CORPUS.words))
        assert scope.required <= held and len(held) == len(encoder.vocabulary) <= slots
        assert all(map(scope.permits, held))
        assert tuple(map(b"".join, splits)) == CORPUS.words
        assert {token for split in splits for token in split if len(token) > 1} <= held
        assert tokens == sum(len(split) * n for split, n in zip(splits, CORPUS.counts, strict=True))


def test_a_constraint_that_never_binds_leaves_plain_bpe():
    plain = train_bpe(CORPUS.words, CORPUS.counts, 40)
    for scope in (Scope(), Scope.of(forbid="absent")):
        (practice,) = practices(CORPUS.words, CORPUS.counts, 40, scope)
        assert (practice.merges, practice.encoder.vocabulary, practice.tokens) == (*plain[:2], plain.tokens)


@pytest.mark.parametrize(
    ("scope", "split"),
    [(Scope.of(whole_characters=True), ["你好", "你好"]), (Scope.of(require="好你"), ["好你", "好"])],
)
def test_whole_characters_and_required_tokens_are_there_from_the_start(scope, split):
    word = "".join(split).encode()
    assert practices([word], [1], 3, scope)[0].encoder.segment(word) == [token.encode() for token in split]


def test_continued_merges_are_what_the_library_does_with_them_appended(tmp_path):
    old = like_gpt2()
    base = Base.choose(save_base(old, tmp_path / "base"), None)
    words, counts = [b" truths", b" mans", b"zzz"], [3, 2, 4]
    (practice,) = practices(words, counts, len(base.learned) + 2, Scope.of(extend=base.learned), base)
    model = json.loads(old.to_str())["model"]
    vocabulary = model["vocab"] | {"zz": 400, "zzz": 401}
    theirs = tokenizers.models.BPE(vocabulary, [*map(tuple, model["merges"]), ("z", "z"), ("zz", "z")])
    for word in words:
        assert list(map(spell, practice.encoder.segment(word))) == [
            token.value for token in theirs.tokenize(spell(word))
        ]


def test_pruning_keeps_the_first_merges_or_the_most_used_tokens(tmp_path):
    old = like_gpt2()
    base = Base.choose(None, save_base(old, tmp_path / "base"))
    first, most_used = practices(CORPUS.words, CORPUS.counts, 9, Scope.of(prune=base.learned), base)
    model = json.loads(old.to_str())["model"]
    theirs = tokenizers.models.BPE(model["vocab"], list(map(tuple, model["merges"][:9])))
    uses = Counter()
    for word, count in zip(CORPUS.words, CORPUS.counts, strict=True):
        assert list(map(spell, first.encoder.segment(word))) == [token.value for token in theirs.tokenize(spell(word))]
        uses.update([token.value for token in old.model.tokenize(spell(word)) if len(token.value) > 1] * count)
    assert [uses[spell(token)] for token in most_used.encoder.vocabulary] == [count for _, count in uses.most_common(9)]
