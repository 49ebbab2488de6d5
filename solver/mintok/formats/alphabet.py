"""The byte alphabet has moved to text/alphabet.py."""

from mintok.text.alphabet import BYTE_ALPHABET, spell, unspell

__all__ = ["BYTE_ALPHABET", "spell", "unspell"]
