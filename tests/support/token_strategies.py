"""Words, vocabularies and texts for Hypothesis. Few letters make tokens overlap and tie."""

from hypothesis import strategies as st

from languages import SYMBOLS


def words(shortest=0, longest=20):
    return st.lists(st.sampled_from(b"aab\0\xff"), min_size=shortest, max_size=longest).map(bytes)


def word_counts(most=5):
    return st.dictionaries(words(1, 14), st.integers(1, most), min_size=1, max_size=12)


def texts(*more):
    """Any Unicode, but mostly what the presets tell apart, and `more`."""
    pieces = st.sampled_from([*more * 5, *SYMBOLS])
    return st.lists(st.one_of(pieces, pieces, st.characters(codec="utf-8")), max_size=30).map("".join)


def tokens_in(data):
    """Distinct learned tokens, in any order, which stand in `data`."""
    substrings = {data[start:end] for end in range(len(data) + 1) for start in range(max(end - 5, 0), end - 1)}
    return st.lists(st.sampled_from(sorted(substrings | {b"ab"})), unique=True, max_size=25)


def with_tokens(samples):
    """Pairs of a text or word, and a vocabulary for it."""
    return samples.flatmap(lambda it: st.tuples(st.just(it), tokens_in(it.encode() if isinstance(it, str) else it)))
