"""Counting the pretokens of one batch: by the regular expression, or by the compiled scanner."""

import itertools
import time
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mintok.text.batches import Batch
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import LEAST_SPEED, PATIENCE_SECONDS, Pretokenizer

if TYPE_CHECKING:
    from mintok.text.word_table import WordTable


class Longest(NamedTuple):
    """The first of the longest pretokens in some text."""

    length: int = 0
    place: str = ""


def count_by_pattern(batch: Batch, pretokenizer: Pretokenizer, words: Counter[str], known: int) -> Longest:
    """Add the batch to `words`. Its longest pretoken is given only if that has more than `known` bytes."""
    longest, deadline = Longest(known), time.thread_time() + PATIENCE_SECONDS
    for index, stretch in enumerate(batch.stretches):
        done = 0
        for pretokens in pretokenizer.split_stream([stretch]):
            before = len(words)
            words.update(pretokens)
            # A dict keeps its order of insertion, so the new words are its last.
            new_words = list(itertools.islice(reversed(words), len(words) - before))
            word = max(reversed(new_words), key=lambda word: len(text_bytes(word)), default="")
            if len(text_bytes(word)) > longest.length:
                start = done + sum(map(len, pretokens[: pretokens.index(word)]))
                longest = Longest(len(text_bytes(word)), batch.place(index, stretch.count("\n", 0, start)))
            done += sum(map(len, pretokens))
        # A search has a limit of its own. This one is for many short documents, each of them slow.
        deadline += (len(stretch) + 1) / LEAST_SPEED
        if pretokenizer.name == "custom" and time.thread_time() > deadline:
            raise pretokenizer.too_slow(stretch)
    return longest


def count_by_scanner(batch: Batch, pretokenizer: Pretokenizer, table: "WordTable") -> Longest:
    """Add the batch to `table`, nearly all of it without the interpreter's lock."""
    import numpy as np

    from mintok.text.scanner import word_ends

    data, stretch_ends = batch.packed()
    ends = word_ends(data, stretch_ends, pretokenizer)
    if not len(ends):
        return Longest()
    table.add(data, ends)
    lengths = np.diff(ends, prepend=0)
    word = lengths.argmax()
    start = ends[word] - lengths[word]
    stretch = int(np.searchsorted(stretch_ends, start, "right"))
    before = data[stretch_ends[stretch - 1] if stretch else 0 : start]
    return Longest(int(lengths[word]), batch.place(stretch, int(np.count_nonzero(before == ord("\n")))))
