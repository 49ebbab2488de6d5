"""A search's state as one .npz file: a JSON outline, and the arrays that it points to. Nothing is pickled."""

import dataclasses
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mintok.errors import InputError
from mintok.files import writing_atomically
from mintok.lp.model import Problem
from mintok.lp.relaxation import Relaxation
from mintok.lp.variables import Pairs
from mintok.problem.scope import FEWEST
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.checkpoint_records import RecordReader, RecordWriter
from mintok.run.folder import CHECKPOINT_NAME
from mintok.search.clock import Clock
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.search.tree import Node, Tree

# The arrays hold the numbers of edges and colours, so a change to those in `problem.index` needs a new version.
FORMAT_VERSION = 5
# Checkpoints come as often as keeps their cost to this share of the time, within these limits in seconds.
TIME_SHARE = 0.02
LEAST_PAUSE, MOST_PAUSE = 0.5, 20.0
# One run may be resumed under other releases of the libraries, so these keys of its scope may differ.
_MAY_DIFFER = ("unicode", "split_by")
# How a message names a key of the scope. Any other stands for the option of its name.
_SCOPE_NAMES = {
    "pretokenizer": "pretokenizer",
    "pattern": "pattern",
    "special_tokens": "list of special tokens",
    "weights": "list of `weights`",
    "fair": "choice of `fair`",
    "reading": "way of reading the text",
    "input_sha256": "text (SHA-256)",
    "required_hex": "the tokens of `require` or `extend`",
    "forbidden_hex": "the tokens of `forbid`",
    "forbidden_patterns": "`forbid_pattern`",
    "allowed_hex": "the tokens of `prune`",
}


class Saver:
    """Writes a run's checkpoints: into its folder as it goes, or else one into memory at its end."""

    def __init__(self, task: Task, clock: Clock, progress: Progress, folder: Path | None, held_out: bytes) -> None:
        self.task, self.clock, self.progress, self.folder, self.held_out = task, clock, progress, folder, held_out
        self._due = clock.seconds + LEAST_PAUSE
        self._last: bytes | Path | None = None  # one during which the search had to stop

    def save_if_due(self, state: SearchState) -> None:
        if self.folder and (began := self.clock.seconds) >= self._due:
            saved = self._save(state)
            self._last = saved if self.clock.stop() else None
            pause = (self.clock.seconds - began) / TIME_SHARE
            self._due = self.clock.seconds + min(max(pause, LEAST_PAUSE), MOST_PAUSE)

    def save_at_end(self, state: SearchState) -> bytes | Path:
        return self._last or self._save(state)

    def _save(self, state: SearchState) -> bytes | Path:
        with self.progress.phase("Writing the checkpoint"):
            if self.folder is None:
                write_checkpoint(buffer := io.BytesIO(), self.task, state, self.clock.seconds, self.held_out)
                return buffer.getvalue()
            with writing_atomically(self.folder / CHECKPOINT_NAME) as file:
                write_checkpoint(file, self.task, state, self.clock.seconds, self.held_out)
            return self.folder / CHECKPOINT_NAME


