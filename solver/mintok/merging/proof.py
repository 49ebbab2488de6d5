"""What a certificate holds of the bound on every list of merges. docs/certificate.md has the rule."""

from typing import NamedTuple

from mintok.arrays import Bytes


class MergeProof(NamedTuple):
    """Multipliers are in units of 1 / scale tokens, and the lists are packed."""

    tokens: int  # the bound, without the special tokens
    scale: int
    budget: int
    left_out: Bytes  # the words that count as one token each
    reach: Bytes  # by position: the length of the longest span that is listed there
    prices: Bytes  # by position, and then by length from 1 to its reach
