"""A checkpoint's named tuples and arrays as JSON *outlines*, which point to the arrays."""

from typing import Any

import numpy as np

from mintok.lp.balance import Balance
from mintok.lp.bound import Proof
from mintok.lp.model import Columns, Fixings, Multipliers, Solution
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cuts, Witnesses
from mintok.problem.matches import Edges
from mintok.search.pool import Compressed, Pool, PooledProof, PooledRelaxation

_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        *(Proof, Balance, Fixings, Multipliers, Edges, Columns, Solution, Relaxation, Cuts, Witnesses),
        *(Compressed, PooledProof, PooledRelaxation),
    )
}


class RecordWriter:
    """Whatever is met twice is stored once: sibling nodes share most of what they hold."""

    def __init__(self) -> None:
        self._arrays: dict[int, Any] = {}  # by id
        self._strings: dict[bytes, list[int]] = {}  # each one's span, where they lie end to end
        self._end = 0

    def outline(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self._arrays[id(value)] = value
            return {"array": str(id(value))}
        if isinstance(value, bytes):
            if value not in self._strings:
                self._strings[value] = [self._end, self._end + len(value)]
                self._end += len(value)
            return {"bytes": self._strings[value]}
        if isinstance(value, tuple):
            return {"record": type(value).__name__, "fields": list(map(self.outline, value))}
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

    def value(self, outline: Any) -> Any:
        if not isinstance(outline, dict):
            return outline
        if "array" in outline:
            return self._arrays[outline["array"]]
        if "bytes" in outline:
            return self._arrays["bytes"][slice(*outline["bytes"])].tobytes()
        return self.pool if "pool" in outline else _RECORDS[outline["record"]](*map(self.value, outline["fields"]))
