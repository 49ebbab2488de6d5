"""The text as local search sees it: the distinct stretches in which a free colour can make a difference."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Ints, offsets, owners, ranks
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.primal.local_search.spans import Spans, distinct_spans
from mintok.problem.index import Index

# Like the cutting of long stretches, this leaves out edges that the starting vocabulary does not use.
# A piece keeps this many free colours, or fewer if the tables would have more entries than this for each piece.
MAX_COLOURS = 12
TABLE_ROOM = 2000
MAX_TABLE = 1 << 26
PIECES_AT_ONCE = 50_000


class Pieces(NamedTuple):
    """Free colours are numbered from 0. A piece's table holds its saving under each choice of its colours."""

    first_member: Ints  # by piece
    member: Ints  # its colours, in the order of their bits
    first_entry: Ints  # by piece
    table: Ints
    weight: Ints  # by piece: how often it stands in the text
    first_use: Ints  # by free colour
    use_piece: Ints
    use_bit: Ints
    left_out: float  # the share of the colours' uses that found no room in a table


def split_into_pieces(index: Index, kept: Ints, free: Ints, start: Ints, workers: Workers) -> Pieces:
    """`kept` colours stay chosen, and `free` has the likeliest first. `start` is the vocabulary to start from."""
    spans, weight = distinct_spans(index, kept, free, start, workers)
    is_free = np.flatnonzero(spans.colour < len(free))
    keys, key_of = np.unique(
        owners(spans.first_edge)[is_free] * np.int64(len(free)) + spans.colour[is_free], return_inverse=True
    )
    piece, colour = np.divmod(keys, len(free))
    unused = np.bincount(key_of, spans.in_use[is_free], len(keys)) == 0
    order = np.argsort(2 * piece + unused, kind="stable")
    sizes = np.bincount(piece, minlength=len(weight))
    rank = np.empty(len(keys), np.int64)
    rank[order] = ranks(piece)
    limit = MAX_COLOURS
    while (1 << np.minimum(sizes, limit)).sum() > min(TABLE_ROOM * len(weight) + (1 << 22), MAX_TABLE):
        limit -= 1
    sizes = np.minimum(sizes, limit)
    needs = np.zeros(len(spans.colour), np.int64)
    needs[is_free] = 1 << np.minimum(rank[key_of], limit)  # a bit beyond the table bars the edge
    first_entry = offsets(1 << sizes)
    table = np.zeros(first_entry[-1], np.int16)
    shape = (spans.end.max(initial=0) + 1, 1 << limit)

    def fill(low: int, high: int) -> None:
        _fill_tables(spans, needs, first_entry, table, np.zeros(shape, np.int16), low, high)

    workers.share(fill, len(weight), PIECES_AT_ONCE)

    order = order[rank[order] < limit]
    by_colour = order[np.argsort(colour[order], kind="stable")]
    return Pieces(
        first_member=offsets(sizes).astype(np.uint64),
        member=colour[order].astype(np.uint32),
        first_entry=first_entry.astype(np.uint64),
        table=table,
        weight=weight,
        first_use=offsets(np.bincount(colour[order], minlength=len(free))).astype(np.uint64),
        use_piece=piece[by_colour].astype(np.uint32),
        use_bit=(1 << rank[by_colour]).astype(np.uint32),
        left_out=1 - len(order) / max(len(keys), 1),
    )


@kernel
def _fill_tables(spans: Spans, needs: Ints, first_entry: Ints, table: Ints, best: Ints, first: int, last: int) -> None:
    """`best` is scratch space: by boundary and choice, the most that the edges from there on save."""
    for piece in range(first, last):
        entries = table[first_entry[piece] : first_entry[piece + 1]]
        low, edge = spans.first_edge[piece], spans.first_edge[piece + 1] - 1
        length = 0
        for index in range(low, edge + 1):
            length = max(length, spans.end[index])
        for choice in range(len(entries)):
            best[length, choice] = 0
        for boundary in range(length - 1, -1, -1):
            for choice in range(len(entries)):
                best[boundary, choice] = best[boundary + 1, choice]
            while edge >= low and spans.start[edge] == boundary:
                end, bit = spans.end[edge], needs[edge]
                for choice in range(len(entries)):
                    through = best[end, choice] + (end - boundary - 1) if choice & bit == bit else 0
                    best[boundary, choice] = max(best[boundary, choice], through)
                edge -= 1
        for choice in range(len(entries)):
            entries[choice] = best[0, choice]
