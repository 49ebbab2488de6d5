"""A block: the words that hold one of some *cores*, with a bound on their tokens that is confirmed by enumeration.

A colour of these words is *shared* if the witness gives its price. Any other is the block's *own*, holds a core and
has the price `floor`. A set's *cost* is the words' tokens under it plus its prices. The claim is that no set with k own
colours costs less than least[k], or than the last entry for a larger k. docs/certificate.md argues the pruning.
"""

import operator
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import integer, listed
from mintok_check.integers import Array, as_array
from mintok_check.limits import MAX_BLOCK_AREA, MAX_BLOCK_BYTES, MAX_BLOCK_TABLE, limit_size, watched
from mintok_check.proof.rules import Row, Rules

UNREACHED = 2**14  # more tokens than a word of a block can take
CAPS = np.array([UNREACHED, 9, 6, 4, 3, 2], np.int16)
# Sets are tried so many at once, or fewer if their arrays would have more cells than this.
SETS_AT_ONCE, CELLS_AT_ONCE = 4096, 2**28


class Colour(NamedTuple):
    """One that could pay its price. Its arrays go by the words that hold it."""

    piece: int
    word: Array
    times: Array  # how often it fits into the word
    left: Array  # the pieces whose tokens stand for what lies on either side of it
    right: Array


class Block:
    def __init__(self, witness: list[Any], rules: Rules) -> None:
        _, cores, shared, floor, least, steps = listed(witness, "a block", 6)
        words = rules.words
        self.floor = integer(floor, "a price", 1)
        self.least = [integer(cost, "a block's cost", 0, 2**62) for cost in listed(least, "a list of costs")]
        require(least and all(a >= b for a, b in pairwise(least)), "a block's costs must not rise with its slots")
        integer(steps, "a block's steps")
        self.shared = {}
        for entry in listed(shared, "a list of prices"):
            colour, price = listed(entry, "a price", 2)
            self.shared[rules.colour(colour)] = integer(price, "a price")
        self.row = Row([], [(rules.alone[colour], -price) for colour, price in self.shared.items()], 0)

        self.cores, starts = list(map(rules.colour, listed(cores, "a list of cores"))), words.starts
        self.spelling: dict[int, bytes] = {}
        for core in watched(self.cores):
            found = words.text.find(core)
            while found >= 0:
                word = int(starts.searchsorted(found, "right")) - 1
                if found + len(core) <= starts[word + 1]:
                    self.spelling[word] = words.text[starts[word] : starts[word + 1]]
                found = words.text.find(core, starts[word + 1])
        require(self.spelling, "a block has no words")
        self.words, self.longest = as_array(list(self.spelling)), words.longest
        self.own: list[bytes] = []
        self._confirmed_at: list[int] = []

    def least_cost(self, counts: Array, price: int, scale: int) -> int:
        """The least tokens plus prices, if an own colour costs `price`. Both are in units of 1 / scale."""
        require(price >= self.floor * scale, "the budget's multiplier is below a block's floor")
        if counts[self.words].tolist() != self._confirmed_at:
            self._confirmed_at = counts[self.words].tolist()
            enumeration = Enumeration(self, self._confirmed_at)
            enumeration.confirm()
            self.own = enumeration.own
        return min(cost * scale + slots * (price - self.floor * scale) for slots, cost in enumerate(self.least))


