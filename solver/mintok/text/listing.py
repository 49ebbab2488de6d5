"""Finding the inputs: files, folders and standard input. What cannot be read as text is refused before any reading."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.decoding import Reading
from mintok.text.opening import STANDARD_INPUT, full_name, is_counts_file
from mintok_check.listing import extension_of, files_under, format_of

PathName = str | os.PathLike[str]

_MOST_NAMED = 20
# Extensions of two letters are left out, since corpora use those for languages: train.pt, train.ps.
_NOT_TEXT = {
    "an archive ({}). Unpack it, and give the folder": "tar tgz tbz tbz2 txz tzst zip 7z rar warc",
    "a formatted document ({}). Save it as plain text": "pdf rtf doc docx odt pages epub mobi djvu ppt pptx odp",
    "a spreadsheet ({}). Save it as CSV": "xls xlsx xlsm ods numbers",
    "binary data ({}). Save its text as JSONL or Parquet": "sqlite sqlite3 duckdb orc avro pkl pickle hdf5 tfrecord",
    "an array of numbers ({}). Leave it out": "npy npz safetensors gguf",
    "a picture or a recording ({}). Leave it out": "png jpg jpeg gif webp heic tif tiff bmp mp3 m4a wav flac mp4 mov",
}
_KIND_BY_EXTENSION = {extension: kind for kind, extensions in _NOT_TEXT.items() for extension in extensions.split()}


def path_names(paths: PathName | Iterable[PathName], argument: str = "paths") -> list[str]:
    """One path or many, as a list that is not empty. `argument` is their name in the caller's signature."""
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if not given:
        raise InputError(f"there is no text: no input was given in `{argument}`")
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"`{argument}` must be a path or a list of paths, not {type(path).__name__}")
    return [os.fsdecode(path) for path in given]


def require_one_standard_input(paths: Sequence[str]) -> None:
    if paths.count(STANDARD_INPUT) > 1:
        raise InputError("standard input (-) can be read only once")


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


def total_size(files: Iterable[str]) -> int | None:
    """The bytes on disk, unless one of the files is a pipe."""
    try:
        statuses = [os.fstat(0) if file == STANDARD_INPUT else os.stat(file) for file in files if file != BUILTIN_NAME]
    except OSError:
        return None
    return sum(status.st_size for status in statuses) if all(stat.S_ISREG(s.st_mode) for s in statuses) else None


def list_files(
    paths: Sequence[str], notes: list[str], reading: Reading | None = None, exclude: PathName | None = None
) -> list[str]:
    """The inputs, with each folder replaced by the files under it. The output file `exclude` is not one of those.

    Given a `reading`, it must settle how each of them is read.
    """
    require_one_standard_input(paths)
    format = None if reading is None else "text" if reading.counts else reading.format
    files = [file for path in paths for file in _files_of(path, format, notes, exclude)]
    for file in files:
        # Before any reading, so that a misspelt last name does not cost the time of counting the rest.
        if file not in (STANDARD_INPUT, BUILTIN_NAME) and not os.path.exists(file):
            raise InputError(f"cannot read {full_name(file)}: no such file or folder")
        if reading and reading.format is None:
            _require_plain_choice(file, reading)
    return files


def reads_otherwise(paths: Sequence[str], format: str) -> bool:
    """Whether `format` takes other files than their names alone would, or reads one of them in another way."""

    def plan(format: str | None) -> list[tuple[str, str]]:
        return [(file, format_of(file, format)) for path in paths for file in _files_of(path, format, [], None)]

    return plan(format) != plan(None)


def _files_of(path: str, format: str | None, notes: list[str], exclude: PathName | None) -> list[str]:
    if path in (STANDARD_INPUT, BUILTIN_NAME) or not os.path.isdir(path):
        return [path]
    try:
        files, left_out = files_under(path, format, is_counts_file)
    except OSError as error:
        raise InputError(f"cannot read {full_name(str(error.filename))}: {error.strerror}") from error
    for reason, paths in left_out.items():
        more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
        named = ", ".join(map(full_name, paths[:_MOST_NAMED]))
        notes.append(f"left out {reason}: {named}{more}. To have one read, name it as an input")
    if exclude is not None and os.path.exists(exclude):
        files = [file for file in files if not (os.path.exists(file) and os.path.samefile(file, exclude))]
    if not files:
        raise InputError(f"there is no text: the folder {full_name(path)} holds no files")
    return files


def _require_plain_choice(file: str, reading: Reading) -> None:
    extension = extension_of(file)
    if kind := _KIND_BY_EXTENSION.get(extension):
        raise InputError(
            f"by its name, {full_name(file)} is {kind.format(extension.upper())}. "
            'If it is plain text after all, say `format="text"`'
        )
    if format_of(file) in ("csv", "tsv") and reading.field is None and not reading.counts:
        raise InputError(
            f"{full_name(file)} is a table, which can be read in three ways: `field` names the column that holds the "
            'text, `counts=True` takes its rows as word<TAB>count, and `format="text"` takes it all as plain text'
        )
