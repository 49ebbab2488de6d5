"""How a vocabulary's size divides among the bytes, the special tokens and the learned tokens."""

from collections.abc import Sequence

from mintok.errors import InputError


def learned_slots(vocab_size: int, special_tokens: Sequence[str]) -> int:
    least = 256 + len(special_tokens)
    if vocab_size < least:
        held = "the 256 bytes" + (" and the special tokens" if special_tokens else "")
        raise InputError(f"a vocabulary holds {held}, so its size must be at least {least}, not {vocab_size}")
    return vocab_size - least
