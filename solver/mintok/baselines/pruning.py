"""The usual ways to prune a list of merges. What stays holds the parts of its merges, so it merges as before."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from mintok.tokenizer.encoders import SINGLE_BYTES, Merge, PlainBpe


def parts_of(base: PlainBpe) -> dict[bytes, Merge]:
    return {left + right: (left, right) for left, right in base.merges}


def with_parts(tokens: Iterable[bytes], parts: Mapping[bytes, Merge]) -> set[bytes]:
    """These learned tokens, and each that is made on the way to one of them."""
    found, waiting = set(), list(tokens)
    while waiting:
        if len(token := waiting.pop()) > 1 and token not in found:
            found.add(token)
            waiting += parts.get(token, ())
    return found


def first_merges(base: PlainBpe, kept: Collection[bytes], allowed: Collection[bytes], size: int) -> PlainBpe:
    """`kept`, and then the base's first allowed tokens whose parts are there, up to `size` in all."""
    held, parts = {*SINGLE_BYTES, *kept}, parts_of(base)
    for token in base.vocabulary:
        if token in allowed and token not in held:
            needed = with_parts([token], parts) - held if token in parts and not held >= {*parts[token]} else {token}
            if len(held) + len(needed) <= 256 + size and all(part in allowed for part in needed):
                held |= needed
        if len(held) >= 256 + size:
            break
    return _only(base, held)


def without_leaves(
    base: PlainBpe, uses: Counter[bytes], required: Collection[bytes], allowed: Collection[bytes], size: int
) -> PlainBpe:
    """Drop the least used token that no merge needs, the last on a tie, again and again. Its uses go to its parts."""
    parts, uses = parts_of(base), uses.copy()
    held = set(first_merges(base, required, allowed, len(base.vocabulary)).vocabulary)
    for token in sorted(set(base.vocabulary) - held, key=len, reverse=True):
        for part in parts.get(token, ()):
            uses[part] += uses[token]
    needs = Counter(part for token in held for part in parts.get(token, ()))
    places = {token: place for place, token in enumerate(base.vocabulary) if token in held and token not in required}
    leaves = [(uses[token], -place, token) for token, place in places.items() if not needs[token]]
    heapq.heapify(leaves)
    while len(held) > size:
        held.remove(token := heapq.heappop(leaves)[2])
        for part in parts.get(token, ()):
            uses[part] += uses[token]
            needs[part] -= 1
            if not needs[part] and part in places:
                heapq.heappush(leaves, (uses[part], -places[part], part))
    return _only(base, held)


def _only(base: PlainBpe, held: set[bytes]) -> PlainBpe:
    return type(base)([token for token in base.vocabulary if token in held], base.unmerged & held)
