"""A fewest-tokens tokenizer in Hugging Face's tokenizer.json format.

A Unigram model whose pieces all score the same finds the fewest tokens. tokenizers 1.0 refuses Unigram behind a
ByteLevel pre-tokenizer, so the bytes are mapped by a normalizer, and the pattern is rewritten to match after it.
"""

from collections.abc import Sequence
from typing import Any

from mintok.text.pretokenizer import Pretokenizer
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell, unspell
from mintok.tokenizer.byte_pattern import NotExportable, rewrite_over_bytes

TRANSFORMERS_CONFIG: dict[str, Any] = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "clean_up_tokenization_spaces": False,
}


def tokenizer_json(
    vocabulary: Sequence[bytes], pretokenizer: Pretokenizer, special_tokens: Sequence[str]
) -> dict[str, Any]:
    """Raises NotExportable if the file would give other ids than ours, or other text back."""
    pieces = [*BYTE_ALPHABET, *map(spell, vocabulary)]
    for token in special_tokens:
        if token in pieces:
            raise NotExportable(f"they would give the special token {token!r} the id of an ordinary token")
        if unspell(token) not in (None, token.encode()):
            raise NotExportable(f"they would decode the accented letters of the special token {token!r} as bytes")
    split = None
    if pretokenizer.pattern is not None:
        pattern = rewrite_over_bytes(pretokenizer.pattern, is_preset=pretokenizer.is_preset_pattern)
        split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    verbatim = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": token_id, "content": token, **verbatim} for token_id, token in enumerate(special_tokens, len(pieces))
        ],
        "normalizer": {"type": "ByteLevel"},
        "pre_tokenizer": split,
        "post_processor": None,
        "decoder": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
        "model": {
            "type": "Unigram",
            "unk_id": None,
            "vocab": [[piece, -1.0] for piece in pieces],
            "byte_fallback": False,
        },
    }
