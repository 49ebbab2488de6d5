"""The one rule for writing: mintok replaces or deletes only what it wrote itself, and only where nothing is lost.

`force` lifts the rule. Every command and every method that writes goes through this module.
"""

import contextlib
import filecmp
import hashlib
import io
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from mintok.errors import InputError
from mintok.files import make_folder, partial_beside, read_file, staging, trying_to, writing_atomically
from mintok_check.listing import (
    NAMED_TEMPLATES,
    REPORT_FOLDER,
    RUN_FILES,
    TOKENIZER_FILES,
    named_templates,
    report_files,
)

# By name within a folder: a file's content, or the file to copy it from.
Contents = Mapping[str, bytes | Path]
# Another tokenizer's files, which a loader may take in place of mintok's or add to them.
_OTHER_TOKENIZER_FILES = ("added_tokens.json", "vocab.json", "merges.txt", "tokenizer.model", "spiece.model")


def require_free(paths: Iterable[Path], force: bool) -> None:
    if not force and (taken := next(filter(os.path.lexists, paths), None)):
        raise InputError(f"{taken} is there already, and would be lost: write elsewhere, or `force=True` replaces it")


def require_no_input(paths: Iterable[Path], inputs: Sequence[str]) -> None:
    """Not even `force` replaces a file that the same command reads as its text."""
    for path in filter(os.path.exists, paths):
        if any(os.path.samefile(path, file) for file in filter(os.path.exists, inputs)):
            raise InputError(f"{path} is an input, and would be replaced: choose another `out`, or move it")


@contextlib.contextmanager
def writing_new(path: Path, force: bool, inputs: Sequence[str] = ()) -> Iterator[BinaryIO]:
    """For a file that takes long to make, and so is never replaced unasked."""
    require_no_input([path], inputs)
    require_free([path], force)
    make_folder(path.parent)
    with writing_atomically(path) as file:
        yield file
        require_free([path], force)  # it may have appeared since


def replace_files(
    folder: Path, contents: Contents, stale: Iterable[str] = (), own: Collection[str] = (), force: bool = False
) -> None:
    """Put `contents` in `folder`, in their order, and remove `stale`. Nothing changes until all is written.

    `own` names the files that mintok wrote and that nobody will miss. Any other is in the way, unless it is the same.
    """
    with trying_to(f"write to {folder}"):
        new = {name: content for name, content in contents.items() if not _holds(folder / name, content)}
        gone = [name for name in stale if name not in contents and os.path.lexists(folder / name)]
        require_free((folder / name for name in (*new, *gone) if name not in own), force)
        with partial_beside(make_folder(folder) / "outputs", is_folder=True) as stage:
            for number, (name, content) in enumerate(new.items()):
                _stage(content, stage / str(number), folder / name)
            # The last file marks the rest as finished, so it never stands beside those of another.
            last = [*new][-1:] if len(new) > 1 else []
            for name in (*last, *gone):
                (folder / name).unlink(missing_ok=True)
            for number, name in enumerate(new):
                os.replace(stage / str(number), folder / name)
    for emptied in {Path(name).parts[0] for name in gone} & {REPORT_FOLDER, NAMED_TEMPLATES}:
        with contextlib.suppress(OSError):
            (folder / emptied).rmdir()


def _holds(path: Path, content: bytes | Path) -> bool:
    if not os.path.isfile(path):
        return False
    if isinstance(content, Path):
        return filecmp.cmp(path, content, shallow=False)
    return path.stat().st_size == len(content) and path.read_bytes() == content


def _stage(content: bytes | Path, staged: Path, target: Path) -> None:
    make_folder(target.parent)
    source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    with source, staging(staged, target) as file:
        shutil.copyfileobj(source, file)


def tokenizer_files(folder: Path, of_others: bool = True) -> list[str]:
    """The files in `folder` that a loader would take for part of a tokenizer."""
    names = [*TOKENIZER_FILES, *(_OTHER_TOKENIZER_FILES if of_others else ()), *named_templates(folder)]
    return [name for name in names if os.path.lexists(folder / name)]


def run_files(folder: Path) -> list[str]:
    """Those that would be taken for part of a run, besides its tokenizer."""
    return [name for name in RUN_FILES if os.path.lexists(folder / name)]


def unedited_report(folder: Path) -> list[str]:
    """The files of mintok's report in `folder` that are as it wrote them. A report can be made again."""
    return [
        name
        for name, sha256 in report_files(folder).items()
        if os.path.isfile(folder / name) and sha256 in (None, hashlib.sha256(read_file(folder / name)).hexdigest())
    ]
