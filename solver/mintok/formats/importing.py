"""Telling a tokenizer's format, and opening it in its own library. Each library loads only when it is needed."""

import codecs
import contextlib
import functools
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mintok import __version__
from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file, read_json_object
from mintok.formats.byte_pattern import NotExportable
from mintok.formats.export import tokenizer_json
from mintok.formats.imported import ANYWHERE, ByteLevel, Imported, NoClaim, Span, Written, reached_first
from mintok.formats.layout import filled, settings_of
from mintok.formats.saved import EXPORT, Tokenizer, find_record
from mintok.formats.transformers_config import CONFIG_NAMES, MODEL_CONFIG, SPELLINGS, read_if_there, with_config
from mintok.text.batches import in_batches
from mintok.text.decoding import text_bytes
from mintok.text.documents import Document
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.steps import Stepped
from mintok.tokenizer.encoders import PlainBpe

HUB_PREFIX = "hf:"
FORMATS = (
    "hf:OWNER/NAME, a Hugging Face tokenizer.json, a SentencePiece .model, vocab.json with merges.txt, "
    "a tiktoken file, or a mintok run's folder"
)
TokenizerSource = str | os.PathLike[str] | Tokenizer

# The endings of a vocabulary's file and of its merges: Hugging Face's names, and those of OpenAI's release.
_FILE_PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_FOLDER_SEARCH = ("tokenizer.json", "*vocab.json", "encoder.json", "*.tiktoken", "tokenizer.model", "*.model")
# Only a file with one of these names is what a tokenizer_config.json beside it describes.
_CONFIGURED = ("tokenizer.json", "vocab.json", "merges.txt", "tokenizer.model")
# The members of a tokenizer.json that decide its count.
_COUNTING = ("added_tokens", "normalizer", "pre_tokenizer", "model")


class OwnTokenizer(Imported):
    """A tokenizer of mintok's own, measured like any other."""

    name, kind, library = "the tokenizer", "mintok", f"mintok {__version__}"
    splits_by_pretokenizer = True

    def __init__(self, own: Tokenizer) -> None:
        self._own, self.places = own, dict.fromkeys(own.ordinary_ids, ANYWHERE)
        self.learned_slots, self.vocab_size = len(own.vocabulary), own.vocab_size
        self.special_tokens, self.pretokenizer = own.special_tokens, own.pretokenizer
        if isinstance(own.pretokenizer, Stepped):
            self.pretokenizer, self.splits_by_pretokenizer, self.steps = None, False, (own.pretokenizer.what,)
        self.warnings = (own.unicode_warning,) if own.unicode_warning else ()
        # For want of a file, this is what is hashed.
        parts: list[Any] = [[token.hex() for token in own.vocabulary], own.pretokenizer.pattern, own.special_tokens]
        parts += [own.lineage.ids, own.lineage.bonuses] if own.lineage else []
        if isinstance(own.encoder, PlainBpe):
            parts += [own.encoder.name, sorted(token.hex() for token in own.unmerged)]
        _hashed(self, json.dumps(parts).encode())

    def merge_order(self) -> Sequence[bytes]:
        return self._own.vocabulary if isinstance(self._own.encoder, PlainBpe) else ()

    def as_list(self) -> PlainBpe | None:
        return self._own.encoder if isinstance(self._own.encoder, PlainBpe) else None

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        own, lineage = self._own, self._own.lineage
        if own.pretokenizer == FOREIGN:
            raise NoClaim("it was found for another tokenizer's words, and has no pattern that gives them")
        layout, split = lineage.layout if lineage else {}, own.pretokenizer
        if lineage and lineage.keeps_model:
            layout = filled(layout, own)
            layout["model"]["vocab"] = lineage.layout["model"]["vocab"]
            split = Pretokenizer.choose(pattern=lineage.pattern) if lineage.pattern else FOREIGN
        return ByteLevel(
            ordinary=own.ordinary_ids,
            added=own.special_ids,
            size=own.vocab_size,
            pretokenizer=split,
            encoder=lambda _: own.encoder,
            merge_order=self.merge_order(),
            ranked=functools.partial(reached_first, own.encoder) if isinstance(own.encoder, PlainBpe) else None,
            plain_tokens=own.plain_tokens,
            bonuses=dict(zip(own.vocabulary, lineage.bonuses, strict=False)) if lineage else {},
            roles=own.roles,
            layout=layout,
            config=lineage.config if lineage else {},
            files=lineage.files if lineage else {},
        )

    def split(self, text: str) -> list[Span]:
        own = self._own
        spans: list[Span] = []
        for batch in in_batches([Document("the text", (text,))], own.pretokenizer, own.special_tokens):
            for stretch, closer in zip(batch.stretches, batch.closers, strict=True):
                spans += [*own.pretokenizer.split(stretch), *[closer] * (closer >= 0)]
        return spans

    def write(self, span: Span) -> Written:
        assert isinstance(span, str)
        return Written(tuple(self._own.segment(text_bytes(span))))


