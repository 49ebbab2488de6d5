"""Finding the candidates and their edges, a length at a time, without ever holding a substring as bytes.

At each length, the positions that begin the same substring form a *group*. Sorting by group and next byte gives the
groups of the next length. The strings that the certificate spells out, its *names*, are laid after the words with a
count of 0, and their first positions are sorted with the rest: so each name ends up in the group of its edges.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mintok_check.integers import Array, as_array
from mintok_check.limits import in_parallel, limit_size
from mintok_check.patterns import ALWAYS_MATCHED, CLEAN
from mintok_check.proof.scope import Characters, Scope
from mintok_check.proof.words import POSITION_BITS, Words

PART_SIZE = 2**16  # positions that are worked on at once
LENGTHS_AT_ONCE = 5  # for which a part's positions stay in the processor's cache
NONE = -1
_NEVER = 2**POSITION_BITS


class Colours(NamedTuple):
    """Some candidates, with all their edges."""

    start: Array  # of each edge, one colour after another
    size: Array  # by colour: its number of edges
    length: Array  # by colour
    named: Array  # which of these colours are listed in the certificate
    name: Array  # and their names
    most_saved: int  # no colour's edges together save more tokens


class Substrings:
    """A string is one name however often it stands. The `colours` and the required tokens are *listed*."""

    def __init__(
        self, words: Words, scope: Scope, colours: Sequence[bytes], vocabulary: Sequence[bytes], one_word_rule: bool
    ) -> None:
        self.words, self.scope = words, scope
        listed = {*colours, *scope.required}
        filtered = sorted(scope.forbidden | (scope.allowed or frozenset()))
        names = list(dict.fromkeys([*colours, *vocabulary, *filtered]))
        self.name_of = {string: name for name, string in enumerate(names)}
        self.text = np.frombuffer(b"".join([words.text, *names]), np.uint8)
        limit_size(len(self.text), _NEVER - 1, "the words are", "bytes with the colours and tokens")
        self.name_length = as_array(list(map(len, names)))
        # By word, the names included.
        self.lengths = np.concatenate([words.lengths, self.name_length])
        self.counts = np.concatenate([words.counts, np.zeros(len(names), np.int64)])
        self.ends = self.lengths.cumsum()
        self.dominates = np.zeros(len(self.lengths), bool)
        if one_word_rule:
            self.dominates[: len(words.lengths)] = _words_in_scope(words, scope)
        self.characters = Characters(self.text.tobytes()) if scope.whole_characters else None
        # By name, with a last entry for NONE.
        self.is_listed, self.is_token, self.is_required = (
            np.array([*map(strings.__contains__, names), False])
            for strings in (listed, set(vocabulary), scope.required)
        )
        self.passes = np.append(scope.passing(names), scope.allowed is None)
        # By name. A required token is both, even if the text lacks it.
        self.in_scope, self.is_candidate = self.is_required[:-1].copy(), self.is_required[:-1].copy()
        if scope.allowed is not None and scope.min_count == 1:
            # An allowed token is in scope even if the text lacks it. It has no edge then, and changes no count.
            self.in_scope |= self.passes[:-1] & (self.name_length <= scope.longest_candidate)
        # The vocabulary's edges: the longest token at each position, and the longest token that begins each token.
        self.token_at = np.full(len(self.text), NONE, np.int32)
        self.shorter = np.full(len(names), NONE, np.int32)

    def find(self, price: int) -> Iterator[Colours]:
        """Every candidate that is listed, or whose edges together save more than `price` tokens.

        On the way, this fills in which names are in scope, which are candidates, and the vocabulary's edges.
        """
        self.token_at.fill(NONE)
        word_of = np.arange(len(self.lengths), dtype=np.int32).repeat(self.lengths)
        parts, length = self._by_first_two_bytes(), 2
        found: list[Colours] = []
        waiting = 0
        while parts:
            longer = []
            for wanted, keys in in_parallel(partial(self._descend, word_of, length, price), parts):
                longer.append(keys)
                found += wanted
                waiting += sum(len(colours.start) for colours in wanted)
                if waiting >= PART_SIZE:
                    yield _joined(found)
                    found, waiting = [], 0
            parts, length = _merged(longer), length + LENGTHS_AT_ONCE
        if waiting:
            yield _joined(found)

    def _by_first_two_bytes(self) -> list[Array]:
        """A *key* is a group's label with a position in its low bits. A part holds the keys of whole groups."""
        words = len(self.words.lengths)
        if self.words.longest < 2:
            return []
        begins = np.zeros(len(self.text), bool)
        begins[: len(self.words.text)] = True
        begins[self.ends[:words] - 1] = False
        begins[(self.ends[words:] - self.name_length)[self.name_length <= self.words.longest]] = True
        position = begins.nonzero()[0]
        keys = (self.text[:-1].astype(np.uint16) << 8 | self.text[1:])[position].astype(np.int64)
        keys <<= POSITION_BITS
        keys |= position
        if len(keys) <= PART_SIZE:
            return [keys]
        keys.sort()
        cuts = keys.searchsorted(keys[PART_SIZE::PART_SIZE] >> POSITION_BITS << POSITION_BITS)
        return _merged(np.split(keys, cuts))

    def _descend(self, word_of: Array, first: int, price: int, keys: Array) -> tuple[list[Colours], Array]:
        """`_visit` for a few lengths in a row."""
        wanted = []
        for length in range(first, first + LENGTHS_AT_ONCE):
            if len(keys):
                colours, keys = self._visit(word_of, length, price, keys)
                wanted.append(colours)
        return wanted, keys

    def _visit(self, word_of: Array, length: int, price: int, keys: Array) -> tuple[Colours, Array]:
        """The wanted colours of this length among some groups, and the keys for the next length."""
        keys.sort()
        position, label = keys & (_NEVER - 1), keys >> POSITION_BITS
        opens = np.concatenate([[True], label[1:] != label[:-1]])
        first, group = opens.nonzero()[0], opens.cumsum() - 1
        word = word_of.take(position).astype(np.intp)
        count = self.counts.take(word)
        room = np.minimum(self.ends.take(word) - position, self.words.longest)  # the longest edge that starts here

        # A group's names sort after its edges.
        is_edge = position < len(self.words.text)
        at_name = (~is_edge).nonzero()[0]
        name, name_group = word[at_name] - len(self.words.lengths), group[at_name]
        after = np.concatenate([first[1:], [len(keys)]]) - np.bincount(name_group, minlength=len(first))

        is_spelled = room[at_name] == length
        name_of = np.full(len(first), NONE)
        name_of[name_group[is_spelled]] = spelled = name[is_spelled]

        occurrences = np.add.reduceat(count, first)
        is_frequent, is_required = occurrences >= self.scope.min_count, self.is_required[name_of]
        # For a string with no name, two of the filters are still to come.
        in_scope = is_frequent & self.passes[name_of] & (length <= self.scope.longest_candidate)
        home = word[first]
        is_confined = (home == word[after - 1]) & self.dominates[home]  # to one word, which is in scope
        is_candidate = in_scope & ~(is_confined & (self.lengths[home] > length)) | is_required

        self.in_scope[spelled] |= in_scope[name_group[is_spelled]]
        self.is_candidate[spelled] = is_candidate[name_group[is_spelled]]
        self.shorter[spelled] = self.token_at[position[first[name_group[is_spelled]]]]
        of_token = self.is_token[name_of].take(group).nonzero()[0]
        self.token_at[position.take(of_token)] = name_of.take(group.take(of_token))

        saved = occurrences * (length - 1)
        is_wanted = is_candidate & (after > first) & (self.is_listed[name_of] | (saved > price))
        may_grow = is_frequent & (self.scope.allowed is None and length < self.scope.longest_candidate)
        if self.characters:
            unnamed = (is_wanted & (name_of == NONE)).nonzero()[0]
            is_wanted[unnamed] = self.characters.are_whole(position[first[unnamed]], position[first[unnamed]] + length)
        if self.scope.patterns:
            unnamed, text = (is_wanted & (name_of == NONE)).nonzero()[0], self.words.text
            strings = (text[at : at + length] for at in position[first[unnamed]].tolist())
            found = as_array(self.scope.patterns.search(strings))
            is_wanted[unnamed], may_grow[unnamed[found == ALWAYS_MATCHED]] = found == CLEAN, False
        names = name_of[is_wanted]
        named = self.is_listed[names].nonzero()[0]
        start = position[is_wanted.take(group) & is_edge].astype(np.int32)
        size = (after - first)[is_wanted].astype(np.int32)
        colours = Colours(start, size, np.full(len(size), length, np.uint16), named, names[named], int(saved.max()))

        # A position goes on only if it has room for the shortest extension that could be wanted. That is any
        # extension, or only the whole word for a confined group, or none where even the longest edges cannot save
        # more than the price or be in scope; and it is at most the group's shortest name.
        could_pay = may_grow & (np.add.reduceat(count * (room - 1), first) > price)
        shortest = np.where(could_pay, np.where(is_confined, self.lengths[home], 0), _NEVER)
        np.minimum.at(shortest, name_group[~is_spelled], room[at_name[~is_spelled]])
        shortest = np.maximum(shortest, length + 1)
        going_on = (room >= shortest.take(group)).nonzero()[0]
        # A group's first position tells it from every other group.
        label = position[first].take(group.take(going_on)) << 8
        position = position.take(going_on)
        return colours, (label | self.text.take(position + length)) << POSITION_BITS | position


def _words_in_scope(words: Words, scope: Scope) -> Array:
    """By word: whether a vocabulary may hold it as one token."""
    in_scope = (words.lengths <= scope.longest_candidate) & (words.counts >= scope.min_count)
    if not scope.is_constrained:
        return in_scope
    spellings, left = list(words.list.spellings()), in_scope.nonzero()[0]
    in_scope[left] = scope.passing([spellings[word] for word in left.tolist()])
    return in_scope | np.array([word in scope.required for word in spellings])


def _merged(parts: list[Array]) -> list[Array]:
    """The same keys, with small parts put together."""
    batches: list[list[Array]] = []
    size = PART_SIZE
    for part in filter(len, parts):
        if size + len(part) > PART_SIZE:
            batches.append([])
            size = 0
        batches[-1].append(part)
        size += len(part)
    return [np.concatenate(batch) if len(batch) > 1 else batch[0] for batch in batches]


def _joined(found: list[Colours]) -> Colours:
    shifted, before = [], 0
    for colours in found:
        shifted.append(colours._replace(named=colours.named + before))
        before += len(colours.size)
    *arrays, most_saved = zip(*shifted, strict=True)
    return Colours._make([*map(np.concatenate, arrays), max(most_saved)])
