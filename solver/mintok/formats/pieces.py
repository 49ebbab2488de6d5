"""Words for a tokenizer that has no pre-tokenizer, such as SentencePiece: its tokens, grouped at white space."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mintok.formats.imported import Span

SPACE_MARK = "▁"
STEP = "words cut at the white space that its pieces do not cross"
_OTHER, _SPACE, _LINE_FEED = range(3)
_CLASSES = bytes(_SPACE if byte == 32 else _LINE_FEED if byte == 10 else _OTHER for byte in range(256))
# A vocabulary that was trained not to cross white space can still have a few pieces put in by hand that do.
_PIECES_PER_EXCEPTION = 1000


def piece_bytes(piece: str) -> bytes:
    return piece.replace(SPACE_MARK, " ").encode()


def fallback_byte(piece: str) -> bytes | None:
    return bytes.fromhex(piece[3:5]) if re.fullmatch("<0x[0-9A-F]{2}>", piece) else None


def grouped(ids: list[int], ends_word: NDArray[np.bool_]) -> list[Span]:
    """The ids in tuples. `ends_word` has an entry for each id but the last."""
    ends = [0, *(np.flatnonzero(ends_word) + 1).tolist(), len(ids)] if ids else []
    return [tuple(ids[start:end]) for start, end in itertools.pairwise(ends)]


class WhiteSpaceCuts:
    """Cuts between two tokens where a space or a line feed meets something that the pieces never join it to.

    The pieces show what the trainer's settings were (split_by_whitespace, treat_whitespace_as_suffix,
    allow_whitespace_only_pieces), also in a tokenizer.json, which does not record them.
    """

    def __init__(self, token_by_id: Sequence[bytes]) -> None:
        classes = [token.translate(_CLASSES) or bytes([_OTHER]) for token in token_by_id]
        self._first, self._last = (np.array([entry[side] for entry in classes], np.uint8) for side in (0, -1))
        crossings = Counter(pair for entry in classes for pair in set(itertools.pairwise(entry)))
        self._cuts = np.ones((3, 3), bool)
        for pair, count in crossings.items():
            self._cuts[pair] = count * _PIECES_PER_EXCEPTION <= len(classes)
        self._cuts[_OTHER, _OTHER] = False
        # A space goes with the word after it, unless the pieces put it at the end.
        self._cuts[_SPACE, _OTHER] &= not self._cuts[_OTHER, _SPACE]

    def words(self, ids: list[int]) -> list[Span]:
        row = np.array(ids, np.intp)
        return grouped(ids, self._cuts[self._last[row[:-1]], self._first[row[1:]]])
