"""What an encoder is, and those that merge. fewest.py has mintok's own."""

import functools
import heapq
import itertools
import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import tiktoken

    from mintok.arrays import Bytes, Int32s, Int64s
    from mintok.tokenizer.merge_table import MergeTable

SINGLE_BYTES = tuple(bytes([byte]) for byte in range(256))
Merge: TypeAlias = tuple[bytes, bytes]
# Takes the words `data[starts[w]:starts[w + 1]]`. Gives their tokens in the same form, as indices into `tokens`.
BulkEncoder: TypeAlias = "Callable[[Bytes, Int64s], tuple[Int32s, Int64s]]"
# Fewer bytes than this are written in Python before a kernel would have loaded.
MANY_BYTES = 250_000


class Encoder(ABC):
    """A way to write any pretoken with the 256 bytes and the learned tokens of `vocabulary`.

    A subclass needs only a name and `segment`. It builds its tables on first use, since many are made and never used.
    """

    name: str

    def __init__(self, vocabulary: Iterable[bytes]) -> None:
        self.vocabulary = list(vocabulary)
        self.tokens = [*SINGLE_BYTES, *self.vocabulary]

    @abstractmethod
    def segment(self, word: bytes) -> list[bytes]:
        """Tokens that join up to `word`."""

    @functools.cached_property
    def _index(self) -> dict[bytes, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def indices(self, word: bytes) -> list[int]:
        """`segment`, as indices into `tokens`."""
        return [self._index[token] for token in self.segment(word)]

    def in_bulk(self) -> BulkEncoder:
        """`indices` for arrays of words, to be called from any thread. A compiled encoder overrides this."""
        import numpy as np

        def segment_all(data: "Bytes", starts: "Int64s") -> "tuple[Int32s, Int64s]":
            splits = [self.indices(data[start:end].tobytes()) for start, end in itertools.pairwise(starts)]
            return np.fromiter(itertools.chain(*splits), np.int32), np.cumsum([0, *map(len, splits)])

        return segment_all

    def lengths(self, words: Sequence[bytes]) -> list[int]:
        """The number of tokens in each word."""
        if sum(map(len, words)) < MANY_BYTES:
            return [len(self.indices(word)) for word in words]
        starts = self.in_bulk()(*end_to_end(words))[1]
        return list((starts[1:] - starts[:-1]).tolist())

    def count(self, words: Sequence[bytes], counts: Sequence[int]) -> int:
        """The number of tokens in a text that has these words this often."""
        return int(sum(map(operator.mul, self.lengths(words), counts)))

    def uses(self, words: Sequence[bytes], counts: Sequence[int]) -> Counter[bytes]:
        """How often each token stands in such a text."""
        if sum(map(len, words)) < MANY_BYTES:
            uses: Counter[bytes] = Counter()
            for word, count in zip(words, counts, strict=True):
                for token in self.segment(word):
                    uses[token] += count
            return uses
        import numpy as np

        found, starts = self.in_bulk()(*end_to_end(words))
        kind = np.int64 if int(max(counts)) * len(found) < 2**63 else object
        totals = np.zeros(len(self.tokens), kind)
        np.add.at(totals, found, np.repeat(np.array(counts, kind), np.diff(starts)))
        return Counter({token: total for token, total in zip(self.tokens, totals.tolist(), strict=True) if total})


def end_to_end(words: Sequence[bytes]) -> "tuple[Bytes, Int64s]":
    """The words as a `BulkEncoder` takes them."""
    import numpy as np

    from mintok.arrays import offsets

    # Unlike `bytes.join`, this takes no memory for each word.
    data = functools.reduce(operator.iadd, words, bytearray())
    return np.frombuffer(data, np.uint8), offsets(np.fromiter(map(len, words), np.int64, len(words)))


class PlainBpe(Encoder):
    """Merges the two neighbours whose join comes first in `vocabulary`, until no join is a token.

    No merge makes a token of `unmerged`. Only a base has those: they are its entries that its own merges do not reach.
    """

    name = "plain-bpe"
    # Whether a word that is a token stays whole.
    looks_up = False

    def __init__(self, vocabulary: Iterable[bytes], unmerged: Iterable[bytes] = ()) -> None:
        super().__init__(vocabulary)
        self.unmerged = frozenset(unmerged)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocabulary, self.unmerged)

    @functools.cached_property
    def _ranks(self) -> dict[bytes, int]:
        if not self.unmerged:
            return self._index
        return {token: rank for token, rank in self._index.items() if token not in self.unmerged}

    @functools.cached_property
    def _table(self) -> "MergeTable":
        import numpy as np

        from mintok.tokenizer.merge_table import MergeTable

        mergeable = np.array([token not in self.unmerged for token in self.tokens])
        return MergeTable.of(*end_to_end(self.tokens), mergeable, self.looks_up)

    def segment(self, word: bytes) -> list[bytes]:
        if self.looks_up and word in self._index:
            return [word]
        if len(word) < MANY_BYTES:
            return self._merged(word)
        return [self.tokens[token] for token in self.in_bulk()(*end_to_end([word]))[0].tolist()]

    def _merged(self, word: bytes, but: bytes = b"") -> list[bytes]:
        ranks, split = self._ranks, [SINGLE_BYTES[byte] for byte in word]
        return _merged(split, lambda left, right, _: None if left + right == but else ranks.get(left + right))

    def in_bulk(self) -> BulkEncoder:
        return self._table.segment_all

    @functools.cached_property
    def merges(self) -> list[Merge]:
        """The last merge of each token that merging reaches, by rank.

        Text between two token boundaries is merged as it would be alone, so a token only ever arises from that pair.
        """
        if sum(map(len, self.vocabulary)) >= MANY_BYTES:
            return [(self.tokens[left], self.tokens[right]) for left, right in self._table.last_merges()]
        splits = (self._merged(token, but=token) for token in self.vocabulary if token not in self.unmerged)
        return [(split[0], split[1]) for split in splits if len(split) == 2]

    @functools.cached_property
    def unreached(self) -> list[bytes]:
        """The tokens that no merge makes, by rank. Only the look-up of a whole word can give them."""
        made = set(map(b"".join, self.merges))
        return [token for token in self.vocabulary if token not in made]


