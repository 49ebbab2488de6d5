"""The text as local search sees it: the distinct stretches in which a free colour can make a difference."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Ints, fingerprints, members, offsets, owners, ranks
from mintok.kernel import kernel
from mintok.problem.graph import Edges, Graph, overlapping_runs
from mintok.problem.paths import best_savings

# The two limits below leave out edges that the starting vocabulary does not use, so they can only understate a saving.
# A longer stretch is cut at a token boundary.
LONGEST_PIECE = 24
# A piece keeps this many free colours, or fewer if the tables would have more entries than this for each piece.
MAX_COLOURS = 12
TABLE_ROOM = 2000
MAX_TABLE = 1 << 26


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


class _Spans(NamedTuple):
    """The edges of the pieces, in order of start. The number after the last free colour stands for all kept ones."""

    first_edge: Ints
    start: Ints  # counted from the piece's start
    end: Ints
    colour: Ints
    in_use: Flags


def split_into_pieces(graph: Graph, kept: Ints, free: Ints, used: Edges) -> Pieces:
    """`kept` colours stay chosen, and `free` has the likeliest first. `used` is the segmentation to start from."""
    spans, weight = _distinct_spans(graph, kept, free, used)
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
    _fill_tables(spans, needs, first_entry, table, np.zeros((spans.end.max(initial=0) + 1, 1 << limit), np.int16))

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
def _fill_tables(spans: _Spans, needs: Ints, first_entry: Ints, table: Ints, best: Ints) -> None:
    """`best` is scratch space: by boundary and choice, the most that the edges from there on save."""
    for piece in range(len(first_entry) - 1):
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


def _distinct_spans(graph: Graph, kept: Ints, free: Ints, used: Edges) -> tuple[_Spans, Ints]:
    """The distinct pieces that hold a free colour, and how often each stands in the text."""
    edges = graph.edges_of(np.concatenate([kept, free]))
    number = np.full(int(edges.colour.max(initial=0)) + 1, len(free))
    number[free] = np.arange(len(free))
    start, end, colour = edges.start, edges.end, number[edges.colour]
    positions = len(graph.text)

    cuts_before = offsets(_forced_cuts(positions, start, end, used))
    whole = cuts_before[end] == cuts_before[start + 1]
    start, end, colour = start[whole], end[whole], colour[whole]
    useful = _can_be_used(positions, start, end, colour == len(free))
    start, end, colour = start[useful], end[useful], colour[useful]
    used_end = np.zeros(positions, np.int64)
    used_end[used.start] = used.end
    in_use = used_end[start] == end

    first_edge = overlapping_runs(start, end)
    origin = start[first_edge[:-1]]
    start, end = (side - origin[owners(first_edge)] for side in (start, end))
    # Equal pieces merge. A collision would merely misguide the search, whose result is counted afresh.
    fingerprint = fingerprints(first_edge, (colour << 40) + (start << 20) + end)
    _, sample, kind = np.unique(fingerprint, return_index=True, return_inverse=True)
    weight = np.bincount(kind, graph.weight[origin], len(sample)).astype(np.int64)
    varies = np.flatnonzero(np.diff(offsets(colour < len(free))[first_edge])[sample])
    varies = varies[np.argsort(sample[varies])]
    entries = members(first_edge, sample[varies])
    first_edge = offsets(np.diff(first_edge)[sample[varies]])
    return _Spans(first_edge, start[entries], end[entries], colour[entries], in_use[entries]), weight[varies]


def _forced_cuts(positions: int, start: Ints, end: Ints, used: Edges) -> Flags:
    """By boundary. In a long stretch, each window gives up its token boundary that the fewest edges cross."""

    def crossings(first: Ints, last: Ints) -> Ints:
        return np.cumsum(np.bincount(first + 1, minlength=positions + 1) - np.bincount(last, minlength=positions + 1))

    crossing = crossings(start, end)
    run = np.cumsum(crossing == 0)
    in_long_run = (np.bincount(run)[run] > LONGEST_PIECE) & (crossing > 0)
    places = np.flatnonzero(in_long_run & (crossings(used.start, used.end) == 0))
    window = places // (LONGEST_PIECE // 2)
    order = np.lexsort((crossing[places], window))
    cuts = np.zeros(positions + 1, bool)
    cuts[places[order[np.diff(window[order], prepend=-1) > 0]]] = True
    return cuts


def _can_be_used(positions: int, start: Ints, end: Ints, is_kept: Flags) -> Flags:
    """An edge is of no use where the best path through it, with every colour, does not beat the kept colours alone."""
    saving = end - start - 1.0
    forward, _ = best_savings(positions, start, end, saving)
    mirrored = np.argsort(-end, kind="stable")
    backward, _ = best_savings(positions, positions - end[mirrored], positions - start[mirrored], saving[mirrored])
    shortfall = forward[-1] - (forward[start] + saving + backward[positions - end])
    assured, _ = best_savings(positions, start[is_kept], end[is_kept], saving[is_kept])
    first_edge = overlapping_runs(start, end)
    borders = np.append(start, positions)[first_edge]
    room = np.repeat(np.diff(forward[borders]) - np.diff(assured[borders]), np.diff(first_edge))
    useful: Flags = shortfall < room + is_kept
    return useful
