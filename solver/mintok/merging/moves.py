"""The kernels that change a `Chain`. Each leaves the makers as the list, run from the start, would leave them.

The *energy* is the text's tokens plus the price of every token in use. `tally.work` counts about 200 ns to the unit.
"""

import numpy as np

from mintok.arrays import Flags, Float64s, Int32s, Int64s
from mintok.kernel import kernel
from mintok.merging.chain import (
    EDGE,
    FIRST_SLOT,
    HASH_BASE,
    NEVER,
    OPEN,
    RANK_BINS,
    SLOT,
    SLOT_BITS,
    TOP,
    Chain,
    Records,
    Tally,
)
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH

UNLIMITED = 1e300


@kernel
def append(chain: Chain, colours: Int64s, ranks: Int64s, is_paid: Flags) -> None:
    """Put these tokens in the list, if they are not yet."""
    for item in range(len(colours)):
        start, length = chain.order[colours[item] >> LENGTH_BITS], colours[item] & MAX_TOKEN_LENGTH
        slot = _slot_of(chain, int(start), length, UNLIMITED)
        if slot and chain.rank[slot] == NEVER:
            chain.tokens[slot].is_paid, chain.tally[0].logged = is_paid[item], 0
            rank = _rank_at(float(ranks[item]), slot)
            _rerank(chain, slot, rank, _find_live(chain, slot, rank), UNLIMITED)


@kernel
def anneal(
    chain: Chain,
    positions: Int64s,
    work: float,
    temperature: float,
    size: int,
    stiffness: float,
    seed: int,
    knob: Float64s,
) -> float:
    """Make moves for so much work, and then on for a while until `size` tokens are paid for. Return their mean price.

    Each token too many raises the price by the share `stiffness`. New tokens are sought at `positions`.
    """
    np.random.seed(seed)
    tally, rank, tokens = chain.tally[0], chain.rank, chain.tokens
    end, moves, prices = tally.work + work, 0, 0.0
    while tally.work < end or (tally.size != size and tally.work < end + work / 4):
        tally.logged, tally.cost, tally.work = 0, 0.0, tally.work + 0.1
        tally.slot_price = tally.price * (1 + min(max(stiffness * (tally.size - size), -0.5), 0.5))
        moves, prices = moves + 1, prices + tally.slot_price
        allowed = _energy(tally) - temperature * np.log(1 - np.random.random())
        # A move costs as much as its token has places, so frequent tokens get fewer.
        most_places, free, slot = knob[0] / (1 - np.random.random()), tally.free, 0
        if np.random.random() < knob[1]:
            credit = tally.price * knob[2] * (np.random.random() < knob[3])
            is_made = _add_near(chain, positions[moves % len(positions)], allowed + credit, most_places, 0, knob)
        else:
            slot = np.random.randint(FIRST_SLOT, len(rank))
            if rank[slot] == NEVER or tokens[slot].places > most_places:
                continue
            if tokens[slot].is_paid and not tokens[slot].made:
                rank[slot], is_made = NEVER, True
            elif np.random.random() < knob[4] or not tokens[slot].is_paid:
                is_made = not len(chain.candidates.ranks) and _shift(chain, slot, knob)
            else:
                limit = tally.price * knob[5] / np.sqrt(1 - np.random.random())
                is_made = _rerank(chain, slot, NEVER, _find_live(chain, slot, rank[slot]), limit)
        if not (is_made and _repair(chain, allowed, slot, most_places, knob)):
            _undo(chain, 0)
        for item in range(tally.free, free):
            _release(chain, chain.free[item])
        _release(chain, slot)
    return prices / moves