def load_vocabulary(path: TokenizerSource) -> list[bytes]:
    """The learned tokens, sorted, without marks such as ##. How the tokenizer splits text makes no difference."""
    return sorted(load_ranked_vocabulary(path))


def load_ranked_vocabulary(path: TokenizerSource) -> list[bytes]:
    """As `load_vocabulary`, but in rank order if the tokenizer merges. Tokens that no merge makes then come last."""
    imported = load_tokenizer(path)
    if not imported.places:
        raise InputError(f"no tokens can be taken from {imported.name}: its vocabulary is empty")
    ranks = {token: rank for rank, token in enumerate(imported.merge_order())}
    return sorted(imported.learned_tokens, key=lambda token: ranks.get(token, len(ranks)))


def load_tokenizer(source: TokenizerSource) -> Imported:
    if isinstance(source, Tokenizer):
        return OwnTokenizer(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a tokenizer must be a path, hf:OWNER/NAME or a mintok.Tokenizer, not {type(source).__name__}"
        )
    given = os.fspath(source)
    path, name = _fetched(given), show_text(given)
    if not given or not os.path.exists(path):
        raise InputError(f"cannot read {name}: no such file or folder. Give {FORMATS}")
    try:
        imported = _open_folder(path) if path.is_dir() else _open_file(path)
    except NoClaim as error:
        raise InputError(f"cannot use {name}: {error}") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} is damaged: {error}") from error
    # A run's folder keeps this name, so it gives away no more of the user's machine than the last folder.
    parts = Path(os.path.abspath(path)).parts[1:]
    is_generic = not path.is_dir() and path.name.startswith(("tokenizer", "vocab", "merges", "encoder", "spiece"))
    short = "/".join(parts[-2:] if is_generic and len(path.parts) > 1 else parts[-1:])
    imported.name = name if given.startswith(HUB_PREFIX) else show_text(short)
    return imported


def load_byte_level(
    source: TokenizerSource, pretokenizer: Pretokenizer | None, special_tokens: Sequence[str]
) -> tuple[Imported, ByteLevel]:
    """The pretokenizer and the special tokens fill in what the format leaves out. NoClaim says why it will not do."""
    imported = load_tokenizer(source)
    parts = imported.byte_level(pretokenizer)
    if not isinstance(source, Tokenizer):
        path = _fetched(os.fspath(source), CONFIG_NAMES)
        folder = path if path.is_dir() else path.parent
        try:
            if path.is_dir() or path.name in _CONFIGURED:
                if isinstance(imported, OwnTokenizer):  # with what was set in `transformers`
                    parts = parts._replace(layout={**parts.layout, **settings_of(read_if_there(folder / EXPORT))})
                if read_if_there(folder / MODEL_CONFIG).get("model_type") == "whisper":
                    _fetched(os.fspath(source), [SPELLINGS])
                parts = with_config(parts, folder)
        except InputError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise NoClaim(f"its config files are damaged ({error!r})") from error
    if parts.lists_added:
        return imported, parts
    # As in OpenAI's encodings, a special token that has no entry takes the first id that is free.
    taken = {*parts.ordinary.values(), *parts.added.values()}
    free = (token_id for token_id in itertools.count() if token_id not in taken)
    given = [token for token in special_tokens if token not in parts.added]
    ids = {token: parts.ordinary[token.encode()] if token.encode() in parts.ordinary else next(free) for token in given}
    return imported, parts.with_added(ids)


