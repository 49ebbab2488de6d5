"""The fewest tokens with which a given vocabulary can write a word, keeping to the places that its marks allow."""

from collections import defaultdict
from collections.abc import Mapping

from mintok.tokenizer.formats.imported import FIRST, LAST, MIDDLE, WHOLE


class Fewest:
    """Unlike mintok's own encoder, it has no bytes beyond those of the vocabulary."""

    def __init__(self, places: Mapping[bytes, int]) -> None:
        self._places = places
        lengths: defaultdict[bytes, set[int]] = defaultdict(set)
        for token in places:
            lengths[token[:2]].add(len(token))
        self._lengths = {start: sorted({1, *found}) for start, found in lengths.items()}

    def improve(self, tokens: tuple[bytes, ...]) -> tuple[bytes, ...]:
        """The same word in the fewest tokens; as given, if that cannot be beaten."""
        word, places = b"".join(tokens), self._places
        if places.get(word, 0) & WHOLE:
            return (word,)
        if len(tokens) <= 2:
            return tokens
        # Breadth first: a position is first reached by the fewest tokens. `previous` is where the last one starts.
        previous, frontier, size = {0: 0}, [0], len(word)
        for _ in range(len(tokens) - 1):
            starts, frontier = frontier, []
            for start in starts:
                for length in self._lengths.get(word[start : start + 2], (1,)):
                    end = start + length
                    if end > size:
                        break
                    if end not in previous and (allowed := places.get(word[start:end])):
                        place = (LAST if start else WHOLE) if end == size else MIDDLE if start else FIRST
                        if allowed & place:
                            previous[end] = start
                            frontier.append(end)
            if size in previous:
                return _traced(word, previous)
        return tokens


def _traced(word: bytes, previous: Mapping[int, int]) -> tuple[bytes, ...]:
    tokens, end = [], len(word)
    while end:
        tokens.append(word[previous[end] : end])
        end = previous[end]
    return tuple(reversed(tokens))
