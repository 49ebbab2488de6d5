"""The moves of the annealing: add, drop or shift a token, and repair what that costs.

The *energy* is the text's tokens plus the price of every token in use. `tally.work` counts about 300 ns to the unit.
"""

import numpy as np

from mintok.arrays import Flags, Int32s, Int64s
from mintok.kernel import kernel, subroutine
from mintok.merging.chain import EDGE, FIRST_SLOT, NEVER, OPEN, RANK_BINS, SLOT_BITS, TOP, Chain, Tally
from mintok.merging.reranking import UNLIMITED, find_live, listed_at, release, rerank, set_rank, slot_of, undo
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH

# The share of the moves that add a token, and the share of the others that shift one, by up to this part of all ranks.
ADD_SHARE, SHIFT_SHARE, SHIFT_REACH = 0.4, 0.25, 1.3
# Of the new tokens, this share joins neighbours in the final split, and this share of those comes with a longer token.
FINAL_SHARE, STEP_SHARE = 0.78, 0.05
# This share of them may lose so many prices, in the hope of a repair.
CREDIT_SHARE, CREDIT = 0.15, 1.2
# A new token is tried in this first part of its ranks. Where it has a rival, it is expected to save this much.
TRIAL_SHARE, CONTESTED_HOPE = 0.25, 0.4
# A token that is in the list may have this many times the places of a new one.
LISTED_PLACES = 2.5
# A drop or a shift is given up once it has lost so many prices.
DROP_LIMIT, SHIFT_LIMIT = 12, 3
# A move gets so many tries at a repair, and more for each that gains this share of a price.
REPAIRS, MORE_REPAIRS, LEAST_REPAIR = 3.0, 1.5, 0.03
# After a drop or a shift, this share of the repairs drop a token.
DROP_REPAIR_SHARE = 0.2


@kernel
def append(chain: Chain, colours: Int64s, ranks: Int64s, is_paid: Flags) -> None:
    """Put these tokens in the list."""
    for item in range(len(colours)):
        _append(chain, colours[item], ranks[item], is_paid[item])


@kernel
def anneal(
    chain: Chain,
    positions: Int64s,
    work: float,
    temperature: float,
    size: int,
    stiffness: float,
    seed: int,
    usual_places: float,
) -> float:
    """Make moves for so much work, and then on for a while until `size` tokens and new look-ups are paid for.

    Each one too many raises the price by the share `stiffness`, and its mean is returned. New tokens are sought at
    `positions`.
    """
    np.random.seed(seed)
    tally = chain.tally[0]
    end, moves, prices, tally.look_ups = tally.work + work, 0, 0.0, 0
    while tally.work < end or (tally.size + tally.look_ups != size and tally.work < end + work / 4):
        tally.slot_price = tally.price * (1 + min(max(stiffness * (tally.size + tally.look_ups - size), -0.5), 0.5))
        moves, prices = moves + 1, prices + tally.slot_price
        _move(chain, positions[moves % len(positions)], temperature, usual_places)
    return prices / moves


@subroutine
def _append(chain: Chain, colour: int, rank: int, is_paid: bool) -> None:
    slot = slot_of(chain, chain.order[colour >> LENGTH_BITS] + 0, colour & MAX_TOKEN_LENGTH, UNLIMITED)
    if slot:
        chain.tokens[slot].is_paid, chain.tally[0].logged = is_paid, 0
        rank = _rank_at(float(rank), slot)
        rerank(chain, slot, rank, find_live(chain, slot, rank), UNLIMITED)


