"""Short cycles with an odd number of odd arcs, by Dijkstra's method on the two-layer parity graph.

A *state* is 2 * node + the parity of the odd arcs on the way there. SciPy's Dijkstra can neither stop after a fixed
amount of work nor meet in the middle, and returns a distance for every node from every source.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Int32s, Int64s, Ints, Table, offsets
from mintok.kernel import kernel, subroutine
from mintok.parallel import Workers

MAX_ARCS = 20
# Each search settles at most this many nodes and follows this many arcs, which keeps the work linear in the graph.
MAX_SETTLED = 400
MAX_FOLLOWED = 30_000
SOURCES_AT_ONCE = 256


class Arcs(NamedTuple):
    """Both directions of every arc, grouped by tail and, within a tail, shortest first."""

    first: Int64s  # by node
    state: Int64s  # 2 * head + (1 if the arc is odd)
    length: Float64s
    number: Int64s  # the caller's index of the arc


def shortest_odd_cycles(nodes: int, ends: Ints, odd: Ints, length: Float64s, limit: float, workers: Workers) -> Ints:
    """Distinct cycles shorter than `limit`, about one through each arc, as rows of arc indices padded with -1."""
    by_length = np.argsort(length)
    order = np.argsort(ends[by_length].ravel().astype(np.min_scalar_type(nodes)), kind="stable")
    number, side = by_length[order >> 1], order & 1
    first = offsets(np.bincount(ends.ravel(), minlength=nodes))
    arcs = Arcs(first, 2 * ends[number, 1 - side] + odd[number], length[number], number)

    def search(low: int, high: int) -> Ints:
        found = np.full((first[high] - first[low], MAX_ARCS), -1, np.int32)
        return found[: _search(arcs, low, high, limit, found)].copy()

    cycles = np.concatenate(workers.share(search, nodes, SOURCES_AT_ONCE))
    # The sum of a random number for each arc names a cycle, wherever it starts.
    salt = np.append(np.random.default_rng(0).integers(1 << 56, size=len(odd)), 0)
    distinct: Ints = cycles[np.unique(salt[cycles].sum(axis=1), return_index=True)[1]]
    return distinct


@subroutine
def _heap_push(keys: Float64s, items: Int64s, size: int, key: float, item: int) -> None:
    while size > 0 and keys[(size - 1) >> 1] > key:
        keys[size], items[size] = keys[(size - 1) >> 1], items[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], items[size] = key, item


@subroutine
def _heap_pop(keys: Float64s, items: Int64s, size: int) -> None:
    """`size` is that of the heap without its first item."""
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[size]:
            break
        keys[hole], items[hole] = keys[child], items[child]
        hole = child
    keys[hole], items[hole] = keys[size], items[size]


@kernel
def _search(arcs: Arcs, first_source: int, end_source: int, limit: float, cycles: Table[Int32s]) -> int:
    """Write the best cycle through each arc at each of these sources, and return how many there are.

    An arc from one settled state to the *mirror* of another, its node with the other parity, closes an odd cycle. So
    each search need only go half way round.
    """
    states = 2 * (len(arcs.first) - 1)
    distance = np.empty(states)
    reached_from = np.zeros(states, np.int64)  # the last source, plus one, whose search met the state
    settled_from = np.zeros(states, np.int64)
    parent, parent_arc = np.empty(states, np.int64), np.empty(states, np.int64)
    first_arc = np.empty(states, np.int64)  # of the path from the source
    keys, items = np.empty(2 * len(arcs.number) + 2), np.empty(2 * len(arcs.number) + 2, np.int64)
    # By arc at the source: the length of its best cycle, and the state, arc and state that close it.
    best, closing = np.empty(len(arcs.number)), np.empty((len(arcs.number), 3), np.int64)
    count = 0
    for source in range(first_source, end_source):
        root, stamp = 2 * source, source + 1
        for arc in range(arcs.first[source], arcs.first[source + 1]):
            best[arcs.number[arc]] = limit
        distance[root], reached_from[root], first_arc[root] = 0.0, stamp, -1
        keys[0], items[0] = 0.0, root
        size, settled, followed = 1, 0, 0
        while size and settled < MAX_SETTLED and followed < MAX_FOLLOWED:
            state = items[0]
            size -= 1
            _heap_pop(keys, items, size)
            if settled_from[state] == stamp:
                continue
            settled_from[state] = stamp
            settled += 1
            for arc in range(arcs.first[state >> 1], arcs.first[(state >> 1) + 1]):
                through = distance[state] + arcs.length[arc]
                if through >= limit:
                    break
                followed += 1
                target = arcs.state[arc] ^ (state & 1)
                mirror = target ^ 1
                if settled_from[mirror] == stamp and first_arc[mirror] != first_arc[state]:
                    total = through + distance[mirror]
                    for end in (first_arc[state], arcs.number[arc] if mirror == root else first_arc[mirror]):
                        if total < best[end]:
                            best[end] = total
                            closing[end, 0], closing[end, 1], closing[end, 2] = state, arcs.number[arc], mirror
                fresh = reached_from[target] != stamp
                if through < limit / 2 and target >> 1 != source and (fresh or through < distance[target]):
                    distance[target], reached_from[target] = through, stamp
                    parent[target], parent_arc[target] = state, arcs.number[arc]
                    first_arc[target] = arcs.number[arc] if state == root else first_arc[state]
                    _heap_push(keys, items, size, through, target)
                    size += 1
        for arc in range(arcs.first[source], arcs.first[source + 1]):
            end = arcs.number[arc]
            if best[end] < limit:
                count += _trace(closing[end], root, parent, parent_arc, cycles[count])
    return count


@subroutine
def _trace(closing: Int64s, root: int, parent: Int64s, parent_arc: Int64s, cycle: Int32s) -> bool:
    """Write the closing arc and the paths from its two states to the root, or return False if they do not fit."""
    cycle[0], size = closing[1], 1
    for state in (closing[0], closing[2]):
        while state != root:
            if size == MAX_ARCS:
                cycle[:] = -1
                return False
            cycle[size], state = parent_arc[state], parent[state]
            size += 1
    return True
