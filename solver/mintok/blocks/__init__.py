"""A decomposition of the LP. Writing a run of one character is making change with coins, which the LP does badly, so
the words with such runs leave it as *blocks*, and are solved by enumeration.

A block's words are those that hold one of its *cores*. A colour that holds a core stands nowhere else, and is the
block's *own*, unless it is listed as *shared*, as every other colour of those words is. A shared colour has a price
in the block, and the LP gives it that much as a reward. The own colours are replaced by a few *stand-ins* with no
edges, whose rewards are what one slot after another saves in the block.

`block` has what the LP and its bound need of a block, `revising` decides which blocks there are, and `coins` solves
one.
"""
