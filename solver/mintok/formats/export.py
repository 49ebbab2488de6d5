"""Writing a tokenizer in Hugging Face's formats.

One that merges is an ordinary byte-level BPE. For any other, a Unigram model whose pieces all score the same finds the
fewest tokens, and tiny differences break its ties. tokenizers 1.0 refuses Unigram behind a ByteLevel pre-tokenizer, so
the bytes are then mapped by a normalizer, and the pattern is rewritten to match after it.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from mintok.errors import InputError
from mintok.formats.byte_pattern import NotExportable, exported_pattern
from mintok.formats.lineage import TOKEN_COST
from mintok.formats.portable_pattern import portable_pattern
from mintok.text.alphabet import BYTE_ALPHABET, spell, unspell
from mintok.text.foreign import CANNOT_SPLIT, FOREIGN
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import Merge, PlainBpe
from mintok.tokenizer.fewest import Fewest

BPE_FILES = ("vocab.json", "merges.txt")


def tokenizer_json(tokenizer: CoreTokenizer) -> dict[str, Any]:
    """Raises NotExportable if the file would give other ids than ours, or other text back."""
    if tokenizer.pretokenizer == FOREIGN:
        raise NotExportable(CANNOT_SPLIT)
    require_distinct_special_tokens(tokenizer)
    rewritten = portable_pattern if isinstance(tokenizer.encoder, PlainBpe) else exported_pattern
    return _layout(tokenizer, rewritten(tokenizer.pretokenizer))


def require_distinct_special_tokens(tokenizer: CoreTokenizer) -> None:
    """A file spells them as they are, beside the ordinary tokens in the byte alphabet."""
    for token in tokenizer.special_tokens:
        if (spelt := unspell(token)) in tokenizer.ordinary_ids:
            raise NotExportable(f"the special token {token!r} would get the id of an ordinary token")
        if spelt not in (None, token.encode()):
            raise NotExportable(f"the accented letters of the special token {token!r} would be decoded as bytes")


def first_difference(exported: dict[str, Any], tokenizer: CoreTokenizer) -> str | None:
    """How a tokenizer.json departs from this tokenizer's in what decides the ids, the text of its pattern aside."""
    split = exported["pre_tokenizer"] or {}
    split = next(iter(split.get("pretokenizers", ())), split)
    pattern = None if tokenizer.pretokenizer.pattern is None else split.get("pattern", {}).get("Regex", "")
    expected = _layout(tokenizer, pattern)
    for token in exported["added_tokens"]:
        if token not in expected["added_tokens"]:
            return (
                f"{'changes' if token['content'] in tokenizer.special_ids else 'adds'} the token {token['content']!r}"
            )
    for part in ("added_tokens", "model", "normalizer", "pre_tokenizer"):
        if exported[part] != expected[part]:
            return f"differs in its {part}"
    # transformers saves a template that adds nothing.
    processor = exported["post_processor"]
    if processor and (processor["type"] != "TemplateProcessing" or [*map(list, processor["single"])] != [["Sequence"]]):
        return "has a post_processor that adds tokens"
    return None


def _layout(tokenizer: CoreTokenizer, pattern: str | None) -> dict[str, Any]:
    verbatim = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": token_id, "content": token, **verbatim, "special": token not in tokenizer.plain_tokens}
            for token, token_id in sorted(tokenizer.special_ids.items(), key=lambda entry: entry[1])
        ],
        **_splitting(tokenizer, pattern),
        "post_processor": None,
        "decoder": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
        "model": _model(tokenizer),
    }


def _splitting(tokenizer: CoreTokenizer, pattern: str | None) -> dict[str, Any]:
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    if not isinstance(tokenizer.encoder, PlainBpe):
        return {"normalizer": {"type": "ByteLevel"}, "pre_tokenizer": None if pattern is None else split}
    # ByteLevel has GPT-2's pattern built in.
    is_gpt2 = tokenizer.pretokenizer.name == "gpt2"
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": is_gpt2}
    both = {"type": "Sequence", "pretokenizers": [split, step]}
    return {"normalizer": None, "pre_tokenizer": step if is_gpt2 or pattern is None else both}


def _model(tokenizer: CoreTokenizer) -> dict[str, Any]:
    """The library's form of the encoder."""
    encoder = tokenizer.encoder
    if isinstance(encoder, PlainBpe):
        ids = {spell(token): token_id for token, token_id in tokenizer.ordinary_ids.items()}
        return {
            "type": "BPE",
            **dict.fromkeys(("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix")),
            "fuse_unk": False,
            "byte_fallback": False,
            "ignore_merges": encoder.looks_up,
            # An added token that the model lacks would get the next free id, and a base's stand among the others.
            "vocab": ids | tokenizer.special_ids if tokenizer.has_given_ids else ids,
            "merges": [[spell(left), spell(right)] for left, right in encoder.merges],
        }
    if not isinstance(encoder, Fewest):
        raise NotExportable(f"mintok writes no model for the {encoder.name} encoder")
    scored = zip(encoder.tokens, encoder.scores, strict=True)
    pieces = {tokenizer.ordinary_ids[token]: [spell(token), score] for token, score in scored}
    # A piece's id is its place in the list, and a base's special tokens stand among the others. Each scores less than
    # its bytes, so the model never writes it.
    if tokenizer.has_given_ids:
        for token, token_id in tokenizer.special_ids.items():
            pieces[token_id] = [token, -float(TOKEN_COST * (len(token) + 1))]
    vocab = [pieces[token_id] for token_id in range(len(pieces))]
    return {"type": "Unigram", "unk_id": None, "vocab": vocab, "byte_fallback": False}


def bpe_files(merges: Sequence[Merge], special_tokens: Iterable[str] = ()) -> dict[str, bytes]:
    """GPT-2's two files. Ids run through the bytes, the tokens that the merges make, and the special tokens."""
    entries = [*BYTE_ALPHABET, *(spell(left + right) for left, right in merges)]
    ids = {entry: token_id for token_id, entry in enumerate(entries)}
    for token in special_tokens:
        if token in ids:
            raise InputError(f"vocab.json cannot hold the special token {token!r}: an ordinary token is spelt the same")
        ids[token] = len(ids)
    lines = "".join(f"{spell(left)} {spell(right)}\n" for left, right in merges)
    texts = json.dumps(ids, ensure_ascii=False) + "\n", "#version: 0.2\n" + lines
    return dict(zip(BPE_FILES, map(str.encode, texts), strict=True))
