"""The lists that a task allows: how some tokens become a whole list in scope, and how they become a chain to anneal."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Int32s, Int64s
from mintok.baselines.bpe import continue_bpe
from mintok.baselines.pruning import first_merges, parts_of
from mintok.merging import moves
from mintok.merging.annealing import LEAST_PRICE, Annealing, spread
from mintok.merging.chain import EDGE, GIVEN, OPEN, Candidates, Chain
from mintok.parallel import Workers
from mintok.primal.spare_slots import commonest, in_scope
from mintok.problem.candidates import common_candidates
from mintok.problem.index import Index, length_of
from mintok.problem.paths import segment
from mintok.tokenizer.encoders import MERGING, SINGLE_BYTES, PlainBpe

# The first price of a token is the number of uses that this share of the tokens in use fall short of.
PRICE_QUANTILE = 0.15
# Filters are slow, so they are not asked about a string that occurs less often than this share of the price.
LEAST_COUNT_SHARE = 0.25
# A chain has this many slots for each token, since dormant ones take some.
SLOTS_FOR_A_TOKEN = 1.3
# A list that imitates a vocabulary has this many tokens for each slot.
SURPLUS = 1.15
PLACES_AT_ONCE = 1 << 20


class MergeList(NamedTuple):
    """`encoder` has the `chosen` tokens, those that every list has, and some in slots that were spare."""

    encoder: PlainBpe
    chosen: list[bytes]
    tokens: int  # the objective, without the special tokens


class Lists(ABC):
    """`budget` is the number of learned tokens, and `words` are those of the index."""

    def __init__(self, index: Index, words: Sequence[bytes], budget: int, base: PlainBpe) -> None:
        self.index, self.words, self.budget, self.base = index, words, budget, base
        self.required, self.free_slots = index.scope.required, budget - len(index.scope.required)

    def make(self, tokens: Iterable[bytes]) -> MergeList:
        """From tokens in rank order: the first that fit of those in scope."""
        given = [token for token in dict.fromkeys(tokens) if token not in self._inherited]
        optional = in_scope(self.index, [token for token in given if token not in self.required])[: self.free_slots]
        chosen = list(filter(self.required.union(optional).__contains__, given))
        encoder = self._completed(chosen)
        return MergeList(encoder, chosen, int(self.index.objective.counts @ np.array(encoder.lengths(self.words))))

    def colours(self, tokens: Sequence[bytes]) -> Int64s:
        """In their order, for those that stand in the text."""
        found = self.index.find_tokens(tokens)
        colour_of = dict(zip(self.index.tokens(found), found.tolist(), strict=True))
        return np.array([colour_of[token] for token in tokens if token in colour_of], np.int64)

    def first_price(self, start: MergeList) -> float:
        uses = start.encoder.uses(self.words, self.index.objective.counts.tolist())
        paid = [uses[token] for token in start.chosen if uses[token] and token not in self.required]
        return max(float(np.quantile(paid or [0], PRICE_QUANTILE)), LEAST_PRICE)

    def annealing(self, tokens: Sequence[bytes], price: float, random: np.random.Generator) -> Annealing:
        """From these tokens, which are in scope and in rank order."""
        index, objective = self.index, self.index.objective
        maker = self._first_makers()
        may_look_up = np.zeros(len(self.words), bool)
        if self.base.looks_up:
            may_look_up = self._may_look_up()
            is_required = np.fromiter(map(self.required.__contains__, self.words), bool, len(self.words))
            maker[:-1][is_required[objective.word_of]] = GIVEN
        maker[objective.word_start] = EDGE
        listed = dict.fromkeys([*tokens, *sorted(self.required - self._inherited, key=_by_length)])
        colours = self.colours([token for token in listed if token not in self.base.unmerged])
        slots = (
            int(SLOTS_FOR_A_TOKEN * min(self.budget - len(self._inherited), objective.positions)) + len(colours) // 8
        )
        candidates = self._candidates(price)
        chain = Chain.of(index, candidates, maker, may_look_up, max(slots, len(colours)) + 64)
        ranks = spread(np.arange(len(colours)), len(colours))
        if len(candidates.ranks):
            ranks = candidates.ranks[candidates.colours.searchsorted(colours)]
        moves.append(chain, colours, ranks, ~np.isin(colours, index.required))
        return Annealing(index, chain, self.free_slots, price, random)

    def imitating(self, vocabulary: Int64s) -> list[bytes] | None:
        """A first list that splits the text much as this vocabulary does at best. It may be too long."""
        return None

    def has_choice(self, start: MergeList) -> bool:
        """Whether a search from this list is of any use."""
        return True

    @property
    @abstractmethod
    def _inherited(self) -> frozenset[bytes]:
        """The tokens whose merges come first in every list."""

    @abstractmethod
    def _completed(self, chosen: list[bytes]) -> PlainBpe: ...

    @abstractmethod
    def _candidates(self, price: float) -> Candidates: ...

    @abstractmethod
    def _may_look_up(self) -> Flags:
        """By word: whether it may be a token that no merge makes."""

    def _first_makers(self) -> Int32s:
        return np.full(self.index.objective.positions + 1, OPEN, np.int32)


class Appended(Lists):
    """A base's list, which may be empty, and then new tokens. `usual` are those that BPE would add, best first."""

    def __init__(
        self, index: Index, words: Sequence[bytes], budget: int, base: PlainBpe | None, usual: Sequence[bytes]
    ) -> None:
        super().__init__(index, words, budget, base or MERGING[index.scope.encoder](()))
        self.usual = usual

    def imitating(self, vocabulary: Int64s) -> list[bytes]:
        """BPE, trained on the vocabulary's tokens. Merges that seldom reach across two of those come first."""
        index, objective = self.index, self.index.objective
        found, size = segment(index, vocabulary, Workers()), int(SURPLUS * self.free_slots)
        splits = list(map(self.base.segment, index.tokens(vocabulary[found.is_used])))
        uses = np.maximum(found.uses(objective)[found.is_used], 1)
        learned = continue_bpe(splits, uses, set(self._inherited), size, index.scope.permits).vocabulary
        colours = self.colours(in_scope(index, learned))
        used, token_end = found.edges(), np.zeros(objective.positions, np.int32)
        token_end[used.start] = used.end
        np.maximum.accumulate(token_end, out=token_end)
        precision = []
        for some in np.array_split(colours, 1 + index.occurrences(colours).sum() // PLACES_AT_ONCE):
            colour, start = index.places(some)
            counts, is_within = objective.count_at(start), start + length_of(some)[colour] <= token_end[start]
            precision.append((np.bincount(colour, counts * is_within) + 0.5) / (np.bincount(colour, counts) + 1))
        return index.tokens(colours[np.argsort(-np.concatenate(precision), kind="stable")])

    @property
    def _inherited(self) -> frozenset[bytes]:
        return self.index.scope.inherited

    def _completed(self, chosen: list[bytes]) -> PlainBpe:
        """A merge at the end of a list lengthens no word. Tokens that no merge reaches come last, shortest first."""
        unreached = set(self._encoder(chosen).unreached) - self._inherited
        made = [token for token in chosen if token not in unreached]
        last = (self.required - self._inherited).difference(made) | (unreached if self.base.looks_up else set())
        if room := self.budget - len(self._inherited) - len(made) - len(last):
            fillers, others = self._fillers(made, {*self._inherited, *made, *last}, room)
            made, last = made + fillers, last.union(others[: room - len(fillers)] if self.base.looks_up else ())
        return self._encoder([*made, *sorted(last, key=_by_length)])

    def _fillers(self, made: list[bytes], held: set[bytes], room: int) -> tuple[list[bytes], list[bytes]]:
        """Up to `room` tokens likely to serve other text, each after its parts; and others, which lack theirs."""
        common = (token for token in commonest(self.index) if token not in held and self.index.scope.permits(token))
        usual = in_scope(self.index, [token for token in self.usual if token not in held])
        waiting = list(dict.fromkeys([*usual, *itertools.islice(common, 4 * room + 64)]))
        fillers: list[bytes] = []
        while len(fillers) < room:
            parts, before = parts_of(self._encoder([*made, *fillers, *waiting])), len(fillers)
            there = {*SINGLE_BYTES, *self._inherited, *made, *fillers}
            for token in waiting:
                if token in parts and there.issuperset(parts[token]) and len(fillers) < room:
                    there.add(token)
                    fillers.append(token)
            waiting = [token for token in waiting if token not in there]
            if len(fillers) == before:
                break
        return fillers, waiting

    def _encoder(self, appended: Sequence[bytes]) -> PlainBpe:
        return type(self.base)([*self.base.vocabulary, *appended], self.base.unmerged)

    def _candidates(self, price: float) -> Candidates:
        if not self.index.scope.has_filters and not self.base.unmerged:
            return Candidates()
        common = common_candidates(self.index, int(LEAST_COUNT_SHARE * price))
        return Candidates(np.append(-1, common[~np.isin(common, self.index.find_tokens(self.base.unmerged))]))

    def _may_look_up(self) -> Flags:
        index, objective = self.index, self.index.objective
        at_start = np.flatnonzero(objective.word_start[objective.word_of[index.order]] == index.order)
        is_allowed = np.zeros(len(self.words), bool)
        words = objective.word_of[index.order[at_start]]
        is_allowed[words] = objective.lengths[words] <= index.within_limits[at_start]
        if index.scope.has_filters:
            passing = set(index.scope.passing(itertools.compress(self.words, is_allowed)))
            is_allowed = np.fromiter(map(passing.__contains__, self.words), bool, len(self.words))
        return is_allowed

    def _first_makers(self) -> Int32s:
        if not self._inherited:
            return super()._first_makers()
        objective = self.index.objective
        tokens, _ = self.base.in_bulk()(objective.text, objective.word_start)
        maker = np.full(objective.positions + 1, GIVEN, np.int32)
        maker[np.cumsum(np.array(list(map(len, self.base.tokens)))[tokens])] = OPEN
        return maker


class Pruned(Lists):
    """Part of a base's list, which holds the parts of each of its merges."""

    def __init__(self, index: Index, words: Sequence[bytes], budget: int, base: PlainBpe) -> None:
        super().__init__(index, words, budget, base)
        self._allowed = self.required.union(in_scope(index, base.vocabulary))

    def has_choice(self, start: MergeList) -> bool:
        """Where all that the text uses can stay, to drop an early merge would gain little, and cost other text much."""
        return start.encoder.lengths(self.words) != self.base.lengths(self.words)

    @property
    def _inherited(self) -> frozenset[bytes]:
        return frozenset()

    def _completed(self, chosen: list[bytes]) -> PlainBpe:
        kept = first_merges(self.base, self.required, set(chosen), self.budget).vocabulary
        return first_merges(self.base, kept, self._allowed, self.budget)

    def _candidates(self, price: float) -> Candidates:
        parts = parts_of(self.base)
        places = {token: place for place, token in enumerate(parts) if token in self._allowed}
        tokens = self.index.tokens(colours := self.index.find_tokens(places))
        ranks = spread(np.array([0, *map(places.__getitem__, tokens)]), len(parts) + 1)
        return Candidates(np.append(-1, colours), ranks, np.array([0, *(len(parts[token][0]) for token in tokens)]))

    def _may_look_up(self) -> Flags:
        return np.fromiter(map((self.base.unmerged & self._allowed).__contains__, self.words), bool, len(self.words))


def _by_length(token: bytes) -> tuple[int, bytes]:
    return len(token), token
