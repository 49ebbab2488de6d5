"""One numbering for every variable that a row may name."""

import numpy as np

from mintok.arrays import Flags, Int64s, Ints

# An edge's f has the edge's number. A colour's t follows from here, and the x of a pair of colours from there.
FIRST_COLOUR = 1 << 48
FIRST_PAIR = 1 << 49
_MEMBER_BITS = 24


class Pairs:
    """The variable x = |t_A - t_B| of two colours. Its number is made of their places in `members`."""

    def __init__(self, members: Int64s | None = None) -> None:
        self.members = np.empty(0, np.int64) if members is None else members

    def variables(self, colours: Ints) -> Int64s:
        """Given two columns of colours."""
        self.members = np.concatenate([self.members, np.setdiff1d(colours, self.members)])
        order = np.argsort(self.members)
        places = order[np.searchsorted(self.members[order], colours)]
        return FIRST_PAIR + (places.min(axis=1) << _MEMBER_BITS | places.max(axis=1))

    def colours(self, variables: Ints) -> Int64s:
        """The inverse of `variables`, with the lesser colour first."""
        places = np.column_stack(np.divmod(variables - FIRST_PAIR, 1 << _MEMBER_BITS))
        return np.sort(self.members[places], axis=1)

    def values(self, variables: Ints, vocabulary: Ints, used_edges: Ints) -> Flags:
        """Of any variables, at a whole solution. An x is 1 if the vocabulary holds just one of its two colours."""
        values, is_pair = np.isin(variables, np.append(used_edges, FIRST_COLOUR + vocabulary)), variables >= FIRST_PAIR
        values[is_pair] = np.isin(self.colours(variables[is_pair]), vocabulary).sum(axis=1) == 1
        return values

    def has(self, variable: int) -> bool:
        """Whether `variables` could have given this number."""
        one, other = divmod(variable - FIRST_PAIR, 1 << _MEMBER_BITS)
        return 0 <= one < other < len(self.members)

    def colours_in(self, variable: int) -> tuple[int, ...]:
        """The one colour of a t, or the two of an x."""
        if variable < FIRST_PAIR:
            return (variable - FIRST_COLOUR,)
        return tuple(map(self.members.item, divmod(variable - FIRST_PAIR, 1 << _MEMBER_BITS)))
