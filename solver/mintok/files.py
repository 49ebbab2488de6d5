"""Reading and writing files, with failures as messages. A file appears whole or not at all."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`. On any failure the old file, if there is one, stays as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with open(partial, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {show_text(str(folder))}: {error.strerror}") from error
    return folder


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {show_text(str(path))}: {error.strerror}") from error


def read_json_object(path: Path) -> dict[str, Any]:
    content = read_file(path)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{show_text(str(path))} is not valid JSON: {error}") from error
    if not isinstance(data, dict):
        raise InputError(f"{show_text(str(path))} does not hold a JSON object")
    return data
