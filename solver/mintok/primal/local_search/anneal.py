"""Annealing over the free colours.

The effect of flipping each colour is kept up to date, and a flip looks only at the fragments that hold its colour.
A move is one random flip and the chain of gainful flips that it opens, so swapping rival tokens is one step. The
budget is a price that rises with the size of the vocabulary; only vocabularies that fit are remembered.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Int64s, UInt32s, UInt64s, owners
from mintok.kernel import kernel, subroutine
from mintok.primal.local_search.fragments import Fragments

LONGEST_CHAIN = 6
# The places in `State.totals`: the tokens saved since the start, the number of chosen colours, the saving of `best`,
# the work done, the number of the move, and how much of `changed` and `touched` is filled.
SAVING, SIZE, BEST_SAVING, WORK, STAMP, CHANGED, TOUCHED = range(7)


class State(NamedTuple):
    chosen: Flags  # by free colour
    effect: Int64s  # by colour: the tokens that flipping it would save
    choice: UInt32s  # by fragment: a bit for each of its colours
    best: Flags
    changed: Int64s  # the colours that may differ from `best`
    is_changed: Flags
    touched: UInt32s  # the colours whose effect rose during this move
    stamp: Int64s  # by colour: the last move that touched it; negative if that move flipped it
    totals: Int64s
    random: UInt64s


class Schedule(NamedTuple):
    budget: int
    price: float
    temperature: float
    work: int  # in table entries read


def choices(fragments: Fragments, chosen: Flags) -> UInt32s:
    """By fragment, a bit for each of its colours that is chosen."""
    bits = fragments.use_bit * chosen[owners(fragments.first_use.astype(np.int64))]
    return np.bincount(fragments.use_fragment, bits, len(fragments.weight)).astype(np.uint32)


def start_state(fragments: Fragments, chosen: Flags, budget: int, seed: int) -> State:
    colours = len(chosen)
    colour, fragment = owners(fragments.first_use.astype(np.int64)), fragments.use_fragment
    choice = choices(fragments, chosen)
    entry = fragments.first_entry[fragment]
    table, now = fragments.table, choice[fragment]
    change = table[entry + (now ^ fragments.use_bit)] - table[entry + now]
    state = State(
        chosen=chosen.copy(),
        effect=np.bincount(colour, fragments.weight[fragment] * change, colours).astype(np.int64),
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


@subroutine
def flip(fragments: Fragments, state: State, colour: int) -> None:
    """Flip a colour, and update the effect of every colour that shares a fragment with it.

    effect[c] = the sum, over c's fragments, of weight * (table[choice with c flipped] - table[choice])
    """
    totals, effect, stamp = state.totals, state.effect, state.stamp
    table, member_end = fragments.table, fragments.first_member[1:]
    state.chosen[colour] = not state.chosen[colour]
    totals[SIZE] += 1 if state.chosen[colour] else -1
    totals[SAVING] += effect[colour]
    move, touched, work = totals[STAMP], totals[TOUCHED], 10
    stamp[colour] = -move
    if not state.is_changed[colour]:
        state.is_changed[colour] = True
        state.changed[totals[CHANGED]] = colour
        totals[CHANGED] += 1
    for use in range(fragments.first_use[colour], fragments.first_use[colour + 1]):
        fragment = fragments.use_fragment[use]
        entry, weight = fragments.first_entry[fragment], fragments.weight[fragment]
        old = np.uint64(state.choice[fragment])
        new, bit = old ^ np.uint64(fragments.use_bit[use]), np.uint64(1)
        state.choice[fragment] = new
        gained = table[entry + new] - table[entry + old]
        for place in range(fragments.first_member[fragment], member_end[fragment]):
            other = fragments.member[place]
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


@subroutine
def _uniform(state: UInt64s) -> float:
    """SplitMix64, so that a seed means the same on every platform."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((bits >> np.uint64(11)) * 2.0**-53)


@kernel
def anneal(fragments: Fragments, state: State, schedule: Schedule, proposal: Float64s) -> float:
    """Make moves at one temperature, and return the price at which the vocabulary keeps to its budget.

    `proposal` is the running sum of the chances with which the colours start a move. With e for the excess of the
    vocabulary over its budget, a move stands by the Metropolis rule on

        saving - price * e - curvature * e**2 / 2
    """
    totals, chosen, effect = state.totals, state.chosen, state.effect
    price, curvature = schedule.price, schedule.temperature / 4
    chain = np.empty(LONGEST_CHAIN, np.int64)
    enough = totals[WORK] + schedule.work
    while totals[WORK] < enough:
        totals[WORK] += 20
        totals[STAMP] += 1
        totals[TOUCHED] = 0
        saving, excess = totals[SAVING], totals[SIZE] - schedule.budget
        price = max(price + curvature * excess / len(proposal), 0.0)
        # Numba's own searchsorted takes as long to compile as the rest of this kernel.
        drawn, colour, high = _uniform(state.random) * proposal[-1], 0, len(proposal) - 1
        while colour < high:
            middle = (colour + high) >> 1
            colour, high = (middle + 1, high) if proposal[middle] < drawn else (colour, middle)
        tolerated = schedule.temperature * np.log(_uniform(state.random) + 1e-300)
        flips, gain = 0, 0.0
        while colour >= 0:
            flip(fragments, state, colour)
            chain[flips] = colour
            flips += 1
            new_excess = totals[SIZE] - schedule.budget
            gain = totals[SAVING] - saving - (new_excess - excess) * (price + curvature * (new_excess + excess) / 2)
            if new_excess <= 0 and totals[SAVING] > totals[BEST_SAVING]:
                totals[BEST_SAVING] = totals[SAVING]
                for changed in state.changed[: totals[CHANGED]]:
                    state.best[changed], state.is_changed[changed] = chosen[changed], False
                totals[CHANGED] = 0
            colour, best_gain = -1, 0.0
            for other in state.touched[: totals[TOUCHED] if flips < LONGEST_CHAIN else 0]:
                step = -1 if chosen[other] else 1
                net_gain = effect[other] - step * (price + curvature * (new_excess + step / 2))
                if net_gain > best_gain and state.stamp[other] > 0:
                    colour, best_gain = other, net_gain
        if gain < tolerated:
            for place in range(flips):
                flip(fragments, state, chain[place])
    return price
