"""Writing one word with the fewest tokens."""

from collections import deque
from collections.abc import Sequence


class Segmenter:
    """A shortest path over the word's positions, whose edges an Aho-Corasick automaton finds in one pass.

    Ids 0 to 255 are the bytes, and `learned[i]` has id 256 + i. Among equally short segmentations the last token is
    the longest, then the one before it, and so on, as in Hugging Face's Unigram model.
    """

    def __init__(self, learned: Sequence[bytes]) -> None:
        # State 0 is the empty string and state 1 + b the byte b, so falling back always ends at a state with a child.
        self._children: list[dict[int, int]] = [{byte: 1 + byte for byte in range(256)}, *({} for _ in range(256))]
        # The tokens that end at each state, longest first, as a chain of (length, id, rest) that states share.
        self._endings: list[tuple | None] = [None, *((1, byte, None) for byte in range(256))]
        for token_id, token in enumerate(learned, 256):
            self._endings[self._add_path(token)] = (len(token), token_id, None)
        self._fallback = [0] * len(self._children)
        self._link_suffixes()

    def _add_path(self, token: bytes) -> int:
        state = 0
        for byte in token:
            state = self._children[state].setdefault(byte, len(self._children))
            if state == len(self._children):
                self._children.append({})
                self._endings.append(None)
        return state

    def _link_suffixes(self) -> None:
        queue = deque(range(1, 257))
        while queue:
            parent = queue.popleft()
            for byte, state in self._children[parent].items():
                suffix = self._fallback[parent]
                while byte not in self._children[suffix]:
                    suffix = self._fallback[suffix]
                suffix = self._fallback[state] = self._children[suffix][byte]
                own = self._endings[state]
                self._endings[state] = (own[0], own[1], self._endings[suffix]) if own else self._endings[suffix]
                queue.append(state)

    def ids(self, word: bytes) -> list[int]:
        children, fallback, endings = self._children, self._fallback, self._endings
        fewest = [0]
        last_tokens: list[tuple] = [()]
        state = 0
        for end, byte in enumerate(word, 1):
            while byte not in children[state]:
                state = fallback[state]
            state = children[state][byte]
            best, choice, ending = end, last_tokens[0], endings[state]
            while ending:
                if fewest[end - ending[0]] < best:
                    best, choice = fewest[end - ending[0]], ending
                ending = ending[2]
            fewest.append(best + 1)
            last_tokens.append(choice)
        ids = []
        end = len(word)
        while end:
            ids.append(last_tokens[end][1])
            end -= last_tokens[end][0]
        ids.reverse()
        return ids
