"""Which files of a folder are text, and the format that each one's name says.

The solver uses this module too, since the two must find the same files. It has no part in the proof: a text that was
listed wrongly does not have the certificate's hash.
"""

import base64
import contextlib
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

RECORD_FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "arrow")
# In place of a format: as release 0.1 read, which a stored run may need. It knew the extensions of JSONL and Parquet
# alone, and left out no side file and no link to a file.
FIRST_RULES = "0.1"
_FIRST_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "parquet": "parquet"}
_FORMATS = {name: name for name in RECORD_FORMATS} | _FIRST_FORMATS | {"pq": "parquet", "feather": "arrow"}

# A folder with one of these holds a run.
RUN_MARKS = ("checkpoint.npz", "certificate.json.gz")
RUN_FILES = ("result.json", *RUN_MARKS, "rounds.csv", "gap.json")
# What mintok writes of a tokenizer or copies from a base, and what `transformers` adds when it saves one.
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "id_map.json", "new_tokens.json"),
    *("special_tokens_map.json", "chat_template.jinja", "normalizer.json"),
)
NAMED_TEMPLATES = "additional_chat_templates"
REPORT_PAGE, REPORT_FOLDER = "report.html", "report"

_SYSTEM_FILES = {"Icon\r", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__"}
# The markers of Spark and Dask, the usual notices, what `datasets` and its like keep, checksums and pictures.
_SIDE_FILE = re.compile(
    r"(.*/)?(_[^_./][^./=]*(/.*)?"
    r"|(readme|licen[cs]e|notice|citation|changelog|md5sums|sha256sums)(\.(md|txt|rst|cff|bib))?"
    r"|(dataset_infos?|dataset_dict|state|index|manifest|metadata|stats)\.json|cache-\w+\.arrow"
    r"|[^/]*\.(crc|md5|sha1|sha256|lock|png|jpe?g|gif|svg))",
    re.IGNORECASE,
)
_REPORTED_FILE = re.compile(
    rb'<a download="([\w-]+\.\w+)" href="data:[^,]*,([^"]*)"|is report/([\w-]+\.\w+)\.(?:<!-- (\w+) -->)?\n'
)


def extension_of(path: str) -> str:
    """In lower case, and under any compression."""
    return os.path.splitext(re.sub(r"\.(gz|gzip|zst|zstd|xz|bz2)\Z", "", path.lower()))[1][1:]


def format_of(path: str, format: str | None = None) -> str:
    """`format` is the one that was given for every file, if any."""
    if format is None or format == FIRST_RULES:
        return (_FORMATS if format is None else _FIRST_FORMATS).get(extension_of(path), "text")
    return format


def named_templates(folder: Path) -> list[str]:
    return sorted(f"{NAMED_TEMPLATES}/{path.name}" for path in (folder / NAMED_TEMPLATES).glob("*.jinja"))


def report_files(folder: Path) -> dict[str, str | None]:
    """The files of a report that mintok wrote here, each with the SHA-256 that it had then, where that is known.

    The page is the record. It holds or names every other file, and a comment at its end has the hash of the rest.
    """
    page = (folder / REPORT_PAGE).read_bytes() if os.path.isfile(folder / REPORT_PAGE) else b""
    if b"<footer>Made by mintok " not in page:
        return {}
    files: dict[str, str | None] = {REPORT_PAGE: None}
    if seal := re.search(rb"</html>\n<!-- (\w{64}) -->\n", page):
        is_as_written = hashlib.sha256(page[: seal.start()] + b"</html>").hexdigest() == seal[1].decode()
        files[REPORT_PAGE] = hashlib.sha256(page[: seal.end()]).hexdigest() if is_as_written else seal[1].decode()
    for held, content, named, sha256 in _REPORTED_FILE.findall(page):
        digest = hashlib.sha256(base64.b64decode(content + b"==")).hexdigest() if held else sha256.decode()
        files[f"{REPORT_FOLDER}/{(held or named).decode()}"] = digest or None
    return files


def files_under(
    folder: str, format: str | None, is_counts_file: Callable[[str], bool]
) -> tuple[list[str], dict[str, list[str]]]:
    """The files to read, sorted, and those that are left out, by the reason. Hidden ones go without saying."""
    files, left_out = _walk(folder)
    within = len(os.path.join(folder, ""))

    def leave_out(reason: str, is_out: Callable[[str], object]) -> None:
        out = dict.fromkeys(filter(is_out, files))
        left_out[reason], files[:] = list(out), [file for file in files if file not in out]

    def is_side_file(file: str) -> bool:
        return format != FIRST_RULES and bool(_SIDE_FILE.fullmatch(file, within))

    if format != FIRST_RULES:
        leave_out("the system's own files", lambda file: _SYSTEM_FILES.intersection(file[within:].split("/")))
        leave_out("links to files that are read already", _second_names(files).__contains__)
    content = [file for file in files if not is_side_file(file)]
    are_counts = bool(content) and all(map(is_counts_file, content))
    if not are_counts:
        leave_out("counts among texts, which are most likely theirs", is_counts_file)
    if are_counts or any(format_of(file, format) != "text" for file in content):
        leave_out("side files of the shards", is_side_file)
    return files, {reason: paths for reason, paths in left_out.items() if paths}


def _walk(folder: str) -> tuple[list[str], dict[str, list[str]]]:
    def refuse(error: OSError) -> None:
        raise error

    found: list[str] = []
    runs, links, of_runs = list[str](), list[str](), set[str]()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if not set(names).isdisjoint(RUN_MARKS):
            runs.append(parent)
            own = (*RUN_FILES, *TOKENIZER_FILES, *named_templates(Path(parent)), *report_files(Path(parent)))
            of_runs.update(os.path.join(parent, name) for name in own)
        # Following a link could loop, or count a text twice.
        links += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
        found += [os.path.join(parent, name) for name in names if not name.startswith(".")]
    # Pipes and devices are left out, for reading one could block for ever. A broken link stays, to be reported.
    files = (file for file in found if file not in of_runs and (os.path.isfile(file) or not os.path.exists(file)))
    return sorted(files), {"the files of the runs in these folders": runs, "links to folders": links}


def _second_names(files: list[str]) -> set[str]:
    """Some network file systems make up their inode numbers, so only a link, hard or symbolic, can be one."""
    seen, second = set[tuple[int, int]](), set[str]()
    for is_symbolic, file in sorted((os.path.islink(file), file) for file in files):
        with contextlib.suppress(OSError):  # a broken link is reported where it is read
            status = os.stat(file)
            if (is_symbolic or status.st_nlink > 1) and (status.st_dev, status.st_ino) in seen:
                second.add(file)
            seen.add((status.st_dev, status.st_ino))
    return second
