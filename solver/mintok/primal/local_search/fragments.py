"""The text as local search sees it: the distinct *fragments* in which a free colour can make a difference."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Int16s, Int64s, Ints, Table, UInt32s, UInt64s, offsets, owners, ranks
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.primal.local_search.spans import Spans, distinct_spans
from mintok.problem.index import Index

# Like the cutting of long fragments, this leaves out edges that the starting vocabulary does not use.
# A fragment keeps this many free colours, or fewer if the tables would have more entries than this for each fragment.
MAX_COLOURS = 12
TABLE_ROOM = 2000
MAX_TABLE = 1 << 26
FRAGMENTS_AT_ONCE = 50_000


class Fragments(NamedTuple):
    """Free colours are numbered from 0. A fragment's table holds its saving under each choice of its colours.

    A *use* is one colour in one fragment. Indices are unsigned, which spares the kernels a test for negative ones.
    """

    first_member: UInt64s  # by fragment
    member: UInt32s  # its colours, in the order of their bits
    first_entry: UInt64s  # by fragment
    table: Int16s
    weight: Int64s  # by fragment: how often it stands in the text
    first_use: UInt64s  # by free colour
    use_fragment: UInt32s
    use_bit: UInt32s
    left_out: float  # the share of the colours' uses that found no room in a table


def split_into_fragments(index: Index, kept: Ints, free: Ints, start: Ints, workers: Workers) -> Fragments:
    """`kept` colours stay chosen, and `free` has the likeliest first. `start` is the vocabulary to start from."""
    spans, weight = distinct_spans(index, kept, free, start, workers)
    is_free = np.flatnonzero(spans.colour < len(free))
    edge_keys = owners(spans.first_edge)[is_free] * np.int64(len(free)) + spans.colour[is_free]
    uses, use_of = np.unique(edge_keys, return_inverse=True)
    fragment, colour = np.divmod(uses, len(free))

    # In each fragment, the colours that the starting vocabulary uses there get the first bits.
    unused = np.bincount(use_of, spans.in_use[is_free], len(uses)) == 0
    order = np.argsort(2 * fragment + unused, kind="stable")
    rank = np.empty(len(uses), np.int64)
    rank[order] = ranks(fragment)
    sizes = np.bincount(fragment, minlength=len(weight))
    limit = _colour_limit(sizes)
    sizes, order = np.minimum(sizes, limit), order[rank[order] < limit]

    needs = np.zeros(len(spans.colour), np.int64)
    needs[is_free] = 1 << np.minimum(rank[use_of], limit)  # a bit beyond the table bars the edge
    first_entry = offsets(1 << sizes)
    by_colour = order[np.argsort(colour[order], kind="stable")]
    return Fragments(
        first_member=offsets(sizes).astype(np.uint64),
        member=colour[order].astype(np.uint32),
        first_entry=first_entry.astype(np.uint64),
        table=_tables(spans, needs, first_entry, limit, workers),
        weight=weight,
        first_use=offsets(np.bincount(colour[order], minlength=len(free))).astype(np.uint64),
        use_fragment=fragment[by_colour].astype(np.uint32),
        use_bit=(1 << rank[by_colour]).astype(np.uint32),
        left_out=1 - len(order) / max(len(uses), 1),
    )


def _colour_limit(sizes: Ints) -> int:
    """The most colours to a fragment with which the tables fit their room."""
    limit = MAX_COLOURS
    while (1 << np.minimum(sizes, limit)).sum() > min(TABLE_ROOM * len(sizes) + (1 << 22), MAX_TABLE):
        limit -= 1
    return limit


def _tables(spans: Spans, needs: Int64s, first_entry: Int64s, limit: int, workers: Workers) -> Int16s:
    table, shape = np.zeros(first_entry[-1], np.int16), (spans.end.max(initial=0) + 1, 1 << limit)

    def fill(low: int, high: int) -> None:
        _fill_tables(spans, needs, first_entry, table, np.zeros(shape, np.int16), low, high)

    workers.share(fill, len(first_entry) - 1, FRAGMENTS_AT_ONCE)
    return table


@kernel
def _fill_tables(
    spans: Spans, needs: Int64s, first_entry: Int64s, table: Int16s, best: Table[Int16s], first: int, last: int
) -> None:
    """`needs` is the bit of each edge's colour, or 0 for a kept one. `best` is scratch space: for each choice,

    best[b] = max(best[b + 1], length - 1 + best[end] for each edge at hand that starts at b)
    """
    for fragment in range(first, last):
        entries = table[first_entry[fragment] : first_entry[fragment + 1]]
        low, edge = spans.first_edge[fragment], spans.first_edge[fragment + 1] - 1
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
