"""The substring enumerator: names every occurrence of every substring by its colour."""

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.kernel import kernel


@kernel
def enumerate_colours(text: Ints, longest: Ints, weight: Floats, first_slot: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the colour of each slot, and each colour's length and number of occurrences in the text.

    The substring of `length` bytes at `position`, up to `longest[position]`, has the slot
    `first_slot[position] + length - 2`. Positions that agree on their first bytes form a group, which is one
    colour, and the next byte splits it. Nothing is hashed, and the work is linear in the number of slots.
    """
    slots = first_slot[-1]
    slot_colour = np.empty(slots, np.int32)
    colour_length = np.empty(slots, np.int32)
    occurrences = np.empty(slots, np.float64)
    order = np.empty(len(text), np.int32)
    for position in range(len(text)):
        order[position] = position
    spare = np.empty(len(text), np.int32)
    bucket = np.zeros(256, np.int64)
    seen = np.empty(256, np.int64)
    colours = 0
    groups = [(0, len(text), 0)]
    while len(groups):
        low, high, length = groups.pop()
        total = 0.0
        growing = distinct = 0
        for index in range(low, high):
            position = order[index]
            total += weight[position]
            if length >= 2:
                slot_colour[first_slot[position] + length - 2] = colours
            if length < longest[position]:
                spare[growing] = position
                growing += 1
                byte = text[position + length]
                if bucket[byte] == 0:
                    seen[distinct] = byte
                    distinct += 1
                bucket[byte] += 1
        if length >= 2:
            colour_length[colours] = length
            occurrences[colours] = total
            colours += 1
        for index in range(distinct):
            size = bucket[seen[index]]
            bucket[seen[index]] = low
            groups.append((low, low + size, length + 1))
            low += size
        for index in range(growing):
            byte = text[spare[index] + length]
            order[bucket[byte]] = spare[index]
            bucket[byte] += 1
        for index in range(distinct):
            bucket[seen[index]] = 0
    return slot_colour, colour_length[:colours], occurrences[:colours]


@kernel
def number_edges(slot_colour: Ints, first_slot: Ints, next_edge: Ints) -> tuple[Ints, Ints]:
    """Number the edges colour by colour, from `next_edge`. Return each slot's edge and each edge's position."""
    slot_edge = np.empty(len(slot_colour), np.int32)
    edge_start = np.empty(len(slot_colour), np.int32)
    for position in range(len(first_slot) - 1):
        for slot in range(first_slot[position], first_slot[position + 1]):
            edge = next_edge[slot_colour[slot]]
            next_edge[slot_colour[slot]] += 1
            slot_edge[slot] = edge
            edge_start[edge] = position
    return slot_edge, edge_start
