"""Annealing over the free colours.

The effect of flipping each colour is kept up to date, and a flip re-segments only the pieces that hold its colour.
A move is one random flip and the chain of gainful flips that it opens, so swapping rival tokens is one step. The
budget is a price that rises with the size of the vocabulary; only vocabularies that fit are remembered.
"""

from typing import NamedTuple

import numpy as np

from mintok.kernel import Flags, Floats, Ints, kernel
from mintok.rounding.pieces import Pieces

LONGEST_CHAIN = 6
# The places in `State.totals`.
SAVING, SIZE, BEST_SAVING, WORK, STAMP, CHANGED, TOUCHED = range(7)


class State(NamedTuple):
    chosen: Flags  # by free colour; the last place stands for the kept colours
    effect: Ints  # by colour: the tokens that flipping it would save
    piece_saving: Ints
    edge_effect: Ints  # a piece's share of a colour's effect, held by one of the colour's edges there
    best: Flags
    changed: Ints  # the colours that may differ from `best`
    is_changed: Flags
    touched: Ints  # the colours whose effect rose during this move
    stamp: Ints  # by colour: the last move that touched it
    holder: Ints  # by colour, within one piece: the edge that holds its effect
    paths: Ints  # three rows of scratch space by boundary
    totals: Ints
    random: Ints


class Schedule(NamedTuple):
    budget: int
    price: float
    temperature: float
    work: int  # in edges visited


def start_state(pieces: Pieces, chosen: Flags, seed: int) -> State:
    colours = len(chosen) + 1
    state = State(
        chosen=np.append(chosen, True),
        effect=np.zeros(colours, np.int64),
        piece_saving=np.zeros(len(pieces.weight), np.int32),
        edge_effect=np.zeros(len(pieces.colour), np.int32),
        best=np.append(chosen, True),
        changed=np.zeros(colours, np.int64),
        is_changed=np.zeros(colours, bool),
        touched=np.zeros(colours, np.int64),
        stamp=np.zeros(colours, np.int64),
        holder=np.zeros(colours, np.uint64),
        paths=np.zeros((3, int(pieces.length.max(initial=0)) + 1), np.int32),
        totals=np.zeros(7, np.int64),
        random=np.array([seed], np.uint64),
    )
    resegment(pieces, state, np.arange(len(pieces.weight), dtype=np.uint32))
    state.totals[SIZE], state.totals[BEST_SAVING] = chosen.sum(), state.totals[SAVING]
    return state


@kernel
def resegment(pieces: Pieces, state: State, which: Ints) -> None:
    """Bring the saving and the effects up to date for these pieces.

    Adding a colour is credited with its best single edge in a piece, which may understate it. The saving is exact.
    """
    start, end, colour, chosen = pieces.start, pieces.end, pieces.colour, state.chosen
    ahead, behind, without = state.paths[0], state.paths[1], state.paths[2]
    kept, one, piece_end = len(chosen) - 1, np.uint64(1), pieces.first_edge[1:]
    for piece in which:
        low, high, length, weight = (
            pieces.first_edge[piece],
            piece_end[piece],
            pieces.length[piece],
            pieces.weight[piece],
        )
        state.totals[WORK] += 3 * np.int64(high - low)
        # The fewest tokens before and after each boundary.
        position = 0
        for boundary in range(length + 1):
            ahead[boundary], behind[boundary] = boundary, length - boundary
        for edge in range(low, high):
            while position < start[edge]:
                ahead[position + 1] = min(ahead[position + 1], ahead[position] + 1)
                position += 1
            ahead[end[edge]] = min(ahead[end[edge]], ahead[start[edge]] + (1 if chosen[colour[edge]] else length))
        position, edge = length, high
        while position > 0:
            position -= 1
            fewest = behind[position + 1] + 1
            while edge > low and start[edge - one] == position:
                edge -= one
                fewest = min(fewest, behind[end[edge]] + (1 if chosen[colour[edge]] else length))
                state.holder[colour[edge]] = high
            behind[position] = fewest
        fewest = behind[0]
        state.totals[SAVING] += weight * (length - fewest - state.piece_saving[piece])
        state.piece_saving[piece] = length - fewest

        for edge in range(low, high):
            flipped = colour[edge]
            if flipped == kept:
                continue
            effect = fewest - (ahead[start[edge]] + 1 + behind[end[edge]])
            if effect < 0 or state.holder[flipped] != high:
                effect = 0
            elif chosen[flipped]:
                state.holder[flipped] = edge
                without[length], position, other = 0, length, high
                while position > 0:
                    position -= 1
                    least = without[position + 1] + 1
                    while other > low and start[other - one] == position:
                        other -= one
                        usable = chosen[colour[other]] and colour[other] != flipped
                        least = min(least, without[end[other]] + (1 if usable else length))
                    without[position] = least
                effect = fewest - without[0]
                state.totals[WORK] += np.int64(high - low)
            elif effect > 0:
                state.holder[flipped] = edge
            change = effect - state.edge_effect[edge]
            if change:
                state.edge_effect[edge] = effect
                state.effect[flipped] += weight * change
                if change > 0 and abs(state.stamp[flipped]) != state.totals[STAMP]:
                    state.stamp[flipped] = state.totals[STAMP]
                    state.touched[state.totals[TOUCHED]] = flipped
                    state.totals[TOUCHED] += 1


