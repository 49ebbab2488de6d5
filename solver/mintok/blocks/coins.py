"""Making change: the best colours of a block for each number of slots, by trying sets of them.

A set's *cost* is the block's tokens plus its colours' prices. Sets grow by colours in a fixed order. The checker tries
the same sets or fewer, and docs/certificate.md shows why the others cannot cost less.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Int32s, Int64s, offsets
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.tokenizer.fewest import Fewest

# A bound counts no word as more tokens than a cap. A low one is the better where many colours would do the same job.
CAPS = (2, 3, 4, 6, 9)
MAX_COLOURS_IN_SET = 20
# The most that the check of a block may take, by the estimates below: steps of about 10 ns, and bytes.
MAX_STEPS, MAX_MEMORY = 600_000_000, 700_000_000
STEPS_BETWEEN_CHECKS = 10_000_000
_NO_WAY = 1 << 20


class Words:
    """Some words with their counts, and every substring of theirs that a token could be."""

    def __init__(self, counts: dict[bytes, int], longest: int) -> None:
        self.counts, self.longest = counts, longest

    @cached_property
    def holding(self) -> dict[bytes, list[bytes]]:
        """By substring: the words in which it stands."""
        holding: dict[bytes, list[bytes]] = {}
        for word in self.counts:
            sizes = range(2, min(len(word), self.longest) + 1)
            for string in {word[start : start + size] for size in sizes for start in range(len(word) - size + 1)}:
                holding.setdefault(string, []).append(word)
        return holding

    @cached_property
    def gain(self) -> dict[bytes, int]:
        """By substring: no vocabulary saves more by it."""
        return {
            string: sum(self.counts[word] * word.count(string) for word in words) * (len(string) - 1)
            for string, words in self.holding.items()
        }

    def at_hand(self, prices: dict[bytes, int]) -> set[bytes]:
        """The strings that every set may as well hold: they cost nothing, or no more than they save as whole words."""
        return {string for string, price in prices.items() if price <= self.counts.get(string, 0)}

    def tokens(self, vocabulary: set[bytes]) -> int:
        return Fewest(vocabulary).count(list(self.counts), list(self.counts.values()))


class Table(NamedTuple):
    least: list[int]  # by number of own colours, up to the last that lowers the cost
    best: list[list[bytes]]  # a set with that cost, without the colours at hand
    steps: int  # the checker's, at most


class _Coins(NamedTuple):
    """A *piece* is a string whose tokens are counted under each set. They are numbered by length, the empty one first.

    A *use* is a colour with a word that holds it.
    """

    after: Int32s  # by colour and piece: the rest of the piece after that colour, or the number of pieces
    first_free: Int64s  # by piece, into `after_free`
    after_free: Int64s  # the rest after its first byte, and after each colour at hand
    colour: Int64s  # by colour: its piece
    price: Int64s
    is_own: Int64s
    first_use: Int64s
    uses: Int64s  # by use: the word, how often the colour fits into it, and the pieces to its left and right
    word: Int64s  # by word: its piece
    copies: Int64s
    last_colour: Int64s  # by word: the last one that it holds


class _Search(NamedTuple):
    path: Int64s  # the colours of the set in hand
    awaited: Flags  # by size of set and colour: whether the path's set of that size has yet to grow by it
    tried: Int64s  # by size of set
    least: Int64s
    best: Int64s  # by number of own colours: a path, filled up with -1


def find_best_sets(words: Words, shared: dict[bytes, int], floor: int, workers: Workers) -> Table | None:
    """Each substring costs `floor`, unless `shared` has its price. None if the check would take too much."""
    colours, coins = _arrange(words, shared, floor)
    rows, pieces = MAX_COLOURS_IN_SET + 1, coins.after.shape[1]
    cells = len(coins.uses) + len(coins.after_free) + len(coins.word)
    search = _Search(
        np.zeros(rows, np.int64),
        np.zeros((rows, len(colours)), np.bool_),
        np.zeros(rows, np.int64),
        np.full(rows, np.iinfo(np.int64).max),
        np.full((rows, rows), -1),
    )
    size = steps = 0
    while size >= 0:
        workers.check()
        size = _try_sets(coins, search, size, 1 + STEPS_BETWEEN_CHECKS // cells)
        # The checker lists the substrings, and then tries 4,096 sets at once. A round costs it as much as 1,000 sets.
        steps = sum(len(word) ** 2 * (100 + len(word)) for word in words.counts) + coins.after.size
        steps += sum((sets + 1000) * (pieces * at + cells) for at, sets in enumerate(search.tried.tolist()) if sets)
        memory = int(search.tried.max()) * 12 * (rows + 1) + pieces * len(colours) * 4
        memory += 4096 * (2 * pieces + 100 * len(words.counts))
        if size == rows or steps > MAX_STEPS or memory > MAX_MEMORY:
            return None
    slots = int(search.least.argmin()) + 1
    best = [[colours[colour] for colour in path if colour >= 0] for path in search.best[:slots]]
    return Table((search.least[:slots] + sum(shared[string] for string in words.at_hand(shared))).tolist(), best, steps)


def _arrange(words: Words, shared: dict[bytes, int], floor: int) -> tuple[list[bytes], _Coins]:
    """The colours that could pay, in order: those that stand twice in a word come first, and then the shorter."""
    free = words.at_hand(shared)
    colours = sorted(
        (string for string, gain in words.gain.items() if gain > shared.get(string, floor) and string not in free),
        key=lambda string: (all(_stands_once(string, word) for word in words.holding[string]), len(string), string),
    )
    last: dict[bytes, int] = {}

    def last_in(string: bytes) -> int:
        if string not in last:
            last[string] = next((at for at in reversed(range(len(colours))) if colours[at] in string), -1)
        return last[string]

    def sides(at: int, word: bytes) -> tuple[bytes, bytes]:
        """Pieces that take no more tokens than what lies beside the colour, whichever colours join after it."""
        if not _stands_once(colours[at], word):
            return word[:1], b""
        left, right = (side if last_in(side) < at else side[:1] for side in word.split(colours[at]))
        return left, right

    uses = [(at, word, *sides(at, word)) for at, colour in enumerate(colours) for word in words.holding[colour]]
    strings = {*words.counts, *colours, *(side for use in uses for side in use[2:])}
    pieces = sorted({string[start:] for string in strings for start in range(len(string) + 1)}, key=len)
    piece_of, word_of = ({string: at for at, string in enumerate(listed)} for listed in (pieces, words.counts))

    def rest(piece: bytes, token: bytes) -> int:
        return piece_of[piece[len(token) :]] if piece.startswith(token) else len(pieces)

    after_free = [[rest(piece, token) for token in (piece[:1], *free) if piece.startswith(token)] for piece in pieces]
    table = [
        (word_of[word], word.count(colours[at]), piece_of[left], piece_of[right]) for at, word, left, right in uses
    ]
    return colours, _Coins(
        after=np.array([rest(piece, colour) for colour in colours for piece in pieces], np.int32).reshape(
            -1, len(pieces)
        ),
        first_free=offsets(np.array(list(map(len, after_free)), np.int64)),
        after_free=np.concatenate(after_free, dtype=np.int64),
        colour=np.array([piece_of[colour] for colour in colours], np.int64),
        price=np.array([shared.get(colour, floor) for colour in colours], np.int64),
        is_own=np.array([colour not in shared for colour in colours], np.int64),
        first_use=offsets(np.array([len(words.holding[colour]) for colour in colours], np.int64)),
        uses=np.array(table, np.int64).reshape(-1, 4),
        word=np.array([piece_of[word] for word in words.counts], np.int64),
        copies=np.array(list(words.counts.values()), np.int64),
        last_colour=np.array(list(map(last_in, words.counts)), np.int64),
    )


def _stands_once(string: bytes, word: bytes) -> bool:
    return word.find(string) == word.rfind(string)


@kernel
def _try_sets(coins: _Coins, search: _Search, size: int, sets: int) -> int:
    """Go on from the path's first `size` colours for so many sets. Return the next size, or -1 at the end."""
    colours, pieces, path = len(coins.colour), coins.after.shape[1], search.path
    tokens, capped = np.zeros(pieces + 1, np.int64), np.zeros(len(coins.word), np.int64)
    could_pay = np.zeros(colours, np.bool_)
    tokens[pieces] = _NO_WAY
    for _ in range(sets):
        search.tried[size] += 1
        for piece in range(1, pieces):
            fewest = _NO_WAY
            for step in range(coins.first_free[piece], coins.first_free[piece + 1]):
                fewest = min(fewest, tokens[coins.after_free[step]])
            for member in range(size):
                fewest = min(fewest, tokens[coins.after[path[member], piece]])
            tokens[piece] = fewest + 1
        prices = own = first = 0
        for member in range(size):
            prices, own, first = prices + coins.price[path[member]], own + coins.is_own[path[member]], path[member] + 1

        # First with no cap, which gives the cost of the set and the colours that could pay; then with each cap.
        awaited, waiting = search.awaited[size], 1
        for attempt in range(len(CAPS) + 1):
            if not waiting:
                break
            cost, waiting = prices, 0
            for word in range(len(capped)):
                capped[word] = tokens[coins.word[word]]
                if attempt and coins.last_colour[word] >= first:
                    capped[word] = min(capped[word], CAPS[-attempt])
                cost += coins.copies[word] * capped[word]
            for slots in range(own, len(search.least) if attempt == 0 else 0):
                if cost < search.least[slots]:
                    search.least[slots] = cost
                    for member in range(len(path)):
                        search.best[slots, member] = path[member] if member < size else -1
            for colour in range(colours - 1, first - 1, -1):
                if attempt and not could_pay[colour]:
                    continue
                profit, each = -coins.price[colour], tokens[coins.colour[colour]] - 1
                for use in range(coins.first_use[colour], coins.first_use[colour + 1]):
                    word = coins.uses[use, 0]
                    saved = capped[word] - 1 - tokens[coins.uses[use, 2]] - tokens[coins.uses[use, 3]]
                    profit += coins.copies[word] * max(min(saved, coins.uses[use, 1] * each), 0)
                if attempt == 0:
                    awaited[colour] = could_pay[colour] = profit > 0
                if cost - profit >= search.least[min(own + coins.is_own[colour], len(path) - 1)]:
                    awaited[colour] = False
                cost, waiting = cost - max(profit, 0), waiting + awaited[colour]

        # The next set grows from the longest start of the path that awaits a colour.
        colour = first
        while colour == colours or not search.awaited[size, colour]:
            if colour < colours:
                colour += 1
            elif size == 0:
                return -1
            else:
                size -= 1
                colour = path[size] + 1
        path[size], search.awaited[size, colour] = colour, False
        size += 1
        if size == len(path):
            break
    return size
