"""Which words form a block, what their shared colours cost, and when a block must be made anew."""

import re
from dataclasses import dataclass

import numpy as np

from mintok.arrays import Floats, Int64s, Ints, look_up
from mintok.blocks.block import Block, Blocks
from mintok.blocks.coins import Words, find_best_sets
from mintok.parallel import Workers
from mintok.problem.index import Index
from mintok_check.limits import MAX_BLOCK_AREA, MAX_BLOCK_BYTES

# A character gets a block if it stands RUN times running in so many places. The LP and a few branches settle fewer.
RUN = 4
MIN_RUN_EDGES = 100
# Among more fractional colours than this, the runs are a small part of the gap.
MAX_FRACTIONAL = 3000
# A block serves while the price of a slot stays above this share of what it was.
FLOOR_SHARE = 0.9
# A block has at most this many slots in the LP's point.
MAX_SLOTS = 12
# A shared colour with a gain of this share of the price becomes a core, if that brings no more than so many words.
CORE_GAIN_SHARE = 0.2
MAX_JOINING_WORDS = 16
# After so many blocks from one seed, only a fixing brings another.
MAX_REVISIONS = 6
_DOUBLED = re.compile(r"(.)\1", re.DOTALL)


@dataclass(frozen=True)
class Master:
    """What the blocks see of the LP's solution."""

    index: Index
    price: float  # of a slot
    colours: Int64s  # sorted
    choice: Floats  # their t
    fractional: Int64s  # those of them whose t is neither 0 nor 1, within `noise`
    noise: float
    fixed: Ints  # the colours that the node has chosen or banned

    def choice_of(self, colours: Ints) -> Floats:
        return look_up(self.colours, self.choice, colours)


def revise(blocks: Blocks, master: Master, workers: Workers) -> list[Block]:
    """The new blocks. Each takes the place of any earlier one with its seed."""
    maker = _Maker(master, dict(blocks.latest), workers)
    for block in blocks.members:
        if len(maker.blocks[block.seed].cores):  # unless another has just taken it in
            maker.review(block, sum(old.seed == block.seed for old in blocks.history))
    for seed in _seeds(master) if len(master.fractional) <= MAX_FRACTIONAL else ():
        maker.start(seed)
    return maker.made