@kernel
def _repair(chain: Chain, allowed: float, dropped: int, most_places: float, knob: Float64s) -> bool:
    """Add and drop tokens that gain where the move has changed the text, until its energy is allowed. Say if it is."""
    tally, tokens = chain.tally[0], chain.tokens
    changes = tally.logged
    tabu = dropped if np.random.random() > knob[6] else 0
    tries = knob[7] if chain.rank[dropped] == NEVER and dropped else knob[8]
    tried = 0
    while tries > 0 and changes > 1 and _energy(tally) > allowed:
        tries -= 1
        mark, energy = tally.logged, _energy(tally)
        goal = max(allowed, energy - knob[9] * tally.price)
        position, slot, heaviest = 0, 0, 0.0
        for _ in range(6):
            entry = np.random.randint(0, changes)
            where, old = chain.log[entry, 0], chain.log[entry, 1]
            if where > 0:
                weight = min(chain.words[chain.word_of[where]].count, tally.price) / (1 - np.random.random())
                if weight > heaviest:
                    position, heaviest = where, weight
                if tokens[old].is_paid and tokens[old].made and old != tried:
                    slot = old if slot == 0 or tokens[old].made < tokens[slot].made else slot
        if slot and np.random.random() < (knob[10] if dropped else knob[11]):
            tried = slot
            if tokens[slot].places < 4 * most_places:
                found = _find_live(chain, slot, chain.rank[slot])
                if not _rerank(chain, slot, NEVER, found, tally.cost + 2 * tally.price) or _energy(tally) > goal:
                    _undo(chain, mark)
        elif position:
            position = max(0, min(position + np.random.randint(-2, 3), len(chain.text) - 1))
            _add_near(chain, position, goal, most_places, tabu, knob)
        if tally.logged > mark:
            tries += knob[12]
    return _energy(tally) <= allowed


@kernel
def _shift(chain: Chain, slot: int, knob: Float64s) -> bool:
    """A token that would come before one of its parts comes just after it."""
    old = chain.rank[slot]
    new = _rank_at(min(max(old + np.random.normal() * np.random.random() * knob[13] * TOP, 0.0), TOP), slot)
    found = _find_live(chain, slot, min(old, new))
    return _rerank(chain, slot, new, found, knob[14] * chain.tally[0].price)


@kernel
def _add_near(chain: Chain, position: int, allowed: float, most_places: float, tabu: int, knob: Float64s) -> bool:
    """Try the join of two neighbours: in the final split, or as rivals of the merge at this position."""
    maker, rank, tally = chain.maker, chain.rank, chain.tally[0]
    tally.work += 1
    direction = 1 if maker[position] == EDGE or np.random.random() < 0.5 else -1
    time = rank[maker[position]] if maker[position] >= FIRST_SLOT and np.random.random() > knob[15] else NEVER
    middle = position if maker[position] == OPEN else _next_boundary(maker, rank, position, direction, time)
    if maker[middle] == EDGE and maker[position] != EDGE:
        middle = _next_boundary(maker, rank, position, -direction, time)
    if maker[middle] == EDGE:
        return False
    low, high = _next_boundary(maker, rank, middle, -1, time), _next_boundary(maker, rank, middle, 1, time)
    slot = _slot_of(chain, low, high - low, most_places)
    if slot == tabu or not _may_rank(chain, slot):
        return False
    mark, earliest = tally.logged, 0
    for inside in range(low + 1, high):
        if inside != middle:
            earliest = max(earliest, rank[maker[inside]])
    # The join may pay only as a step to a longer token, which is dormant until then.
    if time == NEVER and np.random.random() < knob[16] and maker[low if direction < 0 else high] != EDGE:
        beyond = _next_boundary(maker, rank, low if direction < 0 else high, direction, time)
        longer = _slot_of(chain, min(low, beyond), max(high, beyond) - min(low, beyond), most_places)
        if rank[longer] == NEVER and _may_rank(chain, longer):
            _set_rank(rank, chain.log, tally, longer, _given_rank(chain, longer, (0.9 + np.random.random() / 10) * TOP))
    is_added = _insert(chain, slot, earliest, allowed, knob)
    if not is_added:
        _undo(chain, mark)
    return is_added


