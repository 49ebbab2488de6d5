"""From text to ids and back."""

import pickle

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from mintok import InputError, Tokenizer
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import Bpe, PlainBpe
from token_strategies import texts, with_tokens

ANY_BYTES = st.lists(st.binary(max_size=4) | st.sampled_from([b"<s>", b"\r\n", b"\xef\xbb\xbf", "好".encode()]))


@given(with_tokens(ANY_BYTES.map(b"".join)), st.sampled_from(list(PRESETS)), st.booleans())
def test_any_bytes_come_back(case, preset, special):
    data, vocabulary = case
    tokenizer = Tokenizer(vocabulary, preset, ["<s>"])
    ids = tokenizer.encode(data, special)
    assert (tokenizer.decode_bytes(ids), tokenizer.decode(ids)) == (data, data.decode(errors="replace"))
    assert ids.count(len(tokenizer) - 1) == special * data.count(b"<s>")


@given(with_tokens(texts("<s>")))
def test_batches_and_pickling(case):
    text, vocabulary = case
    tokenizer, batch = Tokenizer(vocabulary, eos="<s>"), [text, "", text[::-1]]
    ids = list(map(tokenizer.encode, batch))
    assert pickle.loads(pickle.dumps(tokenizer)).encode_batch(batch) == ids
    assert tokenizer.decode_batch(ids) == batch


def test_ids_do_not_depend_on_the_order_given():
    for vocabulary in ([b"bc", b"ab"], [b"ab", b"bc", b"ab", b"c"]):
        assert Tokenizer(vocabulary, special_tokens=["<s>"]).encode("ab<s>abc") == [256, 258, ord("a"), 257]


@given(with_tokens(st.lists(st.sampled_from(["a", "b", "ab", " ", "я", "1", "<s>"]), max_size=30).map("".join)))
def test_ranked_tokens_have_the_ids_of_tiktoken(case):
    text, ranked = case
    ranks = {token: rank for rank, token in enumerate([*(bytes([byte]) for byte in range(256)), *ranked])}
    theirs = tiktoken.Encoding("", pat_str=PRESETS["gpt2"], mergeable_ranks=ranks, special_tokens={"<s>": len(ranks)})
    ours = CoreTokenizer(Pretokenizer.choose("gpt2"), Bpe(ranked), ["<s>"])
    assert ours.encode(text) == theirs.encode(text, allowed_special="all")


def test_ids_need_not_follow_the_ranks():
    tokenizer = CoreTokenizer(Pretokenizer.choose("none"), PlainBpe([b"bc", b"ab"]), ["<s>"], range(258, -1, -1))
    assert tokenizer.encode("abc<s>ab") == [258 - ord("a"), 2, 0, 1]
    assert tokenizer.decode([1, 0, 2]) == "ab<s>bc"


@pytest.mark.parametrize("token_id", [-1, 256, "a"])
def test_an_unknown_id(token_id):
    with pytest.raises(InputError, match="ids run from 0 to 255"):
        Tokenizer([]).decode([token_id])