@subroutine
def _move(chain: Chain, position: int, temperature: float, usual_places: float) -> None:
    """Add, drop or shift a token, and repair what that costs. Metropolis's rule says how much cost may be left."""
    tally, rank, tokens = chain.tally[0], chain.rank, chain.tokens
    tally.logged, tally.cost, tally.work = 0, 0.0, tally.work + 0.1
    allowed = _energy(tally) - temperature * np.log(1 - np.random.random())
    # A move costs as much as its token has places, so frequent tokens get fewer.
    most_places, free, slot = usual_places / (1 - np.random.random()), tally.free, 0
    if np.random.random() < ADD_SHARE:
        credit = tally.price * CREDIT * (np.random.random() < CREDIT_SHARE)
        is_made = _add_near(chain, position, allowed + credit, most_places)
    else:
        slot = FIRST_SLOT + _below(len(rank) - FIRST_SLOT)
        if rank[slot] == NEVER or (tokens[slot].is_paid and not tokens[slot].made):
            rank[slot] = NEVER
            release(chain, slot)
            return
        if tokens[slot].places > most_places * LISTED_PLACES:
            return
        if np.random.random() < SHIFT_SHARE or not tokens[slot].is_paid:
            is_made = not len(chain.candidates.ranks) and _shift(chain, slot)
        else:
            limit = tally.price * DROP_LIMIT / np.sqrt(1 - np.random.random())
            is_made = rerank(chain, slot, NEVER, find_live(chain, slot, rank[slot]), limit)
    if not (is_made and _repair(chain, allowed, slot, most_places * (LISTED_PLACES if slot else 1))):
        undo(chain, 0)
    for item in range(tally.free, free):
        release(chain, chain.free[item] + 0)


@subroutine
def _repair(chain: Chain, allowed: float, moved: int, most_places: float) -> bool:
    """Add and drop tokens that gain where the move has changed the text, until its energy is allowed. Say if it is."""
    tally, tokens = chain.tally[0], chain.tokens
    changes, tried = tally.logged, 0
    tries = REPAIRS
    while tries > 0 and changes > 1 and _energy(tally) > allowed:
        mark, goal = tally.logged, max(allowed, _energy(tally) - LEAST_REPAIR * tally.price)
        position, slot, heaviest = 0, 0, 0.0
        for _ in range(6):
            entry = _below(changes)
            where, old = chain.log[entry, 0], chain.log[entry, 1]
            if where > 0:
                weight = min(chain.words[chain.word_of[where]].count, tally.price) / (1 - np.random.random())
                if weight > heaviest:
                    position, heaviest = where, weight
                if tokens[old].is_paid and tokens[old].made and old != tried:
                    slot = old if slot == 0 or tokens[old].made < tokens[slot].made else slot
        if slot and (not moved or np.random.random() < DROP_REPAIR_SHARE):
            tried = slot
            if tokens[slot].places < 4 * most_places:
                found = find_live(chain, slot, chain.rank[slot])
                if not rerank(chain, slot, NEVER, found, tally.cost + 2 * tally.price) or _energy(tally) > goal:
                    undo(chain, mark)
        elif position:
            position = max(0, min(position + _below(5) - 2, len(chain.text) - 1))
            _add_near(chain, position, goal, most_places)
        tries += MORE_REPAIRS if tally.logged > mark else -1
    return _energy(tally) <= allowed


@subroutine
def _shift(chain: Chain, slot: int) -> bool:
    """A token that would come before one of its parts comes just after it."""
    old = chain.rank[slot]
    step = (2 * np.random.random() - 1) * np.random.random() * SHIFT_REACH * TOP
    new = _rank_at(min(max(old + step, 0.0), TOP), slot)
    found = find_live(chain, slot, min(old, new))
    return rerank(chain, slot, new, found, SHIFT_LIMIT * chain.tally[0].price)


@subroutine
def _add_near(chain: Chain, position: int, allowed: float, most_places: float) -> bool:
    """Try the join of two neighbours: in the final split, or as rivals of the merge at this position."""
    maker, rank, tally = chain.maker, chain.rank, chain.tally[0]
    tally.work += 1
    direction = 1 if maker[position] == EDGE or np.random.random() < 0.5 else -1
    time = rank[maker[position]] if maker[position] >= FIRST_SLOT and np.random.random() > FINAL_SHARE else NEVER
    middle = position if maker[position] == OPEN else _next_boundary(maker, rank, position, direction, time)
    if maker[middle] == EDGE and maker[position] != EDGE:
        middle = _next_boundary(maker, rank, position, -direction, time)
    if maker[middle] == EDGE:
        return False
    low, high = _next_boundary(maker, rank, middle, -1, time), _next_boundary(maker, rank, middle, 1, time)
    slot = slot_of(chain, low, high - low, most_places)
    if not _may_rank(chain, slot):
        return False
    mark, earliest = tally.logged, 0
    for inside in range(low + 1, high):
        if inside != middle:
            earliest = max(earliest, rank[maker[inside]])
    # The join may pay only as a step to a longer token, which is dormant until then.
    if time == NEVER and np.random.random() < STEP_SHARE and maker[low if direction < 0 else high] != EDGE:
        beyond = _next_boundary(maker, rank, low if direction < 0 else high, direction, time)
        longer = slot_of(chain, min(low, beyond), max(high, beyond) - min(low, beyond), most_places)
        if rank[longer] == NEVER and _may_rank(chain, longer):
            set_rank(rank, chain.log, tally, longer, _given_rank(chain, longer, (0.9 + np.random.random() / 10) * TOP))
    is_added = _insert(chain, slot, earliest, allowed)
    if not is_added:
        undo(chain, mark)
    return is_added


