"""The words of a certificate: their candidate tokens, and their token count under a vocabulary."""

from collections import defaultdict
from collections.abc import Collection
from itertools import accumulate

from mintok_check.fields import require

MAX_EDGES = 100_000_000


class Words:
    """The words lie end to end in `text`, and a position is an index into it."""

    def __init__(self, counts: dict[bytes, int], max_token_length: int | None, min_count: int) -> None:
        self.counts = counts
        self.min_count = min_count
        self.longest = max_token_length or max(map(len, counts))
        limits = [(len(word), min(len(word), self.longest)) for word in counts]
        edges = sum((longest - 1) * (2 * size - longest) // 2 for size, longest in limits)
        require(edges <= MAX_EDGES, f"the words are too large: they have {edges:,} edges")
        self.text = b"".join(counts)
        self.starts = [0, *accumulate(map(len, counts))]
        self.total_bytes = sum(len(word) * count for word, count in counts.items())
        # By position: its word's count, and the length of the longest candidate that starts there.
        self.count = [count for word, count in counts.items() for _ in word]
        self.room = [min(left, self.longest) for word in counts for left in range(len(word), 0, -1)]

    def least_tokens(self) -> int:
        """A bound that needs no proof: no token is longer than `longest`."""
        return sum(count * -(-len(word) // self.longest) for word, count in self.counts.items())

    def candidates(self, price: int, named: Collection[bytes]) -> dict[bytes, list[int]]:
        """The positions of every candidate that is named, or that could save more than `price` tokens.

        Substrings grow a byte at a time. One stops growing when no extension of it can qualify.
        """
        text, room, count = self.text, self.room, self.count
        most_saved = [weight * (length - 1) for weight, length in zip(count, room, strict=True)]
        found = {}
        growing = [(b"", list(range(len(text))), list(named))]
        while growing:
            prefix, positions, names = growing.pop()
            depth = len(prefix)
            positions_by_byte, names_by_byte = defaultdict(list), defaultdict(list)
            for position in positions:
                if room[position] > depth:
                    positions_by_byte[text[position + depth]].append(position)
            for name in names:
                if len(name) > depth:
                    names_by_byte[name[depth]].append(name)
            for byte, group in positions_by_byte.items():
                if byte in names_by_byte or sum(map(most_saved.__getitem__, group)) > price:
                    colour, occurrences = prefix + bytes([byte]), sum(map(count.__getitem__, group))
                    if occurrences >= self.min_count:
                        growing.append((colour, group, names_by_byte[byte]))
                        if depth > 0 and (occurrences * depth > price or colour in named):
                            found[colour] = group
        return found

    def fewest_tokens(self, vocabulary: dict[bytes, list[int]]) -> int:
        """The token count under a vocabulary, given as the positions of each token."""
        lengths_at = defaultdict(list)
        for token, positions in vocabulary.items():
            for position in positions:
                lengths_at[position].append(len(token))
        saved_from = [0] * (len(self.text) + 1)
        for position in reversed(range(len(self.text))):
            saved = saved_from[position + 1]
            for length in lengths_at.get(position, ()):
                saved = max(saved, self.count[position] * (length - 1) + saved_from[position + length])
            saved_from[position] = saved
        return self.total_bytes - saved_from[0]
