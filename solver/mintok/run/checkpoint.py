"""A search's state as one .npz file: a JSON outline, and the arrays that it points to. Nothing is pickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from mintok.arrays import offsets
from mintok.errors import InputError
from mintok.lp.bound import Proof
from mintok.lp.model import Fixings, Multipliers, Problem, Solution
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cuts, Witnesses
from mintok.lp.variables import Variables
from mintok.problem.task import Task
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.search.tree import Node, Tree

# The arrays hold the numbers of edges and colours, so a change to `build_graph`'s order needs a new version.
FORMAT_VERSION = 1
_RECORDS: dict[str, Any] = {
    record.__name__: record for record in (Proof, Fixings, Multipliers, Solution, Relaxation, Cuts, Witnesses)
}
_SCOPE_NAMES = {
    "pretokenizer": "pretokenizer",
    "pattern": "pattern",
    "special_tokens": "list of special tokens",
    "max_token_length": "--max-token-length",
    "min_count": "--min-count",
    "reading": "way of reading the text",
    "input_sha256": "text (SHA-256)",
}


def dump_checkpoint(task: Task, state: SearchState, seconds: float) -> bytes:
    arrays: dict[int, np.ndarray] = {}

    def outline_of(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[id(value)] = value  # sibling nodes share most of their arrays
            return {"array": str(id(value))}
        if isinstance(value, tuple):
            return {"record": type(value).__name__, "fields": [outline_of(field) for field in value]}
        return value.item() if isinstance(value, np.generic) else value

    parities = state.problem.variables.parities
    outline = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "scope": task.scope(),
        "seconds": seconds,
        "rounds": state.rounds,
        "lp_value": state.lp_value,
        "rounding_tokens": state.rounding_tokens,
        "incumbent": outline_of(state.incumbent.colours),
        "parity_start": outline_of(offsets(np.array([len(colours) for colours in parities], np.int64))),
        "parity_colours": outline_of(np.array([colour for colours in parities for colour in colours], np.int32)),
        "nodes": [
            {key: outline_of(value) for key, value in vars(node).items()} | {"children": len(node.children)}
            for node in state.tree.preorder()
        ],
    }
    buffer = io.BytesIO()
    named: dict[str, Any] = {str(key): array for key, array in arrays.items()}
    np.savez(buffer, outline=np.frombuffer(json.dumps(outline).encode(), np.uint8), **named)
    return buffer.getvalue()


class Checkpoint:
    """A checkpoint that has been read, and found to belong to the task."""

    def __init__(self, path: Path, task: Task) -> None:
        try:
            with np.load(path, allow_pickle=False) as archive:
                self._arrays = dict(archive)
            self._outline = json.loads(self._arrays["outline"].tobytes())
            version = self._outline["format_version"]
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"the checkpoint {path} is damaged; --force in place of --resume starts afresh") from error
        if version != FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, and this mintok reads {FORMAT_VERSION}")
        _require_same_task(path.parent, self._outline, task)
        self.seconds: float = self._outline["seconds"]

    def restore(self, problem: Problem) -> SearchState:
        outline = self._outline
        start, colours = (self._value(outline[key]).tolist() for key in ("parity_start", "parity_colours"))
        parities = (tuple(colours[start[index] : start[index + 1]]) for index in range(len(start) - 1))
        problem = Problem(problem.graph, problem.budget, Variables(problem.graph, parities))
        incumbent = Incumbent(problem)
        incumbent.offer(self._value(outline["incumbent"]))
        finished: list[Node] = []
        for record in reversed(outline["nodes"]):
            children = [finished.pop() for _ in range(record["children"])]
            fields: dict[str, Any] = {key: self._value(value) for key, value in record.items()} | {"children": children}
            finished.append(Node(**fields))
        rounds = [Round(*fields) for fields in outline["rounds"]]
        return SearchState(
            problem, incumbent, Tree(finished[0]), rounds, outline["lp_value"], outline["rounding_tokens"]
        )

    def _value(self, outline: Any) -> Any:
        if not isinstance(outline, dict):
            return outline
        if "array" in outline:
            return self._arrays[outline["array"]]
        return _RECORDS[outline["record"]](*map(self._value, outline["fields"]))


def _require_same_task(folder: Path, stored: dict[str, Any], task: Task) -> None:
    scope, stored_scope = task.scope(), stored.get("scope", {})
    compared = [("vocabulary size", stored.get("vocab_size"), task.vocab_size)]
    compared += [(name, stored_scope.get(key), scope[key]) for key, name in _SCOPE_NAMES.items()]
    for name, then, now in compared:
        if then != now:
            raise InputError(f"cannot resume {folder}: its run has another {name}: {then!r} there, and {now!r} here")