@kernel
def _insert(chain: Chain, slot: int, earliest: int, allowed: float, knob: Float64s) -> bool:
    """Give a token the best rank after `earliest` and before its own, if the energy is then allowed.

    It is made wherever its rank beats the deadline. So one trial at an early rank shows about what any later one does.
    """
    tally, old, is_new = chain.tally[0], chain.rank[slot], chain.tokens[slot].made == 0
    mark, size, latest = tally.logged, tally.size, max(min(old, TOP), earliest)
    energy = _energy(tally) + tally.slot_price * (is_new and chain.tokens[slot].is_paid)
    first = _given_rank(chain, slot, earliest + (latest - earliest) * knob[17] * np.random.random())
    if first >= old or first == 0:
        return False
    found, hope = _find_live(chain, slot, first), 0.0
    for item in range(found):
        word = chain.words[chain.word_of[chain.live[item, 0]]]
        stays_looked_up = word.may_look_up and word.count * (word.pieces - 2) > tally.price
        if (is_new or chain.live[item, 1] < old) and not stays_looked_up:
            hope += word.count * (1.0 if chain.live[item, 1] == NEVER else knob[18])
    tally.work += 0.1 * found
    if energy - hope > allowed or not _rerank(chain, slot, first, found, UNLIMITED):
        return False
    energy += tally.slot_price * max(tally.size - size - is_new, 0)
    best, best_bin, width = _energy(tally), 0, (TOP - first) / RANK_BINS
    for bin in range(RANK_BINS, 0 if len(chain.candidates.ranks) == 0 else RANK_BINS, -1):
        energy += chain.cost_by_deadline[bin]
        if first + (bin - 1) * width < latest and energy < best + (np.random.random() - 0.5):
            best, best_bin = energy, bin
    if best_bin == 0 or best > allowed:
        return best <= allowed
    _undo(chain, mark)
    new = _rank_at(first + (best_bin - np.random.random() / 2) * width, slot)
    return _rerank(chain, slot, new, _find_live(chain, slot, min(new, old)), UNLIMITED) and _energy(tally) <= allowed


@kernel
def _find_live(chain: Chain, slot: int, rank: int) -> int:
    """Fill `live` with the token's places that are live at this rank, and return their number."""
    token, maker, ranks, live, order = chain.tokens[slot], chain.maker, chain.rank, chain.live, chain.order
    found, length = 0, token.length
    for suffix in range(token.first, token.first + token.places):
        start = order[suffix]
        deadline = min(ranks[maker[start]], ranks[maker[start + length]])
        live[found, 0], live[found, 1] = start, deadline
        found += deadline > rank
    chain.tally[0].work += 0.06 * token.places
    return found


@kernel
def _rerank(chain: Chain, slot: int, new_rank: int, found: int, most_cost: float) -> bool:
    """Give a token a rank, and merge its live places anew. False, with the work half done, if the cost gets too high.

    Tokens are a word's split if each two neighbours are the split of their own bytes. So it is enough to merge a window
    around the place, if the window's first and last tokens stay as they are.
    """
    maker, new_maker, pieces, log, tally = chain.maker, chain.new_maker, chain.pieces, chain.log, chain.tally[0]
    since, length = min(chain.rank[slot], new_rank), chain.tokens[slot].length
    _set_rank(chain.rank, log, tally, slot, new_rank)
    chain.cost_by_deadline.fill(0)
    inner_low = inner_high = 0  # the window without those two tokens
    for item in range(found):
        place, deadline = chain.live[item, 0], chain.live[item, 1]
        if inner_low <= place and place + length <= inner_high:
            continue
        low, high, reach, cost = place, place + length, 1, tally.cost
        while maker[low] > EDGE:
            low -= 1
        while maker[high] > EDGE:
            high += 1
        holds_left = holds_right = False
        while not (holds_left and holds_right):
            for _ in range(0 if holds_left else reach):
                inner_low = low
                low -= maker[low] != EDGE
                while maker[low] > EDGE:
                    low -= 1
            for _ in range(0 if holds_right else reach):
                inner_high = high
                high += maker[high] != EDGE
                while maker[high] > EDGE:
                    high += 1
            if tally.logged + 4 * (high - low) + 8 > len(log):
                return False
            size, reach = _merge(chain, low, high, since), 2 * reach
            holds_left = maker[low] == EDGE or pieces[1].start == inner_low
            holds_right = maker[high] == EDGE or pieces[size - 1].start == inner_high
        for position in range(low + 1, high):
            if maker[position] != new_maker[position - low]:
                log[tally.logged, 0], log[tally.logged, 1] = position, maker[position]
                tally.logged += 1
                _set_maker(maker, chain.word_of, chain.words, chain.tokens, tally, position, new_maker[position - low])
        bin = RANK_BINS if deadline >= TOP else int((deadline - since) / (TOP - since) * RANK_BINS)
        chain.cost_by_deadline[bin] += tally.cost - cost
        if tally.cost > most_cost:
            return False
    return True


