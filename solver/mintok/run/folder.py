"""A run's folder: one run at a time, and files that appear whole or not at all."""

import contextlib
import itertools
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.files import PARTIAL_SUFFIX, locking_folder, make_folder, write_atomically
from mintok.tokenizer.lineage import MAP_NAMES

RESULT_NAME = "result.json"
ROUNDS_NAME = "rounds.csv"
CHECKPOINT_NAME = "checkpoint.npz"
CERTIFICATE_NAME = "certificate.json.gz"
# `gap` adds this to a run, so it goes whenever the run's result is replaced.
GAP_NAME = "gap.json"
RUNS = Path("runs")
_CLAIMS = (RESULT_NAME, CERTIFICATE_NAME, ROUNDS_NAME, GAP_NAME)
# transformers may add the third, which would override the roles of a new export.
_OUTPUTS = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", *MAP_NAMES.values(), *_CLAIMS)
_STAGE = f".outputs{PARTIAL_SUFFIX}"


@contextlib.contextmanager
def hold_folder(folder: Path, resume: bool, force: bool) -> Iterator[None]:
    """Make the folder, lock it against a second run, and see that it can be written and holds nothing to lose."""
    is_new = not os.path.exists(folder)
    with locking_folder(make_folder(folder), "mintok run"):
        try:
            if not resume and not force:
                require_unused(folder)
            with _staging(folder) as stage:
                write_atomically(stage / "probe", "mintok")
            for name in (CHECKPOINT_NAME, RESULT_NAME):
                for leftover in folder.glob(f".{name}.*{PARTIAL_SUFFIX}"):
                    leftover.unlink()
            yield
        finally:
            if is_new:
                with contextlib.suppress(OSError):
                    folder.rmdir()  # only if the run left nothing in it


def require_unused(folder: Path) -> None:
    if os.path.exists(folder / RESULT_NAME):
        raise InputError(f"{folder} holds a finished run: `resume=True` carries it on, and `force=True` replaces it")
    if os.path.exists(folder / CHECKPOINT_NAME):
        raise InputError(f"{folder} holds an unfinished run: `resume=True` carries it on, and `force=True` replaces it")
    for name in _OUTPUTS:
        if os.path.exists(folder / name):
            raise InputError(f"{folder} already has a {name}: choose another folder, or `force=True` replaces it")


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    stage = folder / _STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        stage.mkdir()
        yield stage
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        raise InputError(f"cannot write to {folder}: {getattr(cause, 'strerror', None) or error}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextlib.contextmanager
def replacing_outputs(folder: Path, also: tuple[str, ...] = ()) -> Iterator[Path]:
    """Give a folder to write a run's files in. They replace the old outputs, and `also`, only once all are written."""
    with _staging(folder) as stage:
        yield stage
        # result.json marks a run as finished, so it never stands beside the files of another.
        (folder / RESULT_NAME).unlink(missing_ok=True)
        written = set(os.listdir(stage))
        for name in {*_OUTPUTS, *also} - written:
            (folder / name).unlink(missing_ok=True)
        for name in sorted(written, key=lambda name: name == RESULT_NAME):
            os.replace(stage / name, folder / name)


def withdraw_claims(folder: Path) -> None:
    """Remove each file that states a bound. The tokenizer and the checkpoint stay."""
    for name in _CLAIMS:
        (folder / name).unlink(missing_ok=True)


def stored_outline(folder: Path) -> dict[str, Any]:
    """A folder's checkpoint without its arrays. Empty if there is none, or if it is damaged, which resuming reports."""
    import numpy as np

    with contextlib.suppress(Exception), np.load(folder / CHECKPOINT_NAME, allow_pickle=False) as archive:
        return dict(json.loads(archive["outline"].tobytes()))
    return {}


def stored_scope(folder: Path) -> dict[str, Any] | None:
    scope = stored_outline(folder).get("scope")
    return scope if isinstance(scope, dict) else None


def default_folder(text_name: str, vocab_size: int, resume: bool) -> Path:
    """The first of runs/NAME-SIZE, runs/NAME-SIZE-2 and so on that is free; to resume, the last that is taken."""
    # macOS gives one file's name composed (NFC) or decomposed (NFD), depending on who is asked.
    taken: dict[str, str] = {}
    with contextlib.suppress(OSError):
        taken = {_composed(name): name for name in os.listdir(RUNS)}
    free, newest = _last_in_series(_stem(_composed(text_name), vocab_size), taken)
    if resume and newest is None:
        # Release 0.1.0 took the name as it came, so an accent in NFD became a hyphen.
        _, newest = _last_in_series(_stem(text_name, vocab_size), taken)
    return newest if resume and newest else free


def _last_in_series(stem: str, taken: dict[str, str]) -> tuple[Path, Path | None]:
    """The first free folder of a series, and the one before it."""
    newest, name = None, stem
    for number in itertools.count(2):
        folder = RUNS / taken.get(name, name)
        if not os.path.lexists(folder):
            break
        newest, name = folder, f"{stem}-{number}"
    return folder, newest


def _stem(text_name: str, vocab_size: int) -> str:
    words = re.sub(r"[^\w-]+", "-", text_name.split(",")[0].split(".")[0]).strip("-")[:40]
    return f"{words or 'text'}-{vocab_size}"


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
