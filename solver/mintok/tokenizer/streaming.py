"""Encoding and decoding a stream of any length, a part at a time."""

import itertools
import json
from collections.abc import Iterable, Iterator

from mintok.errors import InputError
from mintok.text.batches import BATCH_CHARACTERS, in_batches
from mintok.text.decoding import Reading, decode_blocks
from mintok.text.documents import Document
from mintok.text.tally import SCANNER_CHARACTERS
from mintok.tokenizer.core import CoreTokenizer

# No whole number with white space around it is this long.
_LONGEST_ITEM = 1 << 22


def encode_blocks(tokenizer: CoreTokenizer, blocks: Iterable[bytes], special: bool) -> Iterator[list[int]]:
    """The ids that `tokenizer.encode` gives for the joined blocks. A short text does not wait for the compiler."""
    specials = tokenizer.special_tokens if special else tokenizer.plain_tokens
    text = Document("the text", decode_blocks(blocks, Reading(raw=True), "the text"))
    batches = in_batches([text], tokenizer.pretokenizer, specials)
    first = list(itertools.islice(batches, SCANNER_CHARACTERS // BATCH_CHARACTERS))
    is_long = sum(batch.size for batch in first) >= SCANNER_CHARACTERS // 2
    batches = itertools.chain(iter(first), batches)
    del first  # so that those batches go once they are encoded
    # Under any other pattern a batch is the whole text, whose arrays would take many times its size.
    if is_long and tokenizer.pretokenizer.is_preset_pattern:
        from mintok.tokenizer.packing import BatchEncoder

        encoder = BatchEncoder(tokenizer, specials, None, cache_share=0.25)
        yield from (encoder.encode(batch).tolist() for batch in batches)
        return
    for batch in batches:
        for stretch, closer in zip(batch.stretches, batch.closers, strict=True):
            yield from map(list, tokenizer.ids_in_parts(stretch))
            if closer >= 0:
                yield [tokenizer.special_ids[specials[closer]]]


def listed_ids(blocks: Iterable[bytes], name: str) -> Iterator[list[int]]:
    """The numbers of a JSON list. It is cut at commas, and each part is parsed as a list of its own."""
    expected = f"{name} must hold a JSON list of token ids, such as [72, 105]"
    done, rest = 0, ""

    def parsed(part: str) -> list[int]:
        try:
            ids = json.loads(part)
        except (ValueError, RecursionError) as error:
            place = f" after item {done:,}" if done else ""
            raise InputError(f"{expected}: {getattr(error, 'msg', 'too large')}{place}") from error
        if not isinstance(ids, list) or (done and not ids):
            raise InputError(expected)
        if set(map(type, ids)) - {int}:
            number = next(number for number, item in enumerate(ids, done + 1) if type(item) is not int)
            raise InputError(f"{expected}, but item {number} is not a whole number")
        return ids

    for chunk in filter(None, decode_blocks(blocks, Reading(), name)):
        # A part waits for the next chunk, so that a short list is checked whole before any of it is written.
        part, comma, last = rest.rpartition(",")
        if comma and len(rest) >= BATCH_CHARACTERS // 4:
            if not (ids := parsed(f"{part}]")):
                raise InputError(expected)
            yield ids
            done, rest = done + len(ids), f"[{last}"
        elif len(rest) > _LONGEST_ITEM:
            raise InputError(expected)
        rest += chunk
    yield parsed(rest)