@kernel
def _merge(chain: Chain, low: int, high: int, since: int) -> int:
    """Run the list on a window, from the rank `since`. Fills `new_maker` and `pieces`, and returns their number."""
    text, maker, rank, tokens, pieces = chain.text, chain.maker, chain.rank, chain.tokens, chain.pieces
    buckets, power, new_maker, tally = chain.buckets, chain.power, chain.new_maker, chain.tally[0]
    size, hashed = 0, np.uint64(0)
    for position in range(low, high):
        is_start = rank[maker[position]] >= since
        pieces[size].start = position
        size += is_start
        hashed = (np.uint64(0) if is_start else hashed * HASH_BASE) + np.uint64(text[position] + 1)
        pieces[size - 1].hash, pieces[size - 1].join = hashed, 0
        new_maker[position - low] = OPEN if is_start else maker[position]
    tally.work += 0.5 + 0.02 * (high - low)
    now = since - 1
    while True:
        pieces[size].start, pieces[size - 1].join, lowest = high, NEVER, NEVER
        for at in range(size - 1):
            if pieces[at].join == 0:
                middle = pieces[at + 1].start
                hashed = pieces[at].hash * power[pieces[at + 2].start - middle] + pieces[at + 1].hash
                slot = _find(buckets, tokens, hashed)
                if tokens[slot].cut and tokens[slot].cut != middle - pieces[at].start:
                    slot = 0
                # These are the token's parts wherever it is made, so it can come after them everywhere.
                if rank[slot] <= now:
                    _set_rank(rank, chain.log, tally, slot, (now >> SLOT_BITS) + 1 << SLOT_BITS | slot)
                pieces[at].join = rank[slot]
            lowest = min(lowest, pieces[at].join)
        tally.work += 0.05 * size
        if lowest == NEVER:
            return size
        now, kept, at = lowest, 0, 0
        while at < size:
            start, hashed, join = pieces[at].start, pieces[at].hash, pieces[at].join
            at += 1
            if join == now:
                new_maker[pieces[at].start - low] = now & SLOT
                hashed, join = hashed * power[pieces[at + 1].start - pieces[at].start] + pieces[at].hash, 0
                pieces[max(kept - 1, 0)].join = 0
                at += 1
            pieces[kept].start, pieces[kept].hash, pieces[kept].join = start, hashed, join
            kept += 1
        size = kept


@kernel
def _set_maker(
    maker: Int32s, word_of: Int32s, words: Records, tokens: Records, tally: Tally, position: int, slot: int
) -> None:
    """A word costs count * pieces, or count + price if it may be looked up and that is less."""
    old, maker[position] = maker[position], slot
    tokens[old].made -= 1
    tokens[slot].made += 1
    tally.size += (tokens[slot].made == 1) * np.int64(tokens[slot].is_paid)
    tally.size -= (tokens[old].made == 0) * np.int64(tokens[old].is_paid)
    if old == OPEN or slot == OPEN:
        word = words[word_of[position]]
        most = word.count + tally.price if word.may_look_up else UNLIMITED
        before = min(word.count * word.pieces, most)
        word.pieces += 1 if slot == OPEN else -1
        tally.cost += min(word.count * word.pieces, most) - before


@kernel
def _set_rank(rank: Int64s, log: Int64s, tally: Tally, slot: int, new: int) -> None:
    log[tally.logged, 0], log[tally.logged, 1] = -slot, rank[slot]
    tally.logged += 1
    rank[slot] = new