def write_checkpoint(file: BinaryIO, task: Task, state: SearchState, seconds: float, held_out: bytes = b"") -> None:
    """`held_out` is that of `HeldOutWords.packed`."""
    writer = RecordWriter()
    outline = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "scope": task.scope(),
        "sources": _source_hashes(task),
        "seconds": seconds,
        **writer.fields(state),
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
    """One that has been read, of any version."""

    def __init__(self, path: Path) -> None:
        self.path = path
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
        if self._version not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{path} has format version {self._version}, and this mintok reads 1 to {FORMAT_VERSION}")
        self.min_count: int = self._outline.get("scope", {}).get("min_count", 1)
        self.has_dominance: bool = self._outline.get("dominance", False)
        self.held_out: bytes = self._arrays["held_out"].tobytes() if "held_out" in self._arrays else b""

    def is_of(self, figures: dict[str, Any]) -> bool:
        """Whether a result.json answers the same task."""
        return not any(self._differences(figures.get("vocab_size"), figures.get("scope", {})))

    def require_task(self, task: Task) -> None:
        for difference in self._differences(task.vocab_size, task.scope()):
            raise InputError(f"cannot resume {self.path.parent}: its run {difference}")
        if self._outline.get("sources", []) != _source_hashes(task):
            raise InputError(
                f"cannot resume {self.path.parent}: its run has other sources, or has them in another order"
            )

    def _differences(self, vocab_size: Any, scope: dict[str, Any]) -> Iterator[str]:
        if (stored_size := self._outline.get("vocab_size")) != vocab_size:
            yield f"has another vocabulary size: {stored_size!r} there, and {vocab_size!r} here"
        stored = self._outline.get("scope", {})
        if stored.get("pretokenizer") == "custom":  # its pattern decides, and may have become a preset since
            stored = stored | {"pretokenizer": scope.get("pretokenizer")}
        # Another way of reading gives another text, so the text's hash comes last.
        for key in sorted(stored | scope, key=lambda key: key == "input_sha256"):
            then, now, name = stored.get(key), scope.get(key), _SCOPE_NAMES.get(key, f"`{key}`")
            if key == "encoder":
                then, now = then or FEWEST, now or FEWEST
            if then != now and key.endswith(("_hex", "_patterns")):  # too long to show
                yield f"differs from this one in {name}"
            elif then != now and key not in _MAY_DIFFER:
                yield f"has another {name}: {then!r} there, and {now!r} here"

    def restore(self, problem: Problem, threads: int) -> SearchState:
        """Only once: the arrays go to the search."""
        from mintok.run.checkpoint_migrations import FirstVersion, with_blocks_apart

        outline, arrays, self._arrays = self._outline, self._arrays, {}
        try:
            reader = RecordReader(arrays, outline.get("pool"))
            if self._version == 1:
                first = FirstVersion(problem.index, outline, arrays)
                pairs, vocabulary, nodes = first.pairs, first.incumbent(), list(map(first.node, outline["nodes"]))
            else:
                pairs, vocabulary = Pairs(reader.value(outline["pair_members"])), reader.value(outline["incumbent"])
                nodes = [reader.fields(Node, stored) for stored in outline["nodes"]]
            figures = reader.fields(SearchState, outline)
            if self._version < 4:
                figures["rounds"] = [Round(**reader.fields(Round, stored)) for stored in outline["rounds"]]
                nodes = [node | {"held": with_blocks_apart(node["held"])} for node in nodes]
            subtrees: list[Node] = []
            for stored, node in zip(outline["nodes"][::-1], nodes[::-1], strict=True):
                subtrees.append(Node(children=[subtrees.pop() for _ in range(stored["children"])], **node))
        except KeyError as error:
            raise self._damaged from error
        incumbent = Incumbent(dataclasses.replace(problem, pairs=pairs), threads)
        incumbent.offer(vocabulary)
        return SearchState(incumbent.problem, incumbent, Tree(subtrees[0], reader.pool), **figures)


def _node_outlines(state: SearchState, writer: RecordWriter) -> Iterator[dict[str, Any]]:
    """In preorder. A root alone is written as it is, since it has nothing to share and may be very large."""
    tree = state.tree
    tree.sweep(state.incumbent.tokens)
    live = {id(node.held): node.held for node in tree.open if isinstance(node.held, Relaxation) and tree.size > 1}
    pooled = {key: tree.pool.add_relaxation(relaxation) for key, relaxation in live.items()}
    for node in tree.preorder():
        stored = dataclasses.replace(node, held=pooled.get(id(node.held), node.held))
        yield writer.fields(stored) | {"children": len(node.children)}


def _source_hashes(task: Task) -> list[str]:
    """The text's hash ignores how it divides into sources. That matters only where they have weights."""
    return [] if task.goal.is_plain else [source.input_sha256 for source in task.corpus.sources]
