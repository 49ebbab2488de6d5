"""The text as local search sees it: the distinct stretches in which a free colour can make a difference."""

from typing import NamedTuple

import numpy as np

from mintok.instance.graph import Edges, Graph
from mintok.instance.paths import best_savings
from mintok.instance.ragged import members, offsets, owners
from mintok.kernel import Flags, Ints

# A longer stretch is cut at a token boundary of the starting vocabulary, at the cost of the edges that cross there.
LONGEST_PIECE = 32


class Pieces(NamedTuple):
    """Free colours are numbered from 0. The number after the last stands for every colour that stays chosen."""

    first_edge: Ints
    start: Ints  # by edge, counted from its piece's start; edges are in order of start
    end: Ints
    colour: Ints
    length: Ints
    weight: Ints  # how often the piece stands in the text
    first_use: Ints  # by free colour
    use: Ints  # the pieces in which it has an edge


def split_into_pieces(graph: Graph, kept: Ints, free: Ints, used: Edges) -> Pieces:
    """`kept` colours stay chosen. `used` is the segmentation under the vocabulary that the search starts from."""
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

    first_edge = _stretches(start, end)
    piece = owners(first_edge)
    origin = start[first_edge[:-1]]
    start, end = start - origin[piece], end - origin[piece]
    mixed = ((colour << 40) + (start << 20) + end).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    # Equal pieces merge. A collision would merely misguide the search, whose result is counted afresh.
    fingerprint = np.diff(np.append(np.uint64(0), np.cumsum(mixed ^ mixed >> np.uint64(32)))[first_edge])
    _, sample, kind = np.unique(fingerprint, return_index=True, return_inverse=True)
    weight = np.bincount(kind, graph.weight[origin], len(sample)).astype(np.int64)
    varies = np.flatnonzero(np.diff(offsets(colour < len(free))[first_edge])[sample])
    varies = varies[np.argsort(sample[varies])]
    sample, weight = sample[varies], weight[varies]

    entries = members(first_edge, sample)
    first_edge = offsets(np.diff(first_edge)[sample])
    start, end, colour = start[entries], end[entries], colour[entries]
    length = np.zeros(len(sample), np.int64)
    np.maximum.at(length, owners(first_edge), end)
    uses = np.sort(colour << 32 | owners(first_edge))
    uses = uses[np.diff(uses, prepend=-1) > 0]
    return Pieces(
        first_edge=first_edge.astype(np.uint64),
        start=start.astype(np.uint32),
        end=end.astype(np.uint32),
        colour=colour.astype(np.uint32),
        length=length,
        weight=weight,
        first_use=np.searchsorted(uses, np.arange(len(free) + 1) << 32).astype(np.uint64),
        use=(uses & 0xFFFFFFFF).astype(np.uint32),
    )


def _stretches(start: Ints, end: Ints) -> Ints:
    """The first edge of each run of overlapping edges, and the number of edges."""
    reach = np.append(0, np.maximum.accumulate(end))[:-1]
    return np.append(np.flatnonzero(start >= reach), len(start))


def _forced_cuts(positions: int, start: Ints, end: Ints, used: Edges) -> Flags:
    """By boundary. In a long stretch, each window gives up its token boundary that the fewest edges cross."""

    def crossings(first: Ints, last: Ints) -> Ints:
        return np.cumsum(np.bincount(first + 1, minlength=positions + 1) - np.bincount(last, minlength=positions + 1))

    crossing = crossings(start, end)
    run = np.cumsum(crossing == 0)
    in_long_run = (np.bincount(run)[run] > LONGEST_PIECE) & (crossing > 0)
    places = np.flatnonzero(in_long_run & (crossings(used.start, used.end) == 0))
    window = places // (LONGEST_PIECE * 3 // 4)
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
    first_edge = _stretches(start, end)
    borders = np.append(start, positions)[first_edge]
    room = np.repeat(np.diff(forward[borders]) - np.diff(assured[borders]), np.diff(first_edge))
    useful: Flags = shortfall < room + is_kept
    return useful
