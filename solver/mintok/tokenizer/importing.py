"""Opening a tokenizer in any format that mintok reads: its own, Hugging Face's, GPT-2's two files, or tiktoken's."""

import base64
import codecs
import os
import re
from pathlib import Path
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file, read_json_object
from mintok.tokenizer.encoders import by_merges, by_ranks, single_bytes
from mintok.tokenizer.hugging_face import read_tokenizer_json
from mintok.tokenizer.imported import Imported, read_merges, read_spellings
from mintok.tokenizer.tokenizer import Tokenizer, find_record

FORMATS = "a mintok run's folder, a Hugging Face tokenizer.json, vocab.json with merges.txt, or a tiktoken file"

# The endings of a vocabulary's file and of its merges: Hugging Face's names, and those of OpenAI's release.
_FILE_PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_FOLDER_SEARCH = ("tokenizer.json", "*vocab.json", "encoder.json", "*.tiktoken", "tokenizer.model")
_TIKTOKEN_ROW = re.compile(rb"\s*([A-Za-z0-9+/]+=*)[ \t]+([0-9]{1,18})\s*")


def load_vocabulary(path: str | os.PathLike[str]) -> list[bytes]:
    """The learned tokens, sorted. How the tokenizer splits or normalises text makes no difference to them."""
    imported = load_tokenizer(path)
    if not imported.tokens:
        reasons = "; ".join(imported.obstacles) or "its vocabulary is empty"
        raise InputError(show_text(f"no tokens can be taken from {os.fspath(path)}: {reasons}"))
    return imported.learned_tokens


def load_tokenizer(path: str | os.PathLike[str]) -> Imported:
    file = Path(path)
    if not os.path.exists(file):
        raise InputError(show_text(f"cannot read {file}: no such file or folder. Give {FORMATS}"))
    try:
        return _open_folder(file) if file.is_dir() else _open_file(file)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(show_text(f"{file} is damaged: it has no {error}")) from error
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(show_text(f"{file} is damaged: {error}")) from error


def _open_folder(folder: Path) -> Imported:
    if _holds_mintok_record(folder):
        return _open_run(folder)
    for pattern in _FOLDER_SEARCH:
        files = sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))
        if len(files) > 1:
            raise InputError(show_text(f"{folder} holds both {files[0].name} and {files[1].name}: name one of them"))
        if files:
            return _open_file(files[0])
    raise InputError(show_text(f"the folder {folder} holds no tokenizer. Give {FORMATS}"))


def _open_file(file: Path) -> Imported:
    if vocabulary_file := _partner(file, [(merges, vocabulary) for vocabulary, merges in _FILE_PAIRS]):
        return _open_vocabulary_and_merges(read_json_object(vocabulary_file), file)
    content = read_file(file).removeprefix(codecs.BOM_UTF8).lstrip()
    if _TIKTOKEN_ROW.fullmatch(content.partition(b"\n")[0]):
        return _open_tiktoken(content)
    data = read_json_object(file) if content.startswith(b"{") else {}
    if isinstance(data.get("model"), dict):
        # Our export holds a custom pattern only in a rewritten form; the record beside it has the original.
        if file.name == "tokenizer.json" and _holds_mintok_record(file):
            run, exported = _open_run(file), read_tokenizer_json(data)
            return run if run.tokens == exported.tokens else exported
        return read_tokenizer_json(data)
    if data and all(isinstance(token_id, int) for token_id in data.values()):
        return _open_vocabulary_and_merges(data, _partner(file, list(_FILE_PAIRS)) or file.with_name("merges.txt"))
    if _holds_mintok_record(file):
        return _open_run(file)
    raise InputError(show_text(f"{file} is not a tokenizer that mintok reads. Give {FORMATS}"))


def _holds_mintok_record(path: Path) -> bool:
    return "vocabulary_hex" in (find_record(path)[1] or {})


def _partner(file: Path, endings: list[tuple[str, str]]) -> Path | None:
    for own, other in endings:
        if file.name.endswith(own):
            return file.with_name(file.name.removesuffix(own) + other)
    return None


def _open_run(path: Path) -> Imported:
    tokenizer = Tokenizer.load(path)
    return Imported(
        kind="mintok",
        tokens=frozenset([*single_bytes(bytes(range(256))), *tokenizer.vocabulary]),
        encode_word=tokenizer.segment,
        pretokenizer=tokenizer.pretokenizer,
        special_tokens=tokenizer.special_tokens,
        lists_special_tokens=True,
    )


def _open_vocabulary_and_merges(vocabulary: dict[str, Any], merges_file: Path) -> Imported:
    lines = re.split(r"[\r\n]+", read_file(merges_file).decode("utf-8-sig"))
    pairs = [line.split(" ") for line in lines if line and not line.startswith("#version")]
    tokens, dead_entries = read_spellings(list(vocabulary))
    if any(pair[-1].endswith("</w>") and pair[-1] != "</w>" for pair in pairs[:100]):
        obstacle = "it marks the ends of words with </w>, so its tokens are not plain strings of bytes"
        return Imported("BPE", frozenset(), single_bytes, obstacles=(obstacle,))
    return Imported("BPE", tokens, by_merges(read_merges(pairs, set(vocabulary))), dead_entries=dead_entries)


def _open_tiktoken(content: bytes) -> Imported:
    ranks = {}
    for number, line in enumerate(content.splitlines(), 1):
        if row := _TIKTOKEN_ROW.fullmatch(line):
            ranks[base64.b64decode(row[1])] = int(row[2])
        elif line.strip():
            raise ValueError(f"line {number} is not a token in base64, a space and a rank")
    return Imported("tiktoken BPE", frozenset(ranks), by_ranks(ranks))