class Bpe(PlainBpe):
    """A word that is a token stays whole, and any other is merged. This is tiktoken's encoder."""

    name = "bpe"
    looks_up = True

    def in_tiktoken(self, pattern: str | None = None) -> "tiktoken.Encoding":
        """Its ids are indices into `tokens`. Without a pattern, a text is one word."""
        import tiktoken

        return tiktoken.Encoding("mintok", pat_str=pattern or r"(?s).+", mergeable_ranks=self._index, special_tokens={})


FEWEST = "fewest"
MERGING = {kind.name: kind for kind in (Bpe, PlainBpe)}


class ContinuedBpe(Encoder):
    """Makes each merge in turn, from the split that `start` gives. `vocabulary` has the tokens of both."""

    name = "continued-bpe"

    def __init__(self, vocabulary: Iterable[bytes], start: Encoder, merges: Iterable[Merge]) -> None:
        super().__init__(vocabulary)
        self._start = start
        # A pair can come twice, where a merge has made more of a token that was there from the start.
        self._ranks: dict[Merge, list[int]] = {}
        for rank, pair in enumerate(merges):
            self._ranks.setdefault(pair, []).append(rank)

    def segment(self, word: bytes) -> list[bytes]:
        return _merged(self._start.segment(word), self._next_rank)

    def _next_rank(self, left: bytes, right: bytes, last_made: int) -> int | None:
        for rank in self._ranks.get((left, right), ()):
            if rank > last_made:
                return rank
        return None


def _merged(split: list[bytes], rank_of: Callable[[bytes, bytes, int], int | None]) -> list[bytes]:
    """Merge the pair of lowest rank, the leftmost on a tie, until none has a rank. A heap keeps long words quick.

    `rank_of` is also told the rank of the merge that made the two tokens neighbours, or -1.
    """
    # A merged token takes the place of its left half. The extra last entry stands for both ends of the word.
    tokens = [*split, b""]
    previous, following = list(range(-1, len(split))), list(range(1, len(split) + 1))
    queue = [
        (rank, place, left, right)
        for place, (left, right) in enumerate(itertools.pairwise(split))
        if (rank := rank_of(left, right, -1)) is not None
    ]
    heapq.heapify(queue)
    while queue:
        made, place, left, right = heapq.heappop(queue)
        partner = following[place]
        if tokens[place] != left or tokens[partner] != right:
            continue
        tokens[place], tokens[partner] = left + right, b""
        following[place], previous[following[partner]] = following[partner], place
        for first in (previous[place], place):
            left, right = tokens[first], tokens[following[first]]
            if left and right and (rank := rank_of(left, right, made)) is not None:
                heapq.heappush(queue, (rank, first, left, right))
    return [token for token in tokens if token]
