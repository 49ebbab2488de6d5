"""Writing words with the fewest tokens: a shortest path, whose edges an Aho-Corasick automaton finds in one pass.

`_segment_words` runs as plain Python on one word, so that a little text loads no compiler, and compiled on many.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Any

from mintok.tokenizer.encoders import BulkEncoder, Encoder

NO_TOKEN = -1


class Fewest(Encoder):
    """The split with the highest sum of `scores` wins. They are those of `tokens`, and by default all are -1.

    Among equal sums the last token is the longest, then the one before it, and so on. Hugging Face's Unigram model
    adds the same floats in the same order, so the two agree on any word.
    """

    name = "fewest"

    def __init__(self, vocabulary: Iterable[bytes], scores: Sequence[float] | None = None) -> None:
        super().__init__(vocabulary)
        self.scores = scores or [-1.0] * len(self.tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fewest, (self.vocabulary, self.scores)

    @functools.cached_property
    def _automaton(self) -> tuple[Any, ...]:
        return *_automaton_of(self.tokens), list(map(len, self.tokens)), self.scores

    def segment(self, word: bytes) -> list[bytes]:
        return [self.tokens[token] for token in self.indices(word)]

    def indices(self, word: bytes) -> list[int]:
        found, starts = [0] * len(word), [0, 0]
        _segment_words(self._automaton, word, (0, len(word)), [0.0, *found], [0, *found], found, starts)
        return found[: starts[1]]

    def in_bulk(self) -> BulkEncoder:
        import numpy as np

        child, *tables, scores = self._automaton
        typed_child = _compiled(_dict_of)(np.fromiter(child, np.int64), np.fromiter(child.values(), np.int64))
        automaton = typed_child, *(np.array(table, np.int32) for table in tables), np.array(scores)
        segment_words = _compiled(_segment_words)

        def segment_all(data: Any, starts: Any) -> tuple[Any, Any]:
            # No word has more tokens than bytes.
            found, found_starts = np.empty(starts[-1] - starts[0], np.int32), np.zeros_like(starts)
            room = np.diff(starts).max(initial=0) + 1
            segment_words(automaton, data, starts, np.empty(room), np.empty(room, np.int32), found, found_starts)
            return found[: found_starts[-1]], found_starts

        return segment_all


def _automaton_of(tokens: Sequence[bytes]) -> tuple[dict[int, int], list[int], list[int], list[int]]:
    """A state is a prefix of a token. State 0 is the empty one, and state 1 + b the byte b.

    `child[state << 8 | byte]` is the prefix that is one byte longer. `fallback[state]` is the longest state, and
    `longest[state]` the longest token, that the state ends with. `shorter[token]` is the next such token.
    """
    child = {byte: 1 + byte for byte in range(256)}
    fallback, longest, shorter = [0] * 257, [NO_TOKEN, *range(256)], [NO_TOKEN] * len(tokens)
    # All tokens grow by a byte at a time, so whatever is shorter than a new state is finished.
    growing, size = [(token, 1 + tokens[token][0]) for token in range(256, len(tokens))], 1
    while growing:
        parents, growing, size = growing, [], size + 1
        for token, parent in parents:
            byte = tokens[token][size - 1]
            state = child.setdefault(parent << 8 | byte, len(fallback))
            if state == len(fallback):
                suffix = fallback[parent]
                while suffix << 8 | byte not in child:
                    suffix = fallback[suffix]
                fallback.append(child[suffix << 8 | byte])
                longest.append(longest[fallback[state]])
            if size < len(tokens[token]):
                growing.append((token, state))
            else:
                longest[state], shorter[token] = token, longest[fallback[state]]
    return child, fallback, longest, shorter


@functools.cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    from mintok.kernel import kernel

    return kernel(function)


def _dict_of(keys: Any, values: Any) -> dict[int, int]:
    return {keys[index]: values[index] for index in range(len(keys))}


def _segment_words(automaton: Any, data: Any, starts: Any, best: Any, last: Any, found: Any, found_starts: Any) -> None:
    """Write the tokens of word w, `data[starts[w]:starts[w + 1]]`, to `found[found_starts[w]:found_starts[w + 1]]`.

    best[n] = max of best[n - length[t]] + score[t] over the tokens t that end after n bytes, and `last[n]` is that t.
    """
    child, fallback, longest, shorter, length, score = automaton
    best[0] = 0.0
    for word in range(len(starts) - 1):
        first, state = starts[word], 0
        size = starts[word + 1] - first
        for end in range(1, size + 1):
            byte = data[first + end - 1]
            while state << 8 | byte not in child:
                state = fallback[state]
            state = child[state << 8 | byte]
            highest, token = -inf, longest[state]
            while token != NO_TOKEN:
                total = best[end - length[token]] + score[token]
                if total > highest:
                    highest, last[end] = total, token
                token = shorter[token]
            best[end] = highest
        place, end = found_starts[word], size
        while end:
            place += 1
            end -= length[last[end]]
        found_starts[word + 1] = place
        while size:
            place -= 1
            found[place] = last[size]
            size -= length[last[size]]
