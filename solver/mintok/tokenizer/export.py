"""A fewest-tokens tokenizer in Hugging Face's tokenizer.json format.

A Unigram model whose pieces all score the same finds the fewest tokens, and tiny differences break its ties.
tokenizers 1.0 refuses Unigram behind a ByteLevel pre-tokenizer, so the bytes are mapped by a normalizer, and the
pattern is rewritten to match after it.
"""

from typing import TYPE_CHECKING, Any

from mintok.text.foreign import CANNOT_SPLIT, FOREIGN
from mintok.text.pretokenizer import O200K_LOWER, PRESETS, Pretokenizer
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell, unspell
from mintok.tokenizer.byte_pattern import NotExportable, rewrite_over_bytes
from mintok.tokenizer.lineage import TOKEN_COST

if TYPE_CHECKING:
    from mintok.tokenizer.tokenizer import Tokenizer

TRANSFORMERS_CONFIG: dict[str, Any] = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "clean_up_tokenization_spaces": False,
}

# Oniguruma gives up after ten million failed alternatives in one match, and a class over bytes has dozens. o200k's two
# branches for words would go back through a run of capitals and try them all at each step. This pattern has the same
# matches and passes over the run once. After the first capitals, a word goes on to its last letter without case or
# mark, and then through any capitals that small letters follow. A mark before a word is matched as part of it.
_CAPITALS, _CASELESS, _SMALL = r"[\p{Lu}\p{Lt}]*+", r"[\p{Lm}\p{Lo}\p{M}]++", O200K_LOWER + "++"
_O200K = PRESETS["o200k"] or ""
O200K_IN_ONE_PASS = (
    r"[^\r\n\p{L}\p{N}\p{M}]?(?=[\p{L}\p{M}])"
    f"{_CAPITALS}(?:{_CASELESS}(?:{_CAPITALS}{_CASELESS})*+(?:{_CAPITALS}{_SMALL})?|{_SMALL})?"
    + _O200K[_O200K.rindex("(?i:") :]
)


def tokenizer_json(tokenizer: "Tokenizer") -> dict[str, Any]:
    """Raises NotExportable if the file would give other ids than ours, or other text back."""
    pretokenizer, vocabulary = tokenizer.pretokenizer, set(tokenizer.vocabulary)
    if pretokenizer == FOREIGN:
        raise NotExportable(CANNOT_SPLIT)
    for token in tokenizer.special_tokens:
        if (spelt := unspell(token)) is not None and (len(spelt) == 1 or spelt in vocabulary):
            raise NotExportable(f"they would give the special token {token!r} the id of an ordinary token")
        if spelt not in (None, token.encode()):
            raise NotExportable(f"they would decode the accented letters of the special token {token!r} as bytes")
    return _layout(tokenizer, exported_pattern(pretokenizer))


def exported_pattern(pretokenizer: Pretokenizer) -> str | None:
    pattern = O200K_IN_ONE_PASS if pretokenizer.pattern == _O200K else pretokenizer.pattern
    return None if pattern is None else rewrite_over_bytes(pattern, is_preset=pretokenizer.is_preset_pattern)


def first_difference(exported: dict[str, Any], tokenizer: "Tokenizer") -> str | None:
    """How a tokenizer.json departs from this tokenizer's in what decides the ids, the text of its pattern aside."""
    split = exported["pre_tokenizer"] or {}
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


def _layout(tokenizer: "Tokenizer", pattern: str | None) -> dict[str, Any]:
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    verbatim = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": token_id, "content": token, **verbatim, "special": token not in tokenizer.plain_tokens}
            for token, token_id in sorted(tokenizer.special_ids.items(), key=lambda entry: entry[1])
        ],
        "normalizer": {"type": "ByteLevel"},
        "pre_tokenizer": None if pattern is None else split,
        "post_processor": None,
        "decoder": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
        "model": {
            "type": "Unigram",
            "unk_id": None,
            "vocab": _scored_pieces(tokenizer),
            "byte_fallback": False,
        },
    }


def _scored_pieces(tokenizer: "Tokenizer") -> list[list[Any]]:
    """A piece's id is its place in this list."""
    pieces, lineage = [*BYTE_ALPHABET, *map(spell, tokenizer.vocabulary)], tokenizer.lineage
    if lineage is None:
        return [[piece, -1.0] for piece in pieces]
    scored = [[piece, score] for piece, score in zip(pieces, lineage.scores, strict=True)]
    # A base's special tokens stand among the others. Each scores less than its bytes, so the model never writes it.
    scored += [[token, -float(TOKEN_COST * (len(token) + 1))] for token in tokenizer.special_tokens]
    return [entry for _, entry in sorted(zip(lineage.ids, scored, strict=True))]
