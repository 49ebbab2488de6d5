"""Changing one rank of a `Chain`. That leaves the makers as the list, run from the start, would leave them."""

import numpy as np

from mintok.arrays import Int32s, Int64s
from mintok.kernel import subroutine
from mintok.merging.chain import EDGE, HASH_BASE, NEVER, OPEN, RANK_BINS, SLOT, SLOT_BITS, TOP, Chain, Records, Tally
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH

UNLIMITED = 1e300


@subroutine
def find_live(chain: Chain, slot: int, rank: int) -> int:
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


@subroutine
def rerank(chain: Chain, slot: int, new_rank: int, found: int, most_cost: float) -> bool:
    """Give a token a rank, and merge its live places anew. False, with the work half done, if the cost gets too high.

    Tokens are a word's split if each two neighbours are the split of their own bytes. So it is enough to merge a window
    around the place, if the window's first and last tokens stay as they are.
    """
    maker, new_maker, pieces, log, tally = chain.maker, chain.new_maker, chain.pieces, chain.log, chain.tally[0]
    since, length = min(chain.rank[slot], new_rank), chain.tokens[slot].length
    set_rank(chain.rank, log, tally, slot, new_rank)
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


@subroutine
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
                    set_rank(rank, chain.log, tally, slot, (now >> SLOT_BITS) + 1 << SLOT_BITS | slot)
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


@subroutine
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
        after = min(word.count * word.pieces, most)
        tally.cost += after - before
        tally.look_ups += np.int64(after == most) - np.int64(before == most)


@subroutine
def set_rank(rank: Int64s, log: Int64s, tally: Tally, slot: int, new: int) -> None:
    log[tally.logged, 0], log[tally.logged, 1] = -slot, rank[slot]
    tally.logged += 1
    rank[slot] = new


@subroutine
def undo(chain: Chain, mark: int) -> None:
    tally, log = chain.tally[0], chain.log
    while tally.logged > mark:
        tally.logged -= 1
        where, old = log[tally.logged, 0], log[tally.logged, 1]
        if where < 0:
            chain.rank[-where] = old
        else:
            _set_maker(chain.maker, chain.word_of, chain.words, chain.tokens, tally, where, old)


@subroutine
def slot_of(chain: Chain, start: int, length: int, most_places: float) -> int:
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
    slot, bucket = chain.free[tally.free] + 0, _bucket(chain.buckets, hashed)
    token = chain.tokens[slot]
    token.hash, token.first, token.places, token.length, token.is_paid = hashed, first, end - first, length, 1
    token.cut = chain.candidates.cuts[listed_at(chain, slot)] if len(chain.candidates.cuts) else 0
    token.next, chain.buckets[bucket] = chain.buckets[bucket], slot
    return slot


@subroutine
def release(chain: Chain, slot: int) -> None:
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


@subroutine
def listed_at(chain: Chain, slot: int) -> int:
    colours, token = chain.candidates.colours, chain.tokens[slot]
    colour = np.int64(token.first) << LENGTH_BITS | token.length
    at = np.searchsorted(colours, colour)
    return at if at < len(colours) and colours[at] == colour else -1


@subroutine
def _find(buckets: Int32s, tokens: Records, hashed: np.uint64) -> int:
    slot = buckets[_bucket(buckets, hashed)] + 0
    while slot and tokens[slot].hash != hashed:
        slot = tokens[slot].next
    return slot


@subroutine
def _bucket(buckets: Int32s, hashed: np.uint64) -> int:
    return int(hashed * HASH_BASE >> np.uint64(36)) & len(buckets) - 1
