"""A run's folder: one run at a time, what a run may replace there, and its name."""

import contextlib
import functools
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.files import locking_folder, make_folder, partial_beside, read_json_object, staging, trying_to
from mintok.formats.lineage import MAP_NAMES
from mintok.formats.roles import read_template
from mintok.formats.saved import EXPORT, Tokenizer
from mintok.formats.transformers_config import CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE, require_no_model
from mintok.ownership import Contents, replace_files, require_free, run_files, tokenizer_files, unedited_report
from mintok_check.listing import report_files

RESULT_NAME = "result.json"
ROUNDS_NAME = "rounds.csv"
CHECKPOINT_NAME = "checkpoint.npz"
CERTIFICATE_NAME = "certificate.json.gz"
# `gap` adds this to a run, so it goes whenever the run's result is replaced.
GAP_NAME = "gap.json"
RUNS = Path("runs")
_CLAIMS = (RESULT_NAME, CERTIFICATE_NAME, ROUNDS_NAME, GAP_NAME)
# What a resumed run writes anew. It takes the roles of the third into the second.
_REWRITTEN = (EXPORT, CONFIG, SPECIAL_TOKENS_MAP, *MAP_NAMES.values(), *_CLAIMS)


@contextlib.contextmanager
def hold_folder(folder: Path, resume: bool, force: bool, template: str | None = None) -> Iterator[None]:
    """Make the folder, lock it against a second run, and see that it can be written and holds nothing to lose."""
    is_new = not os.path.exists(folder)
    with locking_folder(make_folder(folder), "mintok run"):
        try:
            require_nothing_to_lose(folder, resume, force, template)
            with (
                trying_to(f"write to {folder}"),
                partial_beside(folder / "outputs") as probe,
                staging(probe, probe) as file,
            ):
                file.write(b"mintok")
            yield
        finally:
            if is_new:
                with contextlib.suppress(OSError):
                    folder.rmdir()  # only if the run left nothing in it


def replaced_paths(folder: Path) -> list[Path]:
    """Those that a run may replace, or that a listing of the folder will leave out as the run's."""
    return [folder / name for name in (*run_files(folder), *tokenizer_files(folder))]


def require_nothing_to_lose(folder: Path, resume: bool, force: bool, template: str | None = None) -> None:
    """`template` is the chat template that the run was given."""
    has_checkpoint = os.path.exists(folder / CHECKPOINT_NAME)
    if resume and has_checkpoint:
        return require_as_written(folder, template)
    if has_checkpoint and not force:
        kind = "a finished" if os.path.exists(folder / RESULT_NAME) else "an unfinished"
        raise InputError(f"{folder} holds {kind} run: `resume=True` carries it on, and `force=True` replaces it")
    if os.path.exists(folder / CERTIFICATE_NAME) and not force:
        raise InputError(f"{folder} holds a finished run with no checkpoint: `force=True` replaces it")
    require_free((folder / name for name in _in_the_way(folder, template)), force)
    return require_no_model(folder, force)


def require_as_written(folder: Path, template: str | None = None) -> None:
    """A resumed run writes its tokenizer again, so the one in the folder must still be its own."""
    advice = "Move that out of the folder, or give `force=True` in place of `resume=True` to start afresh"
    if any(os.path.lexists(folder / name) for name in (EXPORT, CONFIG, RESULT_NAME)):
        try:
            Tokenizer.load(folder)
        except InputError as error:
            cause = getattr(error, "change", error)
            raise InputError(
                f"resuming would replace a tokenizer in {folder} that is not as mintok wrote it ({cause}). {advice}"
            ) from error
    if template is not None and os.path.exists(folder / TEMPLATE) and not _has_template(folder, template):
        raise InputError(f"`chat_template` would replace {folder / TEMPLATE}, which mintok did not write. {advice}")


def _has_template(folder: Path, template: str | None) -> bool:
    with contextlib.suppress(InputError):
        return read_template(folder / TEMPLATE) == template
    return False


def _in_the_way(folder: Path, template: str | None) -> list[str]:
    """Of a new run: what it would replace, and what a loader would take for part of it."""
    names = [*run_files(folder), *tokenizer_files(folder)]
    return [name for name in names if name != TEMPLATE or not _has_template(folder, template)]


def put_new_run(folder: Path, contents: Contents, template: str | None, force: bool, keeps_checkpoint: bool) -> None:
    """With `force`, nothing of an old run stays."""
    stale = [*_in_the_way(folder, template), *(report_files(folder) if force else ())]
    replace_files(
        folder, contents, [name for name in stale if name != CHECKPOINT_NAME or not keeps_checkpoint], force=force
    )


def put_resumed_run(folder: Path, contents: Contents, is_same_result: bool) -> None:
    """The report and gap.json describe the result that was there, so they go if that has changed."""
    require_as_written(folder)
    own = [*_REWRITTEN, *unedited_report(folder)]
    replace_files(folder, contents, [name for name in _REWRITTEN if name != GAP_NAME] if is_same_result else own, own)


def stored_result(folder: Path) -> dict[str, Any]:
    """Empty if there is none."""
    return read_json_object(folder / RESULT_NAME) if os.path.isfile(folder / RESULT_NAME) else {}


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


def default_folder(text_name: str, vocab_size: int | str, resume: bool) -> Path:
    """The first of runs/NAME-SIZE, runs/NAME-SIZE-2 and so on that is free; to resume, the last that is taken."""
    # macOS gives one file's name composed (NFC) or decomposed (NFD), depending on who is asked.
    composed = functools.partial(unicodedata.normalize, "NFC")
    words = re.sub(r"[^\w-]+", "-", re.split("[,.]", composed(text_name))[0]).strip("-")[:40]
    taken = {composed(path.name): path for path in RUNS.glob("*")}
    name = stem = f"{words or 'text'}-{vocab_size}"
    series = []
    while os.path.lexists(folder := taken.get(name, RUNS / name)):
        series.append(folder)
        name = f"{stem}-{len(series) + 1}"
    return series[-1] if resume and series else folder
