"""What a block costs, in the steps and bytes of `budget`. The solver states the steps in a block's witness."""

from collections.abc import Iterable

from mintok_check.budget import MEMORY_FOR_OBJECT, STEPS_FOR_ITEM

# The most text that a block's words stand for, which keeps its sums within int32.
MAX_BLOCK_BYTES = 2**31 - 1
SETS_AT_ONCE = 4096
# A round of calls into NumPy takes as long as this many sets.
_SETS_FOR_CALLS = 1000


def steps_to_find(positions: int, cores: int) -> int:
    """Searching the words for the cores, without the words that are found."""
    return positions * cores


def steps_to_list(word_lengths: Iterable[int]) -> int:
    """Listing the substrings of the block's words."""
    return sum(length**2 * (STEPS_FOR_ITEM + length) for length in word_lengths)


def steps_to_try(sets: int, size: int, pieces: int, cells: int) -> int:
    """Trying so many sets of one size. `cells` counts the words, each colour's words, and each piece's free tokens."""
    return (sets + _SETS_FOR_CALLS) * (pieces * size + cells) if sets else 0


def memory_to_list(word_lengths: Iterable[int]) -> int:
    return sum(length**2 * (MEMORY_FOR_OBJECT + length) // 2 for length in word_lengths)


def memory_to_try(sets: int, size: int, pieces: int, colours: int, words: int) -> int:
    return sets * 12 * (size + 1) + pieces * colours * 4 + SETS_AT_ONCE * (2 * pieces + 100 * words)