class Enumeration:
    """Tries sets of colours, many at once. Under each it counts the tokens of some strings, the *pieces*."""

    def __init__(self, block: Block, counts: list[int]) -> None:
        words = list(block.spelling.values())
        lengths = list(map(len, words))
        # These keep a word's tokens below UNREACHED, and the block's within int32.
        limit_size(sum(length**2 for length in lengths), MAX_BLOCK_AREA, "a block is", "for its squared word lengths")
        limit_size(sum(map(operator.mul, counts, lengths)), MAX_BLOCK_BYTES, "a block is", "bytes of text")
        held_by = defaultdict(list)
        for index, word in enumerate(words):
            for string in {word[start:end] for end in range(len(word) + 1) for start in range(end - 1)}:
                if len(string) <= block.longest:
                    held_by[string].append(index)
        self.own = [string for string in held_by if string not in block.shared]
        for own in watched(self.own):
            require(any(core in own for core in block.cores), "a block lacks a colour's price")

        # A string that is a word saves a token on each copy, so at no higher price every set may as well hold it.
        copies = dict(zip(words, counts, strict=True))
        at_hand = {string for string, price in block.shared.items() if price <= copies.get(string, 0)} & held_by.keys()
        self.paid = sum(block.shared[string] for string in at_hand)

        def is_worth_trying(string: bytes) -> bool:
            most_saved = sum(counts[w] * words[w].count(string) for w in held_by[string]) * (len(string) - 1)
            return string not in at_hand and block.shared.get(string, block.floor) < most_saved

        repeated = {s for s, held in held_by.items() if any(words[w].find(s) < words[w].rfind(s) for w in held)}
        tried = sorted(
            filter(is_worth_trying, held_by), key=lambda string: (string not in repeated, len(string), string)
        )
        rank = {string: at for at, string in enumerate(tried)}
        # The rank of the last colour in each string.
        latest: dict[bytes, int] = {}
        for string in sorted({w[a:b] for w in words for b in range(len(w) + 1) for a in range(b + 1)}, key=len):
            latest[string] = max(rank.get(string, -1), latest[string[1:]], latest[string[:-1]]) if string else -1

        def beside(string: bytes, word: bytes) -> list[bytes]:
            """Two pieces that take no more tokens than the rest of the word, whichever later colours join."""
            left, _, right = word.partition(string)
            if word.rfind(string) > len(left):
                return [word[:1], b""]
            return [side[:1] if latest[side] >= rank[string] else side for side in (left, right)]

        sides = [[beside(string, words[w]) for w in held_by[string]] for string in tried]
        whole = {*words, *tried, *(side for pairs in sides for pair in pairs for side in pair)}
        pieces = sorted({string[cut:] for string in watched(whole) for cut in range(len(string) + 1)}, key=len)
        limit_size(len(tried) * len(pieces), MAX_BLOCK_TABLE, "a block is", "pairs of a string and a piece")
        number = {piece: at for at, piece in enumerate(pieces)}

        # What is left of each piece after a token at its start: one that is at hand, or each of the colours.
        self.rests: list[list[int]] = []
        self.rest_after = np.full((len(pieces), len(tried)), len(pieces), np.int32)
        for at, piece in watched(enumerate(pieces)):
            self.rests.append([number[piece[1:]]])
            for cut in range(2, min(len(piece), block.longest) + 1):
                if piece[:cut] in rank:
                    self.rest_after[at, rank[piece[:cut]]] = number[piece[cut:]]
                elif piece[:cut] in at_hand:
                    self.rests[at].append(number[piece[cut:]])
        self.colours = []
        for string, pairs in zip(tried, sides, strict=True):
            times = np.array([[words[w].count(string)] for w in held_by[string]], np.int16)
            left, right = (as_array([number[side] for side in column]) for column in zip(*pairs, strict=True))
            self.colours.append(Colour(number[string], as_array(held_by[string]), times, left, right))
        self.price = as_array([block.shared.get(string, block.floor) for string in tried])
        self.is_own = as_array([string not in block.shared for string in tried])
        self.counts, self.least = np.array(counts, np.int32), as_array(block.least)
        self.word_piece, self.latest = as_array([number[w] for w in words]), as_array([latest[w] for w in words])

    def confirm(self) -> None:
        """Size by size. A set is a row of ascending colours, and the sets are in the order of their last ones."""
        at_once = min(SETS_AT_ONCE, 1 + CELLS_AT_ONCE // (len(self.rests) + 50 * len(self.counts)))
        sets = np.zeros((1, 0), np.int32)
        while len(sets):
            sets = np.concatenate([self.larger_sets(sets[at : at + at_once]) for at in range(0, len(sets), at_once)])
            sets = sets[sets[:, -1].argsort(kind="stable")]

    def tokens(self, sets: Array) -> Array:
        """By piece and set."""
        tokens = np.zeros((len(self.rests) + 1, len(sets)), np.int16)
        tokens[-1] = UNREACHED
        members, column = np.ascontiguousarray(sets.T), np.arange(len(sets))
        for piece in watched(range(1, len(self.rests))):
            after_colours = tokens.take(self.rest_after[piece].take(members) * np.int64(len(sets)) + column)
            tokens[piece] = 1 + np.minimum(tokens[self.rests[piece]].min(0), after_colours.min(0, initial=UNREACHED))
        return tokens

    def larger_sets(self, sets: Array) -> Array:
        """Test the claim on these sets, and return those with one later colour that might lead to a cheaper one."""
        tokens, own = self.tokens(sets), self.is_own[sets].sum(1)
        last = sets[:, -1] if sets.shape[1] else np.array([-1])
        caps = np.where((self.latest[:, None] > last)[:, None], CAPS[:, None], UNREACHED)
        capped = np.minimum(tokens[self.word_piece, None], caps)  # by word, cap and set
        cost = _weighted_sum(self.counts, capped) + self.price[sets].sum(1) + self.paid
        require((cost[0] >= self.least.take(own, mode="clip")).all(), "a block's words can cost less than it states")

        grown = [np.zeros((0, sets.shape[1] + 1), np.int32)]
        for at in watched(range(len(self.colours) - 1, last[0], -1)):
            piece, word, times, left, right = self.colours[at]
            some = slice(last.searchsorted(at))
            fewest = (1 + tokens[left, some] + tokens[right, some])[:, None]
            spelled_out = (times * (tokens[piece, some] - 1))[:, None]
            # No cap raises a profit, so the caps matter only to the sets under which the colour could pay.
            saved = np.clip(capped[word, :1, some] - fewest, 0, spelled_out)
            paying = (_weighted_sum(self.counts[word], saved)[0] > self.price[at]).nonzero()[0]
            saved = capped[word, :, some].take(paying, 2) - fewest.take(paying, 2)
            saved = np.clip(saved, 0, spelled_out.take(paying, 2))
            profit = _weighted_sum(self.counts[word], saved) - self.price[at]
            least = self.least.take(own[paying] + self.is_own[at], mode="clip")
            parents = sets[paying[(cost[:, paying] - profit < least).all(0)]]
            grown.append(np.column_stack([parents, np.full(len(parents), at, np.int32)]))
            cost[:, paying] -= np.maximum(profit, 0)
        return np.concatenate(grown)


def _weighted_sum(counts: Array, by_word: Array) -> Array:
    total: Array = (by_word * counts[:, None, None]).sum(0, dtype=np.int32)
    return total
