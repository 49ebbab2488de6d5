"""How large a text may be, and the memory that it will need. All of it is arithmetic on the words' lengths."""

import os
from typing import NamedTuple

import numpy as np

from mintok.errors import InputError
from mintok.problem.index import MAX_TOKEN_LENGTH
from mintok.problem.scope import Scope
from mintok.text.corpus import Corpus

MAX_POSITIONS = 100_000_000
# Edges take no memory, but each round prices them all. Only very long words have this many for each position.
FREE_EDGES = 100_000_000
MAX_EDGES_PER_POSITION = 64
# A matrix for HiGHS, or in a file, is written out in full.
MAX_MATRIX_EDGES = 60_000_000
# The peak of a whole run. docs/benchmarks.md has the measurements that these round up.
BASE_BYTES = 500_000_000
BYTES_PER_POSITION = 150
# The cuts of a long run take this much more, up to a limit.
CUT_BYTES_PER_POSITION, MOST_CUT_BYTES = 40, 600_000_000


class Size(NamedTuple):
    positions: int
    edges: int
    longest_token: int

    @staticmethod
    def of(corpus: Corpus, scope: Scope) -> "Size":
        lengths = np.fromiter(map(len, corpus.words), np.int64, len(corpus.words))
        longest_token = scope.longest_token(int(lengths.max()))
        longest = np.minimum(lengths, longest_token)
        return Size(int(lengths.sum()), int(((longest - 1) * (2 * lengths - longest) // 2).sum()), longest_token)

    @property
    def memory(self) -> int:
        cuts = min(CUT_BYTES_PER_POSITION * self.positions, MOST_CUT_BYTES)
        return BASE_BYTES + BYTES_PER_POSITION * self.positions + cuts


def machine_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_room(size: Size, corpus: Corpus, scope: Scope) -> None:
    held = f"the text's distinct pretokens have {size.positions:,} bytes in all"
    if size.positions > MAX_POSITIONS:
        raise InputError(f"{held}, and the limit is {MAX_POSITIONS:,}. Use a sample of it")
    if size.memory > machine_memory():
        raise InputError(
            f"{held}, which need about {size.memory / 1e9:.1f} GB of memory, and this machine has "
            f"{machine_memory() / 1e9:.1f} GB. Use a sample of it"
        )
    most_edges = FREE_EDGES + MAX_EDGES_PER_POSITION * size.positions
    if size.edges > most_edges or size.longest_token > MAX_TOKEN_LENGTH:
        excess = f"has {size.edges:,} edges (places where a candidate token stands), and its limit is {most_edges:,}"
        if size.edges <= most_edges:
            excess = f"has candidate tokens of more than {MAX_TOKEN_LENGTH:,} bytes, which is the limit"
        advice = (
            "Give a smaller `max_token_length`" if scope.max_token_length else "Give `max_token_length`, such as 16"
        )
        if size.longest_token > scope.longest_candidate(size.longest_token):
            advice = f"Use a sample of it, since tokens of up to {size.longest_token:,} bytes are required"
        raise InputError(
            f"the text {excess}. Its longest pretoken has {max(map(len, corpus.words)):,} bytes and is in "
            f"{corpus.longest_place}. {advice}"
        )


def require_room_for_matrix(size: Size, purpose: str) -> None:
    if size.edges > MAX_MATRIX_EDGES:
        raise InputError(
            f"the text has {size.edges:,} edges (places where a candidate token stands), and the limit for {purpose} "
            f"is {MAX_MATRIX_EDGES:,}. Give a smaller `max_token_length`"
        )
