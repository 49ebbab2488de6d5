"""Annealing over the free colours.

The effect of flipping each colour is kept up to date, and a flip looks only at the pieces that hold its colour.
A move is one random flip and the chain of gainful flips that it opens, so swapping rival tokens is one step. The
budget is a price that rises with the size of the vocabulary; only vocabularies that fit are remembered.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Floats, Ints, owners
from mintok.kernel import kernel
from mintok.primal.local_search.pieces import Pieces

LONGEST_CHAIN = 6
# The places in `State.totals`.
SAVING, SIZE, BEST_SAVING, WORK, STAMP, CHANGED, TOUCHED = range(7)


class State(NamedTuple):
    chosen: Flags  # by free colour
    effect: Ints  # by colour: the tokens that flipping it would save
    choice: Ints  # by piece: a bit for each of its colours
    best: Flags
    changed: Ints  # the colours that may differ from `best`
    is_changed: Flags
    touched: Ints  # the colours whose effect rose during this move
    stamp: Ints  # by colour: the last move that touched it; negative if that move flipped it
    totals: Ints
    random: Ints


class Schedule(NamedTuple):
    budget: int
    price: float
    temperature: float
    work: int  # in table entries read


def choices(pieces: Pieces, chosen: Flags) -> Ints:
    """By piece, a bit for each of its colours that is chosen."""
    bits = pieces.use_bit * chosen[owners(pieces.first_use.astype(np.int64))]
    return np.bincount(pieces.use_piece, bits, len(pieces.weight)).astype(np.uint32)


def start_state(pieces: Pieces, chosen: Flags, budget: int, seed: int) -> State:
    colours = len(chosen)
    colour, piece = owners(pieces.first_use.astype(np.int64)), pieces.use_piece
    choice = choices(pieces, chosen)
    entry = pieces.first_entry[piece]
    change = pieces.table[entry + (choice[piece] ^ pieces.use_bit)] - pieces.table[entry + choice[piece]]
    state = State(
        chosen=chosen.copy(),
        effect=np.bincount(colour, pieces.weight[piece] * change, colours).astype(np.int64),
        choice=choice,
        best=chosen.copy(),
        changed=np.zeros(colours, np.int64),
        is_changed=np.zeros(colours, bool),
        touched=np.zeros(colours + 1, np.uint32),
        stamp=np.zeros(colours, np.int64),
        totals=np.zeros(7, np.int64),
        random=np.array([seed], np.uint64),
    )
    state.totals[SIZE] = chosen.sum()
    state.totals[BEST_SAVING] = 0 if chosen.sum() <= budget else -(2**62)
    return state


@kernel
def flip(pieces: Pieces, state: State, colour: int) -> None:
    totals, effect, stamp, table, member_end = (
        state.totals,
        state.effect,
        state.stamp,
        pieces.table,
        pieces.first_member[1:],
    )
    state.chosen[colour] = not state.chosen[colour]
    totals[SIZE] += 1 if state.chosen[colour] else -1
    totals[SAVING] += effect[colour]
    move, touched, work = totals[STAMP], totals[TOUCHED], 10
    stamp[colour] = -move
    if not state.is_changed[colour]:
        state.is_changed[colour] = True
        state.changed[totals[CHANGED]] = colour
        totals[CHANGED] += 1
    for use in range(pieces.first_use[colour], pieces.first_use[colour + 1]):
        piece = pieces.use_piece[use]
        entry, weight, old = pieces.first_entry[piece], pieces.weight[piece], np.uint64(state.choice[piece])
        new, bit = old ^ np.uint64(pieces.use_bit[use]), np.uint64(1)
        state.choice[piece] = new
        gained = table[entry + new] - table[entry + old]
        for place in range(pieces.first_member[piece], member_end[piece]):
            other = pieces.member[place]
            change = table[entry + (new ^ bit)] - table[entry + (old ^ bit)] - gained
            effect[other] += weight * change
            bit += bit
            work += 1
            # Written without a branch, which the processor would often mispredict.
            is_new = (change > 0) & (abs(stamp[other]) != move)
            state.touched[np.uint64(touched)] = other
            stamp[other] += is_new * (move - stamp[other])
            touched += is_new
    totals[TOUCHED] = touched
    totals[WORK] += work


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
