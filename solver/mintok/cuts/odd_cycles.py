"""Short cycles with an odd number of odd arcs, by Dijkstra's method on the two-layer parity graph."""

from typing import NamedTuple

import numpy as np

from mintok.instance.ragged import offsets
from mintok.kernel import Floats, Ints, kernel

# Added to every arc, so that of two equally violated cycles the one with fewer arcs wins.
ARC_PENALTY = 0.002
CYCLES_PER_NODE = 8
MAX_ARCS = 24
# Each search settles at most this many nodes, which keeps the work linear in the size of the graph.
MAX_SETTLED = 400


class Arcs(NamedTuple):
    """Both directions of every arc, grouped by tail and, within a tail, shortest first."""

    first: Ints  # by node
    head: Ints
    odd: Ints
    length: Floats
    name: Ints  # the caller's index of the arc


def shortest_odd_cycles(nodes: int, ends: Ints, odd: Ints, length: Floats, limit: float) -> tuple[Ints, Floats]:
    """Return distinct cycles shorter than `limit`, as rows of arc indices padded with -1, and their lengths."""
    tail, head = np.concatenate([ends[:, 0], ends[:, 1]]), np.concatenate([ends[:, 1], ends[:, 0]])
    order = np.lexsort((np.tile(length, 2), tail))
    name = order % max(len(odd), 1)
    arcs = Arcs(offsets(np.bincount(tail, minlength=nodes)), head[order], odd[name], length[name] + ARC_PENALTY, name)
    cycles = np.full((nodes * CYCLES_PER_NODE, MAX_ARCS), -1, np.int64)
    cycles = cycles[: _search(arcs, limit + 3 * ARC_PENALTY, cycles)]
    salt = np.append(np.random.default_rng(0).integers(1 << 56, size=len(odd)), 0)
    cycles = cycles[np.unique(salt[cycles].sum(axis=1), return_index=True)[1]]
    total = np.append(length, 0.0)[cycles].sum(axis=1)
    return cycles[total < limit], total[total < limit]


@kernel
def _push(keys: Floats, items: Ints, size: int, key: float, item: int) -> None:
    while size > 0 and keys[(size - 1) >> 1] > key:
        keys[size], items[size] = keys[(size - 1) >> 1], items[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], items[size] = key, item


@kernel
def _pop(keys: Floats, items: Ints, size: int) -> None:
    size -= 1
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
def _search(arcs: Arcs, limit: float, cycles: Ints) -> int:
    """A state is 2 * node + parity. An arc from one settled state to the mirror image of another closes an odd
    cycle, so each search need only go half way round. It keeps the best cycle for each arc that leaves the source.
    """
    states = 2 * (len(arcs.first) - 1)
    distance = np.empty(states)
    reached_from = np.zeros(states, np.int64)  # the last source, plus one, whose search met the state
    settled_from = np.zeros(states, np.int64)
    parent, parent_arc, branch = np.empty(states, np.int64), np.empty(states, np.int64), np.empty(states, np.int64)
    keys, items = np.empty(2 * len(arcs.head) + 2), np.empty(2 * len(arcs.head) + 2, np.int64)
    best, closing = np.empty(len(arcs.head)), np.empty((len(arcs.head), 3), np.int64)
    count = 0
    for source in range(len(arcs.first) - 1):
        root, stamp = 2 * source, source + 1
        best[arcs.first[source] : arcs.first[source + 1]] = limit
        distance[root], reached_from[root], branch[root] = 0.0, stamp, -1
        keys[0], items[0] = 0.0, root
        size, settled = 1, 0
        while size and settled < MAX_SETTLED:
            state = items[0]
            _pop(keys, items, size)
            size -= 1
            if settled_from[state] == stamp:
                continue
            settled_from[state] = stamp
            settled += 1
            for arc in range(arcs.first[state >> 1], arcs.first[(state >> 1) + 1]):
                further = distance[state] + arcs.length[arc]
                if further >= limit:
                    break
                target = 2 * arcs.head[arc] + ((state & 1) ^ arcs.odd[arc])
                mirror = target ^ 1
                if settled_from[mirror] == stamp and branch[mirror] != branch[state]:
                    leaving = branch[state]
                    if further + distance[mirror] < best[leaving]:
                        best[leaving] = further + distance[mirror]
                        closing[leaving, 0], closing[leaving, 1], closing[leaving, 2] = state, arc, mirror
                fresh = reached_from[target] != stamp
                if further < limit / 2 and target >> 1 != source and (fresh or further < distance[target]):
                    distance[target], reached_from[target] = further, stamp
                    parent[target], parent_arc[target] = state, arc
                    branch[target] = arc if state == root else branch[state]
                    _push(keys, items, size, further, target)
                    size += 1
        for _ in range(CYCLES_PER_NODE):
            leaving, least = -1, limit
            for arc in range(arcs.first[source], arcs.first[source + 1]):
                if best[arc] < least:
                    leaving, least = arc, best[arc]
            if leaving < 0:
                break
            best[leaving] = limit
            cycles[count, 0] = arcs.name[closing[leaving, 1]]
            used = 1
            for side in (0, 2):
                state = closing[leaving, side]
                while state != root and used <= MAX_ARCS:
                    if used < MAX_ARCS:
                        cycles[count, used] = arcs.name[parent_arc[state]]
                    used += 1
                    state = parent[state]
            if used <= MAX_ARCS:
                count += 1
            else:
                cycles[count] = -1
    return count