@subroutine
def _insert(chain: Chain, slot: int, earliest: int, allowed: float) -> bool:
    """Give a token the best rank after `earliest` and before its own, if the energy is then allowed.

    It is made wherever its rank beats the deadline. So one trial at an early rank shows about what any later one does.
    """
    tally, old, is_new = chain.tally[0], chain.rank[slot], chain.tokens[slot].made == 0
    mark, size, latest = tally.logged, tally.size, max(min(old, TOP), earliest)
    energy = _energy(tally) + tally.slot_price * (is_new and chain.tokens[slot].is_paid)
    first = _given_rank(chain, slot, earliest + (latest - earliest) * TRIAL_SHARE * np.random.random())
    if first >= old or first == 0:
        return False
    found, hope = find_live(chain, slot, first), 0.0
    for item in range(found):
        word = chain.words[chain.word_of[chain.live[item, 0]]]
        stays_looked_up = word.may_look_up and word.count * (word.pieces - 2) > tally.price
        if (is_new or chain.live[item, 1] < old) and not stays_looked_up:
            hope += word.count * (1.0 if chain.live[item, 1] == NEVER else CONTESTED_HOPE)
    tally.work += 0.1 * found
    if energy - hope > allowed or not rerank(chain, slot, first, found, UNLIMITED):
        return False
    energy += tally.slot_price * max(tally.size - size - is_new, 0)
    best, best_bin, width = _energy(tally), 0, (TOP - first) / RANK_BINS
    for bin in range(RANK_BINS, 0 if len(chain.candidates.ranks) == 0 else RANK_BINS, -1):
        energy += chain.cost_by_deadline[bin]
        if first + (bin - 1) * width < latest and energy < best + (np.random.random() - 0.5):
            best, best_bin = energy, bin
    if best_bin == 0 or best > allowed:
        return best <= allowed
    undo(chain, mark)
    new = _rank_at(first + (best_bin - np.random.random() / 2) * width, slot)
    return rerank(chain, slot, new, find_live(chain, slot, min(new, old)), UNLIMITED) and _energy(tally) <= allowed


@subroutine
def _may_rank(chain: Chain, slot: int) -> bool:
    """Whether the slot has a token, and that is in the list already or is a candidate."""
    token = chain.tokens[slot]
    if slot == 0 or chain.rank[slot] < NEVER:
        return slot > 0
    is_listed = not len(chain.candidates.colours) or listed_at(chain, slot) >= 0
    return is_listed and token.length <= chain.within_limits[token.first]


@subroutine
def _given_rank(chain: Chain, slot: int, otherwise: float) -> int:
    ranks = chain.candidates.ranks
    return _rank_at(float(ranks[listed_at(chain, slot)]) if len(ranks) else otherwise, slot)


@subroutine
def _next_boundary(maker: Int32s, rank: Int64s, position: int, direction: int, time: int) -> int:
    position += direction
    while rank[maker[position]] < time:
        position += direction
    return position


@subroutine
def _rank_at(place: float, slot: int) -> int:
    return (int(place) >> SLOT_BITS) + 1 << SLOT_BITS | slot


@subroutine
def _below(limit: int) -> int:
    return int(np.random.random() * limit)


@subroutine
def _energy(tally: Tally) -> float:
    return tally.cost + tally.slot_price * tally.size