@kernel
def flip(pieces: Pieces, state: State, colour: int) -> None:
    """A negative stamp keeps the colour from flipping again in this move."""
    state.chosen[colour] = not state.chosen[colour]
    state.totals[SIZE] += 1 if state.chosen[colour] else -1
    state.stamp[colour] = -state.totals[STAMP]
    if not state.is_changed[colour]:
        state.is_changed[colour] = True
        state.changed[state.totals[CHANGED]] = colour
        state.totals[CHANGED] += 1
    resegment(pieces, state, pieces.use[pieces.first_use[colour] : pieces.first_use[colour + 1]])


@kernel
def _uniform(state: Ints) -> float:
    """SplitMix64, so that a seed means the same on every platform."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((bits >> np.uint64(11)) * 2.0**-53)


@kernel
def anneal(pieces: Pieces, state: State, schedule: Schedule, proposal: Floats) -> float:
    """Make moves at one temperature, and return the price at which the vocabulary keeps to its budget.

    `proposal` is the running sum of the chances with which the colours start a move.
    """
    totals, chosen, effect = state.totals, state.chosen, state.effect
    price, stiffness = schedule.price, schedule.temperature / 4
    chain = np.empty(LONGEST_CHAIN, np.int64)
    enough = totals[WORK] + schedule.work
    while totals[WORK] < enough:
        totals[WORK] += 20
        totals[STAMP] += 1
        totals[TOUCHED] = 0
        saving, excess = totals[SAVING], totals[SIZE] - schedule.budget
        price = max(price + stiffness * excess / len(proposal), 0.0)
        colour = np.searchsorted(proposal, _uniform(state.random) * proposal[-1])
        tolerated = schedule.temperature * np.log(_uniform(state.random) + 1e-300)
        links, gain = 0, 0.0
        while colour >= 0:
            flip(pieces, state, colour)
            chain[links] = colour
            links += 1
            over = totals[SIZE] - schedule.budget
            gain = totals[SAVING] - saving - (over - excess) * (price + stiffness * (over + excess) / 2)
            if over <= 0 and totals[SAVING] > totals[BEST_SAVING]:
                totals[BEST_SAVING] = totals[SAVING]
                for changed in state.changed[: totals[CHANGED]]:
                    state.best[changed], state.is_changed[changed] = chosen[changed], False
                totals[CHANGED] = 0
            colour, most = -1, 0.0
            for other in state.touched[: totals[TOUCHED] if links < LONGEST_CHAIN else 0]:
                step = -1 if chosen[other] else 1
                worth = effect[other] - step * (price + stiffness * (over + step / 2))
                if worth > most and state.stamp[other] > 0:
                    colour, most = other, worth
        if gain < tolerated:
            for link in range(links):
                flip(pieces, state, chain[link])
    return price
