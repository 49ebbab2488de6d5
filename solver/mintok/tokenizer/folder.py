"""File access for tokenizers, with failures as messages."""

import json
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.text.display import show_text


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
