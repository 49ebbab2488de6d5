"""Each word's token count under the vocabulary: a shortest path through each word, found from its end backwards."""

from functools import partial

import numpy as np

from mintok_check.integers import Array
from mintok_check.limits import in_parallel, watched
from mintok_check.proof.substrings import NONE, Substrings

# Many short words are quickest side by side, and a few or long ones each alone.
MANY_WORDS = 64
LONG_WORD = 256
WORDS_AT_ONCE = 2**15


def fewest_tokens(substrings: Substrings) -> Array:
    words = substrings.words
    is_short = (words.lengths <= LONG_WORD) & (len(words.lengths) >= MANY_WORDS)
    short = is_short.nonzero()[0]
    parts = [short[at : at + WORDS_AT_ONCE] for at in range(0, len(short), WORDS_AT_ONCE)]
    tokens = np.zeros(len(words.lengths), np.int64)
    for part, counted in zip(parts, in_parallel(partial(_side_by_side, substrings), parts), strict=True):
        tokens[part] = counted

    token_at, shorter, length = substrings.token_at.data, substrings.shorter.tolist(), substrings.name_length.tolist()
    # fewest[position % ring] is the fewest tokens from that position to the word's end.
    ring = words.longest + 1
    fewest = [0] * ring
    for word in (~is_short).nonzero()[0].tolist():
        start, end = words.starts[word : word + 2].tolist()
        fewest[end % ring] = 0
        for position in watched(range(end - 1, start - 1, -1)):
            best, token = fewest[(position + 1) % ring], token_at[position]
            while token != NONE:
                best, token = min(best, fewest[(position + length[token]) % ring]), shorter[token]
            fewest[position % ring] = best + 1
        tokens[word] = fewest[start % ring]
    return tokens


def _side_by_side(substrings: Substrings, chosen: Array) -> Array:
    words = substrings.words
    length, end = words.lengths[chosen], words.starts[chosen + 1]
    # Each word has a cell for each of its positions, and a last one for its end.
    last_cell = (length + 1).cumsum() - 1
    first_cell = last_cell - length
    fewest = np.zeros(last_cell[-1] + 1, np.int16)
    for back in range(1, int(length.max()) + 1):
        reaches = (length >= back).nonzero()[0]
        length, end, last_cell = length.take(reaches), end.take(reaches), last_cell.take(reaches)
        cell, token = last_cell - back, substrings.token_at.take(end - back)
        fewest[cell] = fewest.take(cell + 1) + 1
        while len(found := (token != NONE).nonzero()[0]):
            cell, token = cell.take(found), token.take(found)
            fewest[cell] = np.minimum(fewest.take(cell), fewest.take(cell + substrings.name_length.take(token)) + 1)
            token = substrings.shorter.take(token)
    return fewest[first_cell]