def _seeds(master: Master) -> list[int]:
    """The doubled characters that stand in a fractional colour and in enough runs, those in the most runs first."""
    index = master.index
    texts = (token.decode("utf-8", "surrogateescape") for token in index.tokens(master.fractional))
    characters = {found.encode("utf-8", "surrogateescape") for text in texts for found in _DOUBLED.findall(text)}
    runs = index.find_tokens(character * RUN for character in characters)
    edges = index.occurrences(runs)
    order = np.argsort(-edges, kind="stable")
    long_runs = index.tokens(runs[order[edges[order] >= MIN_RUN_EDGES]])
    return [index.find_tokens([run[: 2 * len(run) // RUN]]).item() for run in long_runs]


class _Maker:
    """`blocks` holds the latest block of each seed, and `made` the new ones."""

    def __init__(self, master: Master, blocks: dict[int, Block], workers: Workers) -> None:
        self.master, self.blocks, self.workers = master, blocks, workers
        self.index, self.price, self.fixed = master.index, master.price, master.fixed
        self.made: list[Block] = []

    def start(self, seed: int) -> None:
        if seed in self.blocks or any(seed in block.own for block in self.blocks.values()):
            return
        self._replace(seed, self._cores_from(np.array([seed])), {})

    def review(self, block: Block, revisions: int) -> None:
        """Make the block anew if it promises more than the LP's rounded point would get."""
        index, master, words = self.index, self.master, self._words(block.cores)
        assert words is not None
        slots = block.slots_taken(master.colours, master.choice)
        prices = dict(zip(index.tokens(block.shared), block.prices.tolist(), strict=True))
        best = set(index.tokens(block.best_with(slots)))
        assumed = best | words.at_hand(prices)
        held = (best - prices.keys()) | set(index.tokens(block.shared[master.choice_of(block.shared) > 0.5]))
        is_loose = words.tokens(held) + sum(prices.get(token, block.floor) for token in held) > block.least[slots]
        disputed = held ^ assumed if is_loose else set()

        fixed = np.intersect1d(self.fixed, np.append(block.shared, block.own))
        is_overruled = any(token in disputed or token not in prices for token in index.tokens(fixed))
        if is_overruled or self.price < block.floor or (is_loose and revisions < MAX_REVISIONS):
            # A price between 0 and the gain lets the enumeration weigh the colour. A disputed one changes its kind.
            weighed = {token for token, price in prices.items() if price < words.gain[token]} - words.at_hand(prices)
            weighed ^= disputed
            margins = {token: words.tokens(held - {token}) - words.tokens(held | {token}) for token in weighed}
            self._replace(block.seed, self._widened(block.cores, words, disputed), margins)
        elif not len(master.fractional):
            promised = block.least[0] - (block.gains()[:slots] - block.floor).sum()
            if is_loose or promised < block.least[slots] - master.noise:
                self._add(Block(block.seed))  # no branch would close this gap

    def _replace(self, seed: int, cores: Int64s, margins: dict[bytes, int]) -> None:
        """No word may lie in two blocks, so the new one takes in those that it meets."""
        starts = self.index.objective.word_start[_words_with(self.index, cores)]
        met = [block for block in self.blocks.values() if block.seed != seed and block.covers(starts).any()]
        block = self._make(seed, np.unique(np.concatenate([cores, *(block.cores for block in met)])), margins)
        for other in met if len(block.cores) else ():
            self._add(Block(other.seed))
        self._add(block)

    def _add(self, block: Block) -> None:
        self.blocks[block.seed] = block
        self.made.append(block)

    def _cores_from(self, seed: Int64s) -> Int64s:
        """A colour that the LP holds, and that the other words could pay for, is left to them until it is disputed."""
        index, words = self.index, self._words(seed)
        if words is None:
            return seed
        strings = sorted(words.gain)
        colours = index.find_tokens(strings)
        is_held = self.master.choice_of(colours) > 1 - self.master.noise
        gains = zip(index.tokens(colours[is_held]), index.gains(colours[is_held]), strict=True)
        settled = {string for string, gain in gains if gain - words.gain[string] > self.price}
        return self._widened(seed, words, set(strings) - settled)

    def _widened(self, cores: Int64s, words: Words, strings: set[bytes]) -> Int64s:
        """With those of `strings` that matter to the words, and stand in few others."""
        index, inside = self.index, _words_with(self.index, cores)
        for string in sorted(strings, key=lambda string: (len(string), string)):
            if words.gain[string] >= CORE_GAIN_SHARE * self.price and not any(c in string for c in index.tokens(cores)):
                colour = index.find_tokens([string])
                if len(np.setdiff1d(_words_with(index, colour), inside)) <= MAX_JOINING_WORDS:
                    cores = np.union1d(cores, colour)
        return cores

    def _make(self, seed: int, cores: Int64s, margins: dict[bytes, int]) -> Block:
        """A block with no cores if it would be too dear.

        A shared colour costs nothing if the LP holds it, and otherwise its whole gain, at which it is not worth trying.
        That is also how the enumeration learns of the fixings and the scope. A word that is sure to pay for a slot
        is shared too, at the price of its count, and so stays out of the enumeration.
        """
        index, master, words = self.index, self.master, self._words(cores)
        floor = int(FLOOR_SHARE * self.price)
        if not words or not floor:
            return Block(seed)
        strings, spelled_cores = sorted(words.gain), index.tokens(cores)
        colours, gain = index.find_tokens(strings), np.array([words.gain[string] for string in strings])
        is_fixed, is_priced = np.isin(colours, self.fixed), index.is_priced(colours)
        is_shared = np.array([not any(core in string for core in spelled_cores) for string in strings])
        copies = np.array([words.counts.get(string, 0) for string in strings])
        is_sure = is_priced & ~is_fixed & (FLOOR_SHARE * copies > self.price)
        is_shared |= is_sure | is_fixed | (~is_priced & (gain > floor))
        if master.choice_of(colours[~is_shared]).sum() > MAX_SLOTS:
            return Block(seed)
        prices = np.where(is_sure, copies, np.where(master.choice_of(colours) > 0.5, 0, gain))
        for at in np.flatnonzero(is_priced & ~is_fixed & ~is_sure).tolist():
            if strings[at] in margins:
                prices[at] = max(margins[strings[at]], 1)
        shared = {strings[at]: prices.item(at) for at in np.flatnonzero(is_shared).tolist()}
        table = find_best_sets(words, shared, floor, self.workers)
        if table is None:
            return Block(seed)
        best = np.full((len(table.best), 1 + max(map(len, table.best))), -1)
        for row, tokens in zip(best, table.best, strict=True):
            row[: len(tokens)] = index.find_tokens(tokens)
        return Block(
            seed=seed,
            floor=floor,
            steps=table.steps,
            cores=cores,
            spans=index.objective.word_start[_words_with(index, cores)[:, None] + [0, 1]].ravel(),
            own=colours[~is_shared],
            shared=colours[is_shared],
            prices=prices[is_shared],
            least=np.array(table.least),
            best=best.ravel(),
        )

    def _words(self, cores: Ints) -> Words | None:
        """None if they are too large."""
        objective, words = self.index.objective, _words_with(self.index, cores)
        start, end, counts = objective.word_start[words], objective.word_start[words + 1], objective.counts[words]
        if ((end - start) ** 2).sum() > MAX_BLOCK_AREA or (end - start) @ counts > MAX_BLOCK_BYTES:
            return None
        spellings = (objective.text[first:last].tobytes() for first, last in zip(start, end, strict=True))
        return Words(dict(zip(spellings, counts.tolist(), strict=True)), self.index.longest)


def _words_with(index: Index, colours: Ints) -> Ints:
    return np.unique(index.objective.word_of[index.places(colours)[1]])
