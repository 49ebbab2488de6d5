"""Writing words with the fewest tokens.

`segment_words` is plain Python, so that encoding a little text loads no compiler. batch_encoder.py compiles the
same function, and gives it arrays in place of lists.
"""

from collections import deque
from collections.abc import Sequence
from math import inf
from typing import Any

NO_TOKEN = -1


class Segmenter:
    """A shortest path over the word's positions, whose edges an Aho-Corasick automaton finds in one pass.

    Ids 0 to 255 are the bytes, and `learned[i]` has id 256 + i. The path with the highest sum of `scores` wins, and by
    default each token scores -1. Among equal sums the last token is the longest, then the one before it, and so on.
    Hugging Face's Unigram model adds the same floats in the same order, so the two agree on any word.
    """

    def __init__(self, learned: Sequence[bytes], scores: Sequence[float] | None = None) -> None:
        self.score = scores or [-1.0] * (256 + len(learned))
        # State 0 is the empty string and state 1 + b the byte b, so falling back always ends at a state with a child.
        # The child of a state by a byte is under the key `state << 8 | byte`.
        self.child = {byte: 1 + byte for byte in range(256)}
        # For each state, the longest token that ends there; for each token, the longest that is its proper suffix.
        self.longest = [NO_TOKEN, *range(256)]
        self.shorter = [NO_TOKEN] * (256 + len(learned))
        self.length = [1] * 256 + list(map(len, learned))
        for token_id, token in enumerate(learned, 256):
            self.longest[self._add_path(token)] = token_id
        self.fallback = [0] * len(self.longest)
        self._link_suffixes()

    def _add_path(self, token: bytes) -> int:
        state = 0
        for byte in token:
            state = self.child.setdefault(state << 8 | byte, len(self.longest))
            if state == len(self.longest):
                self.longest.append(NO_TOKEN)
        return state

    def _link_suffixes(self) -> None:
        arcs_from: list[list[int]] = [[] for _ in self.longest]
        for arc in self.child:
            arcs_from[arc >> 8].append(arc)
        queue = deque(range(1, 257))
        while queue:
            parent = queue.popleft()
            for arc in arcs_from[parent]:
                state, byte, suffix = self.child[arc], arc & 255, self.fallback[parent]
                while suffix << 8 | byte not in self.child:
                    suffix = self.fallback[suffix]
                suffix = self.fallback[state] = self.child[suffix << 8 | byte]
                if self.longest[state] == NO_TOKEN:
                    self.longest[state] = self.longest[suffix]
                else:
                    self.shorter[self.longest[state]] = self.longest[suffix]
                queue.append(state)

    def ids(self, word: bytes) -> list[int]:
        ids, id_starts = [0] * len(word), [0, 0]
        automaton = self.child, self.fallback, self.longest, self.shorter, self.length, self.score
        segment_words(automaton, word, (0, len(word)), [0.0, *ids], [0, *ids], ids, id_starts)
        return ids[: id_starts[1]]


def segment_words(automaton: Any, data: Any, starts: Any, best: Any, last: Any, ids: Any, id_starts: Any) -> None:
    """Write the ids of word w, `data[starts[w]:starts[w + 1]]`, from `ids[id_starts[w]]` on, and set the next start.

    best[n] = max of best[n - length[t]] + score[t] over the tokens t that end after n bytes, and `last[n]` is that t.
    """
    child, fallback, longest, shorter, length, score = automaton
    best[0] = 0.0
    for word in range(len(starts) - 1):
        size = starts[word + 1] - starts[word]
        state = 0
        for end in range(1, size + 1):
            byte = data[starts[word] + end - 1]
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
        place, end = id_starts[word], size
        while end:
            place += 1
            end -= length[last[end]]
        id_starts[word + 1] = place
        while size:
            place -= 1
            ids[place] = last[size]
            size -= length[last[size]]
