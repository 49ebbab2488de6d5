"""How a block goes into a certificate, which lists blocks among the witnesses of its cuts."""

from typing import Any

from mintok.blocks.block import BLOCK_RULE, Block
from mintok.cuts.family import Rule
from mintok.cuts.names import Names


def _write(witness: list[int], names: Names) -> list[Any]:
    block = Block.read(witness)
    prices = [[names.colour(c), price] for c, price in zip(block.shared.tolist(), block.prices.tolist(), strict=True)]
    return [list(map(names.colour, block.cores.tolist())), prices, block.floor, block.least.tolist(), block.steps]


BLOCK = Rule(BLOCK_RULE, "block", _write)
