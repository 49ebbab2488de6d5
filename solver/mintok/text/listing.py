"""Finding the inputs: files, folders and standard input, and the format that each one's name says."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.opening import STANDARD_INPUT, full_name, is_counts_file, read_blocks
from mintok_check.run_files import RUN_FILES, RUN_MARKS

__all__ = ["STANDARD_INPUT", "full_name", "read_blocks"]

PathName = str | os.PathLike[str]

_RECORDS_NAME = re.compile(r"\.(jsonl|ndjson|parquet)(\.(gz|gzip|zst|zstd|xz|bz2))?\Z", re.IGNORECASE)


def path_names(paths: PathName | Iterable[PathName], argument: str = "paths") -> list[str]:
    """One path or many, as a list that is not empty. `argument` is their name in the caller's signature."""
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if not given:
        raise InputError(f"there is no text: no input was given in `{argument}`")
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"`{argument}` must be a path or a list of paths, not {type(path).__name__}")
    return [os.fsdecode(path) for path in given]


def short_name(path: str) -> str:
    """A label that gives away no folder of the user's machine."""
    return "standard input" if path == STANDARD_INPUT else show_text(os.path.basename(os.path.abspath(path)))


def name_of(paths: Sequence[str], label: Callable[[str], str] = short_name) -> str:
    return ", ".join(map(label, paths[:3])) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def source_names(paths: Sequence[str]) -> list[str]:
    """Short names. Where several are the same, as in eng/train.txt and deu/train.txt, the folders that differ show."""
    names = list(map(short_name, paths))
    namesakes = defaultdict(list)
    for number, name in enumerate(names):
        namesakes[name].append(number)
    for numbers in namesakes.values():
        places = [os.path.abspath(paths[number]) for number in numbers]
        if len(set(places)) > 1:
            common = os.path.commonpath(list(map(os.path.dirname, places)))
            for number, place in zip(numbers, places, strict=True):
                names[number] = show_text(os.path.relpath(place, common))
    return names


def format_by_name(path: str) -> str:
    match = _RECORDS_NAME.search(path)
    return "text" if match is None else "parquet" if match[1].lower() == "parquet" else "jsonl"


def total_size(files: Iterable[str]) -> int | None:
    """The bytes on disk, unless one of the files is a pipe."""
    try:
        statuses = [os.fstat(0) if file == STANDARD_INPUT else os.stat(file) for file in files if file != BUILTIN_NAME]
    except OSError:
        return None
    return sum(status.st_size for status in statuses) if all(stat.S_ISREG(s.st_mode) for s in statuses) else None


def list_files(paths: Iterable[str], notes: list[str], exclude: PathName | None = None) -> list[str]:
    """The inputs, with each folder replaced by the files under it. The output file `exclude` is not one of those."""
    return [file for files in list_inputs(paths, notes, exclude) for file in files]


def list_inputs(paths: Iterable[str], notes: list[str], exclude: PathName | None = None) -> list[list[str]]:
    """The files of each input."""
    inputs: list[list[str]] = []
    for path in paths:
        if path in (STANDARD_INPUT, BUILTIN_NAME) or not os.path.isdir(path):
            inputs.append([path])
        elif found := _without_counts(_files_under(path, notes, exclude), notes):
            inputs.append(found)
        else:
            raise InputError(f"there is no text: the folder {full_name(path)} holds no files")
    files = [file for listed in inputs for file in listed]
    if files.count(STANDARD_INPUT) > 1:
        raise InputError("standard input (-) can be read only once")
    for file in files:
        # Before any reading, so that a misspelt last name does not cost the time of counting the rest.
        if file not in (STANDARD_INPUT, BUILTIN_NAME) and not os.path.exists(file):
            raise InputError(f"cannot read {full_name(file)}: no such file or folder")
    return inputs


def _files_under(folder: str, notes: list[str], exclude: PathName | None) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {full_name(str(error.filename))}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if not RUN_MARKS.isdisjoint(names):
            notes.append(f"left out the files of the run in {full_name(parent)}")
            names = [name for name in names if name not in RUN_FILES]
            folders[:] = [name for name in folders if name not in RUN_FILES]
        # Following a link could loop, or count a text twice.
        links = filter(os.path.islink, (os.path.join(parent, name) for name in sorted(folders)))
        notes += [f"left out {full_name(link)}, a link to a folder; to read it, name it as an input" for link in links]
        found += [os.path.join(parent, name) for name in names if not name.startswith(".")]
    if exclude is not None and os.path.exists(exclude):
        found = [file for file in found if not (os.path.exists(file) and os.path.samefile(file, exclude))]
    # Pipes and devices are left out, for reading one could block for ever. A broken link stays, to be reported.
    return sorted(file for file in found if Path(file).is_file() or not Path(file).exists())


def _without_counts(files: list[str], notes: list[str]) -> list[str]:
    """Counts that lie among texts are most likely theirs, and would count them twice."""
    counted = dict.fromkeys(filter(is_counts_file, files))
    if len(counted) == len(files):
        return files
    notes += [f"left out {full_name(file)}, counts among texts; to add it, name it as an input" for file in counted]
    return [file for file in files if file not in counted]
