"""A checkpoint's records as JSON *outlines*, which point to its arrays."""

from typing import Any

import numpy as np

from mintok.blocks.block import Block
from mintok.lp.balance import Balance
from mintok.lp.bound import Proof
from mintok.lp.model import Columns, Fixings, Multipliers, Solution
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cuts, Witnesses
from mintok.merging.proof import MergeProof
from mintok.problem.matches import Edges
from mintok.search.pool import Compressed, Pool, PooledProof, PooledRelaxation
from mintok.search.record import Round
from mintok.search.state import ListState, SearchState
from mintok.search.tree import Node

# The stored name of each class, and of its fields. These never change: where the code has another name for a field,
# it follows a colon. A new field comes last, since versions 2 and 3 go by this order, and needs a default.
RECORDS: dict[str, tuple[type, str]] = {
    "SearchState": (SearchState, "rounds lp_value rounding_tokens branch_gains rounds_per_node merge_list"),
    "ListState": (ListState, "best tokens current price done proof is_bounded"),
    "MergeProof": (MergeProof, "tokens scale budget left_out reach prices"),
    "Round": (
        Round,
        "round nodes open_nodes lower_bound tokens gap_percent lp_value fractional_colours colours cuts seconds",
    ),
    "Node": (
        Node,
        "fixings relaxation:held inherited reached value stage proof proved enumerated colour history balance "
        "estimates parent_estimate",
    ),
    "Fixings": (Fixings, "chosen banned"),
    "Balance": (Balance, "multipliers shares steps excess"),
    "Proof": (Proof, "scale cover witnesses cuts budget sources"),
    "Relaxation": (Relaxation, "colours colour_idle cuts cut_idle solution blocks"),
    "Cuts": (Cuts, "start variable coefficient rhs witnesses"),
    "Witnesses": (Witnesses, "rule start numbers"),
    "Block": (Block, "seed floor steps cores spans own shared prices least best"),
    "Solution": (Solution, "columns values link multipliers saving settled tuning"),
    "Columns": (Columns, "edges colours pairs"),
    "Edges": (Edges, "start end colour"),
    "Multipliers": (Multipliers, "cover cuts budget"),
    "Compressed": (Compressed, "dtype has_differences content"),
    "PooledProof": (PooledProof, "rest witness_keys"),
    "PooledRelaxation": (PooledRelaxation, "pool rest row_ids witness_keys"),
}
_NAMES = {kind: name for name, (kind, _) in RECORDS.items()}
# By class: each stored name of a field, with the attribute that holds it.
FIELDS = {
    kind: {field.partition(":")[0]: field.rpartition(":")[2] for field in fields.split()}
    for kind, fields in RECORDS.values()
}


class RecordWriter:
    """Whatever is met twice is stored once: sibling nodes share most of what they hold."""

    def __init__(self) -> None:
        self._arrays: dict[int, Any] = {}  # by id
        self._strings: dict[bytes, list[int]] = {}  # each one's span, where they lie end to end
        self._end = 0

    def fields(self, record: Any) -> dict[str, Any]:
        return {name: self.outline(getattr(record, attribute)) for name, attribute in FIELDS[type(record)].items()}

    def outline(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self._arrays[id(value)] = value
            return {"array": str(id(value))}
        if isinstance(value, bytes):
            if value not in self._strings:
                self._strings[value] = [self._end, self._end + len(value)]
                self._end += len(value)
            return {"bytes": self._strings[value]}
        if type(value) in (list, tuple):
            items = list(map(self.outline, value))
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, tuple):
            return {"record": _NAMES[type(value)], "fields": self.fields(value)}
        return {"pool": True} if isinstance(value, Pool) else value

    def arrays(self) -> dict[str, Any]:
        """All that the outlines point to, by name."""
        strings = np.frombuffer(b"".join(self._strings), np.uint8)
        return {str(key): array for key, array in self._arrays.items()} | {"bytes": strings}


class RecordReader:
    def __init__(self, arrays: dict[str, Any], pool_outlines: list[Any] | None) -> None:
        """`pool_outlines` are those of `Pool.contents`. Version 2 had no pool."""
        self._arrays = arrays
        self.pool = Pool.from_contents(*map(self.value, pool_outlines)) if pool_outlines else Pool()

    def fields(self, kind: type, stored: dict[str, Any] | list[Any]) -> dict[str, Any]:
        """The arguments that make a record. A stored field that the class no longer has is left out."""
        named = stored if isinstance(stored, dict) else dict(zip(FIELDS[kind], stored, strict=False))
        return {attribute: self.value(named[name]) for name, attribute in FIELDS[kind].items() if name in named}

    def value(self, outline: Any) -> Any:
        match outline:
            case list():
                return list(map(self.value, outline))
            case {"tuple": items}:
                return tuple(map(self.value, items))
            case {"array": name}:
                return self._arrays[name]
            case {"bytes": (start, end)}:
                return self._arrays["bytes"][start:end].tobytes()
            case {"record": name, "fields": stored}:
                kind = RECORDS[name][0]
                return kind(**self.fields(kind, stored))
            case {"pool": True}:
                return self.pool
        return outline
