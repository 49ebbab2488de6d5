"""A search's state as one .npz file: a JSON outline, and the arrays that it points to. Nothing is pickled."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mintok.errors import InputError
from mintok.lp.model import Problem
from mintok.lp.relaxation import Relaxation
from mintok.lp.variables import Pairs
from mintok.problem.task import Task
from mintok.run.checkpoint_records import RecordReader, RecordWriter
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.search.tree import Node, Tree

# The arrays hold the numbers of edges and colours, so a change to those in `problem.index` needs a new version.
FORMAT_VERSION = 3
_PLAIN_FIELDS = [
    field.name
    for field in dataclasses.fields(SearchState)
    if field.name not in ("problem", "incumbent", "tree", "rounds")
]
_SCOPE_NAMES = {
    "pretokenizer": "pretokenizer",
    "pattern": "pattern",
    "special_tokens": "list of special tokens",
    "max_token_length": "`max_token_length`",
    "min_count": "`min_count`",
    "weights": "list of `weights`",
    "fair": "choice of `fair`",
    "reading": "way of reading the text",
    "input_sha256": "text (SHA-256)",
}
_CONSTRAINT_NAMES = {
    "required_hex": "the tokens of `require` or `extend`",
    "forbidden_hex": "the tokens of `forbid`",
    "forbidden_patterns": "`forbid_pattern`",
    "whole_characters": "`whole_characters`",
    "allowed_hex": "the tokens of `prune`",
}


def write_checkpoint(file: BinaryIO, task: Task, state: SearchState, seconds: float, held_out: bytes = b"") -> None:
    """`held_out` is that of `HeldOutWords.packed`."""
    writer = RecordWriter()
    outline = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "scope": task.scope(),
        "sources": _source_hashes(task),
        "seconds": seconds,
        "rounds": state.rounds,
        **{name: writer.outline(getattr(state, name)) for name in _PLAIN_FIELDS},
        "incumbent": writer.outline(state.incumbent.colours),
        "dominance": state.problem.index.has_dominance,
        "pair_members": writer.outline(state.problem.pairs.members),
        "nodes": list(_node_outlines(state, writer)),
        "pool": list(map(writer.outline, state.tree.pool.contents())),  # after the nodes, which add to it
    }
    text = json.dumps(outline, default=lambda number: number.item())  # NumPy's scalars
    outline_bytes, held_out_bytes = np.frombuffer(text.encode(), np.uint8), np.frombuffer(held_out, np.uint8)
    np.savez(file, outline=outline_bytes, held_out=held_out_bytes, **writer.arrays())


class Checkpoint:
    """A checkpoint that has been read, and found to belong to the task."""

    def __init__(self, path: Path, task: Task) -> None:
        self._damaged = InputError(
            f"the checkpoint {path} is damaged; `force=True` in place of `resume=True` starts afresh"
        )
        try:
            with np.load(path, allow_pickle=False) as archive:
                # NumPy stops reading where a member's header says, which can be short of the checksum.
                if archive.zip.testzip() is not None:
                    raise ValueError("a checksum fails")
                self._arrays = dict(archive)
            self._outline = json.loads(self._arrays["outline"].tobytes())
            self._version, self.seconds = self._outline["format_version"], float(self._outline["seconds"])
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy have a different one for nearly every wrong byte
            raise self._damaged from error
        if self._version not in (1, 2, FORMAT_VERSION):
            raise InputError(f"{path} has format version {self._version}, and this mintok reads 1 to {FORMAT_VERSION}")
        _require_same_task(path.parent, self._outline, task)
        self.has_dominance: bool = self._outline.get("dominance", False)
        self.held_out: bytes = self._arrays["held_out"].tobytes() if "held_out" in self._arrays else b""

    def restore(self, problem: Problem, threads: int) -> SearchState:
        """Only once: the arrays go to the search."""
        outline, arrays, self._arrays = self._outline, self._arrays, {}
        try:
            reader = RecordReader(arrays, outline.get("pool"))
            if self._version == 1:
                from mintok.run.checkpoint_v1 import Migration

                migration = Migration(problem.index, outline, arrays)
                pairs, vocabulary, read_node = migration.pairs, migration.incumbent(), migration.node
            else:
                pairs, vocabulary = Pairs(reader.value(outline["pair_members"])), reader.value(outline["incumbent"])

                def read_node(record: dict[str, Any]) -> dict[str, Any]:
                    return {key: reader.value(value) for key, value in record.items()}

            finished: list[Node] = []
            for record in reversed(outline["nodes"]):
                children = [finished.pop() for _ in range(record["children"])]
                fields: dict[str, Any] = read_node(record) | {"children": children}
                finished.append(Node(held=fields.pop("relaxation"), **fields))
            plain = {name: reader.value(outline[name]) for name in _PLAIN_FIELDS if name in outline}
        except KeyError as error:
            raise self._damaged from error
        problem = dataclasses.replace(problem, pairs=pairs)
        incumbent = Incumbent(problem, threads)
        incumbent.offer(vocabulary)
        rounds = [Round(*fields) for fields in outline["rounds"]]
        return SearchState(problem, incumbent, Tree(finished[0], reader.pool), rounds, **plain)


def _node_outlines(state: SearchState, writer: RecordWriter) -> Iterator[dict[str, Any]]:
    """In preorder. A root alone is written as it is, since it has nothing to share and may be very large."""
    tree = state.tree
    tree.sweep(state.incumbent.tokens)
    live = {id(node.held): node.held for node in tree.open if isinstance(node.held, Relaxation) and tree.size > 1}
    pooled = {key: tree.pool.add_relaxation(relaxation) for key, relaxation in live.items()}
    for node in tree.preorder():
        fields = vars(node) | {"children": len(node.children)}
        held = fields.pop("held")
        fields["relaxation"] = pooled.get(id(held), held)
        yield {key: writer.outline(value) for key, value in fields.items()}


def _require_same_task(folder: Path, stored: dict[str, Any], task: Task) -> None:
    scope, stored_scope = task.scope(), stored.get("scope", {})
    compared: list[tuple[str, Any, Any]] = [("vocabulary size", stored.get("vocab_size"), task.vocab_size)]
    compared += [(name, stored_scope.get(key), scope.get(key)) for key, name in _SCOPE_NAMES.items()]
    for key, name in _CONSTRAINT_NAMES.items():  # too long to show
        if stored_scope.get(key) != scope.get(key):
            raise InputError(f"cannot resume {folder}: its run differs from this one in {name}")
    for name, then, now in compared:
        if then != now:
            raise InputError(f"cannot resume {folder}: its run has another {name}: {then!r} there, and {now!r} here")
    if stored.get("sources", []) != _source_hashes(task):
        raise InputError(f"cannot resume {folder}: its run has other sources, or has them in another order")


def _source_hashes(task: Task) -> list[str]:
    """The text's hash ignores how it divides into sources. That matters only where they have weights."""
    return [] if task.goal.is_plain else [source.input_sha256 for source in task.corpus.sources]