@kernel
def _undo(chain: Chain, mark: int) -> None:
    tally, log = chain.tally[0], chain.log
    while tally.logged > mark:
        tally.logged -= 1
        where, old = log[tally.logged, 0], log[tally.logged, 1]
        if where < 0:
            chain.rank[-where] = old
        else:
            _set_maker(chain.maker, chain.word_of, chain.words, chain.tokens, tally, where, old)


@kernel
def _slot_of(chain: Chain, start: int, length: int, most_places: float) -> int:
    """That of this stretch of text, a new one if need be. 0 if it has too many places."""
    tally, hashed = chain.tally[0], np.uint64(0)
    for position in range(start, start + length):
        hashed = hashed * HASH_BASE + np.uint64(chain.text[position] + 1)
    slot = _find(chain.buckets, chain.tokens, hashed)
    if slot:
        return slot if chain.tokens[slot].places <= most_places else 0
    first, end = chain.suffix_at[start], chain.suffix_at[start] + 1
    while chain.shared[first] >= length and end - first <= most_places:
        first -= 1
    while chain.shared[end] >= length and end - first <= most_places:
        end += 1
    tally.work += 0.01 * (end - first + length)
    if end - first > most_places or tally.free == 0 or length > MAX_TOKEN_LENGTH:
        return 0
    tally.free -= 1
    slot, bucket = int(chain.free[tally.free]), _bucket(chain.buckets, hashed)
    token = chain.tokens[slot]
    token.hash, token.first, token.places, token.length, token.is_paid = hashed, first, end - first, length, 1
    token.cut = chain.candidates.cuts[_listed_at(chain, slot)] if len(chain.candidates.cuts) else 0
    token.next, chain.buckets[bucket] = chain.buckets[bucket], slot
    return slot


@kernel
def _release(chain: Chain, slot: int) -> None:
    """Free the slot, unless its token is in the list."""
    tokens, tally = chain.tokens, chain.tally[0]
    if chain.rank[slot] == NEVER and tokens[slot].length:
        bucket = _bucket(chain.buckets, tokens[slot].hash)
        before = chain.buckets[bucket]
        if before == slot:
            chain.buckets[bucket] = tokens[slot].next
        else:
            while tokens[before].next != slot:
                before = tokens[before].next
            tokens[before].next = tokens[slot].next
        tokens[slot].length, chain.free[tally.free] = 0, slot
        tally.free += 1


@kernel
def _may_rank(chain: Chain, slot: int) -> bool:
    """Whether the slot has a token, and that is in the list already or is a candidate."""
    token = chain.tokens[slot]
    if slot == 0 or chain.rank[slot] < NEVER:
        return slot > 0
    is_listed = not len(chain.candidates.colours) or _listed_at(chain, slot) >= 0
    return is_listed and token.length <= chain.within_limits[token.first]


@kernel
def _given_rank(chain: Chain, slot: int, otherwise: float) -> int:
    ranks = chain.candidates.ranks
    return _rank_at(float(ranks[_listed_at(chain, slot)]) if len(ranks) else otherwise, slot)


@kernel
def _listed_at(chain: Chain, slot: int) -> int:
    colours, token = chain.candidates.colours, chain.tokens[slot]
    colour = np.int64(token.first) << LENGTH_BITS | token.length
    at = np.searchsorted(colours, colour)
    return at if at < len(colours) and colours[at] == colour else -1


@kernel
def _find(buckets: Int32s, tokens: Records, hashed: np.uint64) -> int:
    slot = int(buckets[_bucket(buckets, hashed)])
    while slot and tokens[slot].hash != hashed:
        slot = tokens[slot].next
    return slot


@kernel
def _bucket(buckets: Int32s, hashed: np.uint64) -> int:
    return int(hashed * HASH_BASE >> np.uint64(36)) & len(buckets) - 1


@kernel
def _next_boundary(maker: Int32s, rank: Int64s, position: int, direction: int, time: int) -> int:
    position += direction
    while rank[maker[position]] < time:
        position += direction
    return position


@kernel
def _rank_at(place: float, slot: int) -> int:
    return (int(place) >> SLOT_BITS) + 1 << SLOT_BITS | slot


@kernel
def _energy(tally: Tally) -> float:
    return tally.cost + tally.slot_price * tally.size
