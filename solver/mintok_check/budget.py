"""The one budget of work and memory. It grows with the size of the certificate's file, as stored.

Work is counted in steps, of very roughly ten nanoseconds, before it is done. No clock is read here, so a certificate
gets the same answer on every machine. Only a user's regular expressions are timed, where they run.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mintok_check.fields import Refused

FREE_STEPS, STEPS_PER_BYTE = 1_500_000_000, 5_000
FREE_MEMORY, MEMORY_PER_BYTE = 1_250_000_000, 1_000
FREE_UNPACKED, UNPACKED_PER_BYTE = 2**26, 100

# The words' limits, which are the solver's too.
MAX_POSITIONS = 100_000_000
MAX_TOKEN_LENGTH = 65_535
FREE_EDGES, EDGES_PER_POSITION = 100_000_000, 64
MAX_ENUMERATED_SLOTS, MAX_ENUMERATED_EDGES = 16, 200_000

# What each thing costs, in steps.
STEPS_TO_NAME_EDGE = 6
STEPS_TO_PRICE_EDGE = 2
STEPS_FOR_LENGTH = 15_000  # each length of substring that is reached
STEPS_FOR_PROOF = 40_000
STEPS_FOR_ITEM = 100  # a character of JSON costs a twentieth of this; a node, a fixing or a term of a cut all of it
STEPS_FOR_ROW = 1_000
STEPS_FOR_TRIAL = 30  # a byte of a word under one vocabulary that is tried
SLOWER_PAST_INT64 = 10

# What each thing takes, in bytes.
MEMORY_FOR_POSITION = 100
MEMORY_FOR_EDGE, MEMORY_FOR_COLOUR = 4, 6
MEMORY_FOR_TERM = 80
MEMORY_FOR_OBJECT = 250  # a word, a name or a set of colours, with its entry in a table

_STEPS_BETWEEN_PAUSES = 2_000_000

Part = TypeVar("Part")
Outcome = TypeVar("Outcome")


def steps_to_deal(groups: int, slots: int) -> int:
    """The cost of dealing an enumeration's slots among its groups once."""
    return groups * (slots + 2) ** 2 * STEPS_FOR_ITEM // 2


def steps_to_try(lengths: Sequence[int], longest: int, vocabularies: int, required_lengths: int = 0) -> int:
    """The cost of trying so many vocabularies on words of these lengths.

    The required tokens of one length are as much work as one token that is tried.
    """
    edges = sum(length * min(length, longest) // 2 for length in lengths)
    trials = 4 + sum(length * (1 + length // 4096) for length in lengths)
    trials *= 1 + required_lengths // MAX_ENUMERATED_SLOTS
    return edges * STEPS_FOR_ITEM + vocabularies * trials * STEPS_FOR_TRIAL


class Budget:
    """`size` is the file's size in bytes. `pause` is called as work is spent, in the thread that spends it."""

    def __init__(self, size: int = 0, threads: int = 1, pause: Callable[[], None] | None = None) -> None:
        if threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.size, self.threads, self.pause = size, threads, pause
        self.steps = self.memory = self._next_pause = 0
        self.most_steps = FREE_STEPS + STEPS_PER_BYTE * size
        self.most_memory = FREE_MEMORY + MEMORY_PER_BYTE * size
        self.most_unpacked = FREE_UNPACKED + UNPACKED_PER_BYTE * size

    def spend(self, steps: int, what: str) -> None:
        self.steps += steps
        if self.steps > self.most_steps:
            raise self.refusal(f"{what} would take the work past {self.most_steps:,} steps")
        if self.pause and self.steps >= self._next_pause:
            self._next_pause = self.steps + _STEPS_BETWEEN_PAUSES
            self.pause()

    def hold(self, memory: int, what: str) -> None:
        """Count memory that stays in use. A negative amount gives it back."""
        self.afford(memory, what)
        self.memory += memory

    def afford(self, memory: int, what: str) -> None:
        """Make sure of memory that is needed only for a moment."""
        if self.memory + memory > self.most_memory:
            raise self.refusal(f"{what} would take the memory past {self.most_memory:,} bytes")

    def refusal(self, reason: str) -> Refused:
        return Refused(f"the certificate is too large to check: {reason}, the budget for a file of {self.size:,} bytes")

    def share(self, work: Callable[[Part], Outcome], parts: Sequence[Part]) -> Iterator[Outcome]:
        """`map`, on the threads. The parts are paid for already, and `work` spends nothing."""
        pool = ThreadPoolExecutor(self.threads) if self.threads > 1 and len(parts) > 1 else None
        try:
            for outcome in (pool.map if pool else map)(work, parts):
                if self.pause:
                    self.pause()
                yield outcome
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)
