"""Short cycles with an odd number of odd arcs, by Dijkstra's method on the two-layer parity graph."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.kernel import kernel
from mintok.parallel import Workers

MAX_ARCS = 20
# Each search settles at most this many nodes and follows this many arcs, which keeps the work linear in the graph.
MAX_SETTLED = 400
MAX_FOLLOWED = 30_000
SOURCES_AT_ONCE = 256


class Arcs(NamedTuple):
    """Both directions of every arc, grouped by tail and, within a tail, shortest first."""

    first: Ints  # by node
    state: Ints  # 2 * head + (1 if the arc is odd)
    length: Floats
    name: Ints  # the caller's index of the arc


def shortest_odd_cycles(nodes: int, ends: Ints, odd: Ints, length: Floats, limit: float, workers: Workers) -> Ints:
    """Distinct cycles shorter than `limit`, about one through each arc, as rows of arc indices padded with -1."""
    by_length = np.argsort(length)
    order = np.argsort(ends[by_length].ravel().astype(np.min_scalar_type(nodes)), kind="stable")
    name, side = by_length[order >> 1], order & 1
    first = offsets(np.bincount(ends.ravel(), minlength=nodes))
    arcs = Arcs(first, 2 * ends[name, 1 - side] + odd[name], length[name], name)

    def search(low: int, high: int) -> Ints:
        found = np.full((first[high] - first[low], MAX_ARCS), -1, np.int32)
        return found[: _search(arcs, low, high, limit, found)].copy()

    cycles = np.concatenate(workers.share(search, nodes, SOURCES_AT_ONCE))
    salt = np.append(np.random.default_rng(0).integers(1 << 56, size=len(odd)), 0)
    distinct: Ints = cycles[np.unique(salt[cycles].sum(axis=1), return_index=True)[1]]
    return distinct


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
def _search(arcs: Arcs, first_source: int, end_source: int, limit: float, cycles: Ints) -> int:
    """A state is 2 * node + parity. An arc from one settled state to the mirror image of another closes an odd
    cycle, so each search need only go half way round. It keeps the best cycle for each arc at the source.
    """
    states = 2 * (len(arcs.first) - 1)
    distance = np.empty(states)
    reached_from = np.zeros(states, np.int64)  # the last source, plus one, whose search met the state
    settled_from = np.zeros(states, np.int64)
    parent, parent_arc, branch = np.empty(states, np.int64), np.empty(states, np.int64), np.empty(states, np.int64)
    keys, items = np.empty(2 * len(arcs.name) + 2), np.empty(2 * len(arcs.name) + 2, np.int64)
    best, closing = np.empty(len(arcs.name)), np.empty((len(arcs.name), 3), np.int64)
    count = 0
    for source in range(first_source, end_source):
        root, stamp = 2 * source, source + 1
        for arc in range(arcs.first[source], arcs.first[source + 1]):
            best[arcs.name[arc]] = limit
        distance[root], reached_from[root], branch[root] = 0.0, stamp, -1
        keys[0], items[0] = 0.0, root
        size, settled, followed = 1, 0, 0
        while size and settled < MAX_SETTLED and followed < MAX_FOLLOWED:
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
                followed += 1
                target = arcs.state[arc] ^ (state & 1)
                mirror = target ^ 1
                if settled_from[mirror] == stamp and branch[mirror] != branch[state]:
                    total = further + distance[mirror]
                    for end in (branch[state], arcs.name[arc] if mirror == root else branch[mirror]):
                        if total < best[end]:
                            best[end] = total
                            closing[end, 0], closing[end, 1], closing[end, 2] = state, arcs.name[arc], mirror
                fresh = reached_from[target] != stamp
                if further < limit / 2 and target >> 1 != source and (fresh or further < distance[target]):
                    distance[target], reached_from[target] = further, stamp
                    parent[target], parent_arc[target] = state, arcs.name[arc]
                    branch[target] = arcs.name[arc] if state == root else branch[state]
                    _push(keys, items, size, further, target)
                    size += 1
        for arc in range(arcs.first[source], arcs.first[source + 1]):
            end = arcs.name[arc]
            if best[end] < limit:
                cycles[count, 0] = closing[end, 1]
                used = 1
                for side in (0, 2):
                    state = closing[end, side]
                    while state != root and used <= MAX_ARCS:
                        if used < MAX_ARCS:
                            cycles[count, used] = parent_arc[state]
                        used += 1
                        state = parent[state]
                if used <= MAX_ARCS:
                    count += 1
                else:
                    cycles[count] = -1
    return count
