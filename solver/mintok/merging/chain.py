"""The state of the annealing: a ranked set of tokens, and how it writes the text. moves.py changes it.

Each token has a *slot*. The *maker* of a position is the slot of the merge that removes the boundary before it, so the
makers hold every word's split at every rank. A token's place is *live* at a rank if both of its ends are boundaries
then. A change to the token matters only there.

A token that is made nowhere is *dormant*, and costs nothing. So one whose part is dropped leaves with that part, and
comes back with it. Likewise a word is looked up whenever that saves more than the price of a token.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mintok.arrays import Bytes, Float64s, Int32s, Int64s, UInt16s, UInt64s
from mintok.problem.index import Index

# Makers that are no tokens: of a boundary that stays, of a word's edge, and of one that a base removes.
OPEN, EDGE, GIVEN, FIRST_SLOT = range(4)
# A rank ends in its token's slot, so no two are equal. Those in use are spread out below TOP, and move freely.
SLOT_BITS = 24
SLOT = (1 << SLOT_BITS) - 1
TOP, NEVER = 1 << 60, 1 << 62
# A string's hash is a polynomial in this. A collision could only mislead the search: each list is counted again.
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
# A new token's rank is chosen among this many ranges.
RANK_BINS = 24


def _record(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# `next` chains the slots of a bucket. The token's places start at order[first : first + places], and it is `made` at
# so many of them. Unless `cut` is 0, its left part must have that length. A free slot has the `length` 0.
TOKEN = _record(hash="u8", next="i4", cut="i4", made="i4", first="i4", places="i4", length="u2", is_paid="u2")
WORD = _record(count="f8", pieces="i4", may_look_up="?")
# A stretch of text that is merged anew. `join` is the rank of a piece's join with the next, or 0 if not yet known.
PIECE = _record(start="i8", hash="u8", join="i8")
# `size` counts the paid tokens that are made. `cost` is by how many tokens the move in hand has lengthened the text.
# `price` is that of a look-up, and `slot_price` that of a token. `look_ups` is how many more words are looked up.
TALLY = _record(size="i8", look_ups="i8", cost="f8", price="f8", slot_price="f8", logged="i8", free="i8", work="f8")

Records: TypeAlias = NDArray[Any]
Tally: TypeAlias = Any  # one record of TALLY


class Candidates(NamedTuple):
    """If `colours` has any, only those may be tokens. If `ranks` has any, each of them has one rank and one merge."""

    colours: Int64s = np.empty(0, np.int64)
    ranks: Int64s = np.empty(0, np.int64)
    cuts: Int64s = np.empty(0, np.int64)


class Chain(NamedTuple):
    text: Bytes
    word_of: Int32s
    order: Int32s
    shared: UInt16s
    within_limits: UInt16s
    suffix_at: Int32s  # by position: its place in `order`
    candidates: Candidates

    maker: Int32s  # by position, and one more for the end of the text
    words: Records
    rank: Int64s  # by slot; NEVER for a token that is not in the list
    tokens: Records  # by slot
    buckets: Int32s  # by hash: the first slot, or 0
    free: Int32s  # a stack of slots
    tally: Records  # just one

    power: UInt64s  # of HASH_BASE
    pieces: Records
    new_maker: Int64s
    live: Int64s  # rows of a live place and its *deadline*: the rank at which the first of its ends goes
    cost_by_deadline: Float64s
    log: Int64s  # rows of a position and its old maker, or of minus a slot and its old rank

    @staticmethod
    def of(index: Index, candidates: Candidates, maker: Int32s, may_look_up: NDArray[Any], slots: int) -> "Chain":
        """With no token yet. `maker` has OPEN, EDGE and GIVEN."""
        objective, positions = index.objective, index.objective.positions
        suffix_at = np.empty(positions, np.int32)
        suffix_at[index.order] = np.arange(positions, dtype=np.int32)
        words = np.zeros(len(objective.counts), WORD)
        words["count"], words["may_look_up"] = objective.counts, may_look_up
        words["pieces"] = np.add.reduceat(maker[:-1] <= EDGE, objective.word_start[:-1], dtype=np.int32)
        rank = np.full(FIRST_SLOT + slots, NEVER)
        rank[GIVEN] = 0
        tally, room = np.zeros(1, TALLY), int(objective.lengths.max()) + 2
        tally["free"] = slots
        return Chain(
            *(objective.text, objective.word_of, index.order, index.shared, index.within_limits, suffix_at, candidates),
            maker=maker,
            words=words,
            rank=rank,
            tokens=np.zeros(len(rank), TOKEN),
            buckets=np.zeros(1 << (4 * slots).bit_length(), np.int32),
            free=np.arange(FIRST_SLOT, len(rank), dtype=np.int32),
            tally=tally,
            power=np.cumprod(np.append(np.uint64(1), np.full(room, HASH_BASE)), dtype=np.uint64),
            pieces=np.zeros(room, PIECE),
            new_maker=np.zeros(room, np.int64),
            # These two take memory only as far as they are written.
            live=np.zeros((positions + 1, 2), np.int64),
            cost_by_deadline=np.zeros(RANK_BINS + 1),
            log=np.zeros((4 * positions + 8 * room, 2), np.int64),
        )
