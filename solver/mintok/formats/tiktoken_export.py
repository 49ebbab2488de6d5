"""A tokenizer for tiktoken, and what any library that merges needs of one.

tiktoken looks a whole pretoken up first, then merges any neighbours whose join is a token, and takes an id for a rank.
"""

import base64
import contextlib
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError
from mintok.formats.byte_pattern import NotExportable
from mintok.formats.portable_pattern import portable_pattern
from mintok.text.decoding import bytes_text
from mintok.text.foreign import CANNOT_SPLIT, FOREIGN
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.steps import Stepped
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import Bpe, PlainBpe

if TYPE_CHECKING:
    import tiktoken


@contextlib.contextmanager
def refusing(library: str, advice: str) -> Iterator[None]:
    try:
        yield
    except NotExportable as reason:
        raise InputError(f"{library} would give other ids than this tokenizer: {reason}. {advice}") from None


def merging_encoder(tokenizer: CoreTokenizer) -> PlainBpe:
    """Raises NotExportable unless the tokenizer does nothing but split a text and merge."""
    if not isinstance(tokenizer.encoder, PlainBpe):
        raise NotExportable(f"it merges by rank, and the tokenizer's encoder is {tokenizer.encoder.name}")
    if isinstance(tokenizer.pretokenizer, Stepped):
        raise NotExportable(f"it cannot apply {tokenizer.pretokenizer.what} of the base")
    if tokenizer.pretokenizer == FOREIGN:
        raise NotExportable(CANNOT_SPLIT)
    return tokenizer.encoder


def only_by_look_up(encoder: PlainBpe, split: Pretokenizer) -> list[str]:
    """The pretokens that are written otherwise with the look-up than without: tokens that no merge makes.

    What a preset takes for a pretoken in some text, it also takes for one when that is all the text.
    """
    words = map(bytes_text, encoder.unreached)
    return [word for word in words if not split.is_preset_pattern or split.split(word) == [word]]


def encoding_arguments(tokenizer: CoreTokenizer) -> dict[str, Any]:
    """Those of `tiktoken.Encoding`."""
    advice = (
        'A run with `encoder="bpe"` and a preset pattern suits it, or one on a base that tiktoken can run. '
        "tokenizer.json, which is the default export, needs neither"
    )
    with refusing("tiktoken", advice):
        encoder, ids = merging_encoder(tokenizer), tokenizer.ordinary_ids
        if not encoder.looks_up and (words := only_by_look_up(encoder, tokenizer.pretokenizer)):
            raise NotExportable(f"it would take {words[0]!r} as one token, which no merge makes")
        by_id = sorted(encoder.vocabulary, key=ids.__getitem__)
        if (by_id != encoder.vocabulary or encoder.unmerged) and (theirs := Bpe(by_id).merges) != encoder.merges:
            if extra := set(map(b"".join, theirs)) & encoder.unmerged:
                raise NotExportable(f"it would merge into {bytes_text(min(extra))!r}, which the base never does")
            raise NotExportable("it merges in the order of the ids, and the base's ids do not follow its merges")
        # Of two special tokens that start at one place, it takes either, by the order of a hash table.
        for first, second in itertools.pairwise(sorted(tokenizer.special_tokens)):
            if second.startswith(first):
                raise NotExportable(f"it may take the special token {first!r} out of {second!r}, which begins with it")
        pattern, specials = _covering_pattern(tokenizer.pretokenizer), dict(tokenizer.special_ids)
    ranks = dict(sorted(ids.items(), key=lambda entry: entry[1]))
    return {"name": "mintok", "pat_str": pattern, "mergeable_ranks": ranks, "special_tokens": specials}


def _covering_pattern(split: Pretokenizer) -> str:
    """tiktoken drops what its pattern does not match, so a stretch between matches must be a match too."""
    if split.pattern is None:
        return r"(?s:.+)"
    if split.is_preset_pattern:
        return split.pattern
    pattern = portable_pattern(split)
    return rf"{pattern}|(?s:.+?)(?={pattern}|\z)"


def tiktoken_encoding(tokenizer: CoreTokenizer) -> "tiktoken.Encoding":
    import tiktoken

    return tiktoken.Encoding(**encoding_arguments(tokenizer))


def rank_file(ranks: dict[bytes, int]) -> bytes:
    return b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())