def tokenizers_among(inputs: Iterable[str]) -> list[str]:
    """A warning for each input that has the name of a tokenizer's file, or is a folder that holds one."""
    patterns, warnings = (*_FOLDER_SEARCH, "tokenizer_config.json"), []
    for name in inputs:
        if os.path.isdir(name) and any(any(Path(name).glob(pattern)) for pattern in patterns):
            warnings.append(f"the input {name} is itself a tokenizer's folder, and its files are read as text")
        elif os.path.isfile(name) and any(map(Path(name).match, patterns)):
            warnings.append(f"the input {name} seems to be a tokenizer's file, and is read as text")
    return list(map(show_text, warnings))


def _fetched(given: str, companions: Iterable[str] = ()) -> Path:
    if not given.startswith(HUB_PREFIX):
        return Path(given)
    from mintok.formats.hub import fetch

    return fetch(given.removeprefix(HUB_PREFIX), companions)


def _open_folder(folder: Path) -> Imported:
    if _holds_mintok_record(folder) and not (folder / "tokenizer.json").exists():
        return OwnTokenizer(Tokenizer.load(folder))
    for pattern in _FOLDER_SEARCH:
        files = sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))
        if len(files) > 1:
            raise InputError(f"{folder} holds both {files[0].name} and {files[1].name}: name one of them")
        if files:
            return _open_file(files[0])
    raise InputError(f"the folder {folder} holds no tokenizer. Give {FORMATS}")


def _open_file(file: Path) -> Imported:
    if vocabulary_file := _partner(file, [(merges, vocabulary) for vocabulary, merges in _FILE_PAIRS]):
        return _open_vocabulary_and_merges(vocabulary_file, file)
    stored = read_file(file)
    content = stored.removeprefix(codecs.BOM_UTF8).lstrip()
    data = read_json_object(file) if content.startswith(b"{") and file.suffix != ".model" else {}
    if isinstance(data.get("model"), dict):
        return _hashed(_open_tokenizer_json(file, content.decode(), data), stored)
    if data and all(isinstance(token_id, int) for token_id in data.values()):
        return _open_vocabulary_and_merges(file, _partner(file, list(_FILE_PAIRS)) or file.with_name("merges.txt"))
    if _holds_mintok_record(file):
        return OwnTokenizer(Tokenizer.load(file)) if file.name == "result.json" else _open_folder(file.parent)
    from mintok.formats import ranks

    # Llama 3's tokenizer.model is a tiktoken file.
    if ranks.ROW.fullmatch(content.partition(b"\n")[0]):
        return _hashed(ranks.Ranks(content), stored)
    if file.suffix == ".model" and stored:
        from mintok.formats.sentence_piece import SentencePiece

        return _hashed(SentencePiece(stored), stored)
    raise InputError(f"{file} is not a tokenizer that mintok reads. Give {FORMATS}")


def _open_tokenizer_json(file: Path, content: str, data: dict[str, Any]) -> Imported:
    """Our export can be edited, as by add_tokens, with our record still beside it. The file then has the last word."""
    recorded = None
    with contextlib.suppress(InputError, NotExportable):
        if file.name == "tokenizer.json" and _holds_mintok_record(file):
            recorded = Tokenizer.load(file)
            if recorded.lineage and recorded.lineage.keeps_model:
                recorded = None  # the file is of its base's kind
            elif all(part == data.get(key) for key, part in tokenizer_json(recorded).items() if key in _COUNTING):
                return OwnTokenizer(recorded)
    from mintok.formats.hugging_face import TokenizerJson

    return TokenizerJson(content, recorded.pretokenizer if recorded else None)


def _open_vocabulary_and_merges(vocabulary_file: Path, merges_file: Path) -> Imported:
    from mintok.formats.hugging_face_model import VocabularyAndMerges

    vocabulary, merges = read_json_object(vocabulary_file), read_file(merges_file)
    if not all(isinstance(token_id, int) for token_id in vocabulary.values()):
        raise ValueError(f"{vocabulary_file.name} does not map tokens to ids")
    return _hashed(VocabularyAndMerges(vocabulary, merges.decode("utf-8-sig")), read_file(vocabulary_file) + merges)


def _hashed(imported: Imported, content: bytes) -> Imported:
    imported.sha256 = hashlib.sha256(content).hexdigest()
    return imported


def _holds_mintok_record(path: Path) -> bool:
    return "vocabulary_hex" in (find_record(path)[1] or {})


def _partner(file: Path, endings: list[tuple[str, str]]) -> Path | None:
    for own, other in endings:
        if file.name.endswith(own):
            return file.with_name(file.name.removesuffix(own) + other)
    return None
