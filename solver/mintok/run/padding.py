"""Keeping a certificate within the checker's budget, which grows with the size of the file.

An ordinary certificate pays for its check many times over. One about a long run of one byte may compress to almost
nothing and still take minutes, so its file is filled up with blanks.
"""

import gzip
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mintok.cuts import find_rule
from mintok.cuts.family import Sizes
from mintok_check import budget as costs

# Bounds, for a character of JSON, on all that the checker spends on words, names, witnesses and nodes as such.
_STEPS_PER_CHARACTER = 150
_MEMORY_PER_CHARACTER = 100


def padded(content: bytes, least: int) -> bytes:
    """A gzipped certificate, with white space after its end if it has fewer than `least` bytes."""
    missing = least - len(content)
    # The blanks cost the checker a little too.
    return content + gzip.compress(b" " * (missing + missing // 50), 0, mtime=0) if missing > 0 else content


def least_size(
    unpacked: int,
    word_lengths: ArrayLike,
    longest: int,
    *,
    tokens: int,
    colours: Sequence[bytes],
    cuts: Iterable[Any],
    proofs: int,
    source_entries: int = 0,
) -> int:
    """A file size that is sure to pay for the check, if the proofs' sums fit int64 and none lists a cut twice.

    `unpacked` is the length of the JSON, `longest` the longest token in scope, and `tokens` the number of learned
    tokens. `colours` and `cuts` are the certificate's, and `proofs` is how many of its nodes have one.
    `source_entries` adds up the sources' distinct words.
    """
    lengths = np.asarray(word_lengths, np.int64)
    reach = np.minimum(lengths, longest)
    positions, edges = int(lengths.sum()), int(((reach - 1) * (2 * lengths - reach) // 2).sum())
    terms, cut_steps, cut_memory, sizes = 0, 0, 0, Sizes(lengths, colours)
    for name, *fields in cuts:
        cost = find_rule(name).cost(fields, sizes)
        terms, cut_steps = terms + cost.terms, cut_steps + cost.steps
        cut_memory = max(cut_memory, cost.memory)

    search = (positions + edges) * costs.STEPS_TO_NAME_EDGE + int(reach.max()) * costs.STEPS_FOR_LENGTH
    proof = (
        costs.STEPS_FOR_PROOF
        + (edges + 4 * terms + 2 * (positions + tokens + len(colours))) * costs.STEPS_TO_PRICE_EDGE
        + source_entries * 2 * costs.STEPS_FOR_ITEM
    )
    token_count = (positions + min(edges, positions * tokens)) * costs.STEPS_FOR_TRIAL
    steps = unpacked * _STEPS_PER_CHARACTER + terms * costs.STEPS_FOR_ITEM + cut_steps
    steps += min(max(proofs, 1), 3) * search + proofs * proof + token_count
    memory = unpacked * _MEMORY_PER_CHARACTER + positions * costs.MEMORY_FOR_POSITION + cut_memory
    memory += edges * (costs.MEMORY_FOR_EDGE + costs.MEMORY_FOR_COLOUR) + terms * 2 * costs.MEMORY_FOR_TERM
    return 1 + max(
        (steps - costs.FREE_STEPS) // costs.STEPS_PER_BYTE,
        (memory - costs.FREE_MEMORY) // costs.MEMORY_PER_BYTE,
        (unpacked - costs.FREE_UNPACKED) // costs.UNPACKED_PER_BYTE,
    )
