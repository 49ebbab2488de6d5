"""Documents of any size, as batches of about one size that can be split into pretokens independently."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from mintok.errors import InputError
from mintok.text.decoding import text_bytes
from mintok.text.documents import Document
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import mark_specials, split_at_specials
from mintok.text.steps import Stepped

if TYPE_CHECKING:
    from mintok.arrays import Bytes, Int64s

Outcome = TypeVar("Outcome")
BATCH_CHARACTERS = 1 << 19
MAX_UNCUT_CHARACTERS = 2**28
# What a stretch costs beyond its text, so that a batch of empty ones is bounded too.
_STRETCH_CHARACTERS = 16
CUT, END_OF_DOCUMENT = -2, -1


@dataclass
class Batch:
    """Stretches of text, each to be split on its own.

    A stretch's closer says what follows it: CUT (nothing), END_OF_DOCUMENT, or the index of a special token. Its
    place is its document's, with the line on which it starts, or with 0 in a record. `is_rewritten` says that a
    base's steps have changed the text so far.
    """

    stretches: list[str] = field(default_factory=list)
    closers: list[int] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list)
    characters: int = 0
    is_rewritten: bool = False

    @property
    def size(self) -> int:
        """The work that it is, in characters."""
        return self.characters + _STRETCH_CHARACTERS * len(self.closers)

    def packed(self) -> "tuple[Bytes, Int64s]":
        """The stretches' UTF-8 end to end, and where each ends."""
        import numpy as np

        parts = list(map(text_bytes, self.stretches))
        ends = np.fromiter(itertools.accumulate(map(len, parts)), np.int64, len(parts))
        # Writable, since Numba would compile its kernels a second time for an array that is not.
        return np.frombuffer(bytearray().join(parts), np.uint8), ends

    def place_of(self, word: str) -> str:
        """Where it first stands, for a message."""
        for stretch, (name, line) in zip(self.stretches, self.places, strict=True):
            if (start := stretch.find(word)) >= 0:
                lines_before = stretch.count("\n", 0, start)
                return f"{name}, line {line + lines_before}" if line else name
        return self.places[0][0]


def in_batches(
    documents: Iterable[Document],
    pretokenizer: Pretokenizer,
    special_tokens: tuple[str, ...] = (),
    in_records: int | None = None,
) -> Iterator[Batch]:
    """If `in_records` is given, only that many of the first special tokens are cut out of a record."""
    batch, record_tokens, changes = Batch(), special_tokens[:in_records], set[bool]()
    for place, chunks, is_record in documents:
        line, tokens = 0 if is_record else 1, record_tokens if is_record else special_tokens
        for stretch, closer in _stretches(chunks, pretokenizer, tokens, changes):
            batch.is_rewritten = True in changes
            batch.stretches.append(stretch)
            batch.closers.append(closer)
            batch.places.append((place, line))
            batch.characters += len(stretch)
            if line:
                line += stretch.count("\n") + (special_tokens[closer].count("\n") if closer >= 0 else 0)
            if batch.size >= BATCH_CHARACTERS:
                yield batch
                batch = Batch()
    if batch.stretches:
        yield batch


def map_ahead(task: Callable[[Batch], Outcome], batches: Iterable[Batch], threads: int) -> Iterator[Outcome]:
    """As `map`, on several threads. Unlike a pool's own `map`, it reads only a few batches ahead."""
    if threads == 1:
        yield from map(task, batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Outcome]] = deque()
        for batch in batches:
            running.append(pool.submit(task, batch))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _stretches(
    chunks: Iterable[str], pretokenizer: Pretokenizer, tokens: tuple[str, ...], changes: set[bool]
) -> Iterable[tuple[str, int]]:
    """With their closers. Most records are short, and take the quick way."""
    steps = pretokenizer if isinstance(pretokenizer, Stepped) else None
    whole = chunks[0] if isinstance(chunks, tuple) and len(chunks) == 1 else None
    if whole is not None and len(whole) <= BATCH_CHARACTERS and (not steps or steps.spares(whole)):
        parts = split_at_specials(whole, tokens)
        if len(parts) == 1:
            return ((parts[0], END_OF_DOCUMENT),)
        return zip(parts[::2], [*map(tokens.index, parts[1::2]), END_OF_DOCUMENT], strict=True)
    size = BATCH_CHARACTERS
    slices = (chunk[first : first + size] for chunk in chunks for first in range(0, len(chunk), size))
    marked = steps.marked(slices, tokens, changes) if steps else mark_specials(slices, tokens)
    if steps and steps.pattern is None:  # each pretoken is a stretch, which nothing splits further
        words = (("", tokens.index(text)) if is_special else (text, CUT) for is_special, text in marked)
        return itertools.chain(words, [("", END_OF_DOCUMENT)])
    return _streamed_stretches(marked, pretokenizer, tokens)


def _streamed_stretches(
    marked: Iterable[tuple[bool, str]], pretokenizer: Pretokenizer, tokens: tuple[str, ...]
) -> Iterator[tuple[str, int]]:
    pending: list[str] = []
    held = 0
    for is_special, text in marked:
        if is_special:
            yield "".join(pending), tokens.index(text)
            pending, held = [], 0
            continue
        if held + len(text) >= BATCH_CHARACTERS // 2 and (cut := pretokenizer.last_safe_cut(text)):
            yield "".join([*pending, text[:cut]]), CUT
            pending, held, text = [], 0, text[cut:]
        pending.append(text)
        held += len(text)
        if held > MAX_UNCUT_CHARACTERS:
            raise InputError(
                f"the text runs for more than {MAX_UNCUT_CHARACTERS:,} characters with no place where the "
                f"{pretokenizer.name} pretokenizer is sure to split it; divide it into smaller files"
            )
    yield "".join(pending), END_OF_DOCUMENT
