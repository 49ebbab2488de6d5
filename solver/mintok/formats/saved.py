"""`mintok.Tokenizer` and its folder: Hugging Face's two files, and mintok's own record of the vocabulary and pattern.

The record is in result.json, and under the key "mintok" of tokenizer_config.json. It exists because tokenizer.json
has the pattern only in a rewritten form. Roles and the chat template are kept only where `transformers` keeps them.
"""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import operator
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError, warn
from mintok.files import read_json_object, reading_record
from mintok.formats.byte_pattern import NotExportable
from mintok.formats.export import first_difference, tokenizer_json
from mintok.formats.layout import SETTINGS, departure, filled, merges_digest, renumbered, settings_of
from mintok.formats.lineage import MAP_NAMES, Lineage
from mintok.formats.roles import ROLES, Roles, read_template
from mintok.formats.tiktoken_export import tiktoken_encoding
from mintok.formats.transformers_config import (
    CLASS,
    CONFIG,
    DECODER,
    GENERIC,
    put_template,
    read_config,
    read_if_there,
    require_no_model,
    setting_that_changes_ids,
    templates_of,
    token_content,
)
from mintok.ownership import Contents, replace_files, run_files, tokenizer_files
from mintok.text.decoding import Reading, text_bytes
from mintok.text.foreign import FOREIGN
from mintok.text.listing import PathName, path_names
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer, unicode_version
from mintok.text.specials import checked_special_tokens
from mintok.text.steps import Stepped, with_steps
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import FEWEST, MERGING
from mintok.tokenizer.fewest import Fewest
from mintok.tokenizer.streaming import encode_blocks
from mintok_check.listing import RUN_MARKS, report_files

if TYPE_CHECKING:
    import tiktoken

    from mintok.tokenizer.packing import Packed

RESULT, EXPORT = "result.json", "tokenizer.json"
# Version 2 is the same, but never has an encoder that merges, or a base's files. Version 1 has no lineage either.
FORMAT_VERSION = 3
_DEFAULT_CONFIG = {CLASS: GENERIC, "clean_up_tokenization_spaces": False}


class ChangedExport(InputError):
    """Hugging Face's files in a folder no longer hold the tokenizer of mintok's record."""

    change = ""


class Tokenizer(CoreTokenizer):
    """A vocabulary with its encoder, its pretokenizer and its special tokens.

    Ids 0 to 255 are the bytes. The learned tokens follow, sorted under `fewest` and otherwise by rank, and then the
    special tokens. One that extends or prunes a base has its ids from that base instead.

    Args:
        vocabulary: The learned tokens, in rank order if the encoder merges.
        pretokenizer: The name of a preset, or a `Pretokenizer`.
        special_tokens: Strings that are cut out of a text first, in the order of their ids.
        encoder: How a pretoken is written. "fewest" takes the fewest tokens, "plain-bpe" merges the neighbours of
            lowest rank, and "bpe" does so unless the pretoken is a token.
        unmerged: Tokens of `vocabulary` that no merge may make. A base can have such entries.
        bos: The token that begins a document. Like `eos` and `pad`, it becomes a special token if it is none yet.
        eos: The token that ends a document.
        pad: The token that pads a batch.
        chat_template: A Jinja template for the export.
        unicode: The Unicode version that the vocabulary was found under, if that is known.
        lineage: What it has from a base. `solve` sets this.
        reading: How its run read the text, which is how `pack` reads. `solve` sets this too.
    """

    def __init__(
        self,
        vocabulary: Iterable[bytes],
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        special_tokens: Iterable[str] = (),
        *,
        encoder: str = FEWEST,
        unmerged: Iterable[bytes] = (),
        bos: str | None = None,
        eos: str | None = None,
        pad: str | None = None,
        chat_template: str | None = None,
        unicode: str | None = None,
        lineage: Lineage | None = None,
        reading: Reading | None = None,
    ) -> None:
        given = list(vocabulary)
        if not all(isinstance(token, bytes) and token for token in given):
            raise InputError("each token of `vocabulary` must be a bytes object that is not empty")
        if encoder not in (names := (FEWEST, *MERGING)):
            raise InputError(f"`encoder` must be one of {', '.join(names)}, not {encoder!r}")
        learned, merges = dict.fromkeys(token for token in given if len(token) > 1), encoder != FEWEST
        self.vocabulary, self.unmerged = tuple(learned if merges else sorted(learned)), frozenset(unmerged)
        if self.unmerged and not (merges and self.unmerged <= learned.keys()):
            raise InputError("`unmerged` needs an encoder that merges, and takes only learned tokens of `vocabulary`")
        self.bos, self.eos, self.pad, self.chat_template, self.lineage = bos, eos, pad, chat_template, lineage
        # How a count table was saved says nothing of a text.
        self.reading = Reading() if reading is None or reading.counts else reading
        split = Pretokenizer.choose(pretokenizer)
        specials = checked_special_tokens([*checked_special_tokens(special_tokens), *self.roles.tokens])
        own = MERGING[encoder](self.vocabulary, self.unmerged) if merges else Fewest(self.vocabulary)
        if lineage is None:
            super().__init__(split, own, specials, unicode=unicode)
        else:
            lineage.check(self.vocabulary, specials, merges)
            own = own if merges else Fewest(self.vocabulary, lineage.scores)
            super().__init__(split, own, specials, lineage.ids, lineage.plain_tokens, unicode)

    @property
    def roles(self) -> Roles:
        return Roles(self.bos, self.eos, self.pad, self.chat_template)

    def encode(self, text: str | bytes, special: bool = True) -> list[int]:
        """The ids of `text`, with no BOS or EOS added. Unless `special`, a special token's spelling stays text."""
        if isinstance(split := self.pretokenizer, Stepped):
            data = text_bytes(text) if isinstance(text, str) and not split.spares(text) else text
            if isinstance(data, bytes | bytearray):
                return list(itertools.chain.from_iterable(encode_blocks(self, [bytes(data)], special)))
        return super().encode(text, special)

    def to_tiktoken(self) -> "tiktoken.Encoding":
        """The same tokenizer in tiktoken, with its pattern and special tokens. One that would differ is refused."""
        return tiktoken_encoding(self)

    def pack(
        self,
        paths: PathName | Iterable[PathName],
        out: PathName,
        *,
        encoding: str | None = None,
        raw: bool | None = None,
        field: str | None = None,
        format: str | None = None,
        special: bool = True,
        force: bool = False,
        threads: int | str = "auto",
        progress: bool = False,
    ) -> "Packed":
        """Write the ids of every document, each followed by the EOS token if there is one, to a .bin or .npy file.

        Args:
            paths: The inputs. They, `encoding`, `raw`, `field` and `format` are as for `Corpus.from_files`. Those
                four are by default as they were in the tokenizer's run.
            out: The file. It holds little-endian uint16, or uint32 past 65,536 tokens.
            special: In a plain text file, a special token's spelling is that token. In a record it never is.
            force: Replace a file that is there.
            threads: How many encode at once, or "auto" for all cores. The file is the same for any number.
            progress: Whether to show progress on standard error.

        Returns:
            The numbers of `documents` and `tokens`, the `dtype`, the `eos_id`, `notes` on the input, and
            `special_as_text`: how often a record spells a special token.
        """
        from mintok.tokenizer.packing import pack

        if self.unicode_warning:
            warnings.warn(self.unicode_warning, UnicodeWarning, stacklevel=2)
        own = self.reading
        if encoding is None and raw is None:
            encoding, raw = own.encoding, own.raw
        reading = Reading.choose(
            encoding, bool(raw), False, own.field if field is None else field, format or own.format
        )
        options: dict[str, Any] = {"special": special, "force": force, "threads": threads, "progress": progress}
        packed = pack(self, path_names(paths), Path(out), reading, eos=self.eos, **options)
        if reading.encoding and reading.encoding == own.encoding:
            note = f"the inputs were read as {own.encoding}, as the run's were; `encoding` names another"
            return packed._replace(notes=(*packed.notes, note))
        return packed

    def save(self, directory: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Write tokenizer.json and tokenizer_config.json for Hugging Face's libraries, and return any warnings.

        One that extends or prunes a base also writes its templates, and new_tokens.json or id_map.json. The files hold
        nothing of the text but the tokens. Another tokenizer in the folder stays, unless `force`; that also removes its
        run.
        """
        contents, found = tokenizer_contents(self)
        _replace_tokenizer(self, Path(directory), contents, force)
        warn(found)
        return found

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> "Tokenizer":
        """Open a run's folder, or a folder that `save` wrote.

        One that `transformers` has changed is refused. Given a run's result.json, this opens the tokenizer as it
        was solved, whatever has become of the other files.
        """
        path, record = find_record(given := Path(directory))
        if record is None:
            raise InputError(f"{given} is not the folder of a mintok run or tokenizer: it has no result.json")
        folder, is_as_solved = path.parent, given.name == RESULT
        config: dict[str, Any] = {}
        with contextlib.suppress(InputError) if is_as_solved else contextlib.nullcontext():
            config = read_config(folder)
        with reading_record(path, record, FORMAT_VERSION):
            tokenizer = cls(**_arguments(record, config))
        if not is_as_solved and (change := _first_change(tokenizer, folder, config)):
            as_solved = f", or name {path} for the tokenizer as it was solved" if path.name == RESULT else ""
            refusal = ChangedExport(
                f"{folder} was changed after mintok wrote it, as by add_tokens and save_pretrained: {change}. "
                f"mintok would give other ids than transformers, so encode with that library{as_solved}"
            )
            refusal.change = change
            raise refusal
        return tokenizer


def export_folder(tokenizer: Tokenizer, source: Path, folder: Path, force: bool) -> None:
    """Copy the files that `tokenizer` was loaded from, so that what was set in `transformers` goes along."""
    if any(os.path.exists(folder / name) for name in RUN_MARKS):
        raise InputError(f"{folder} holds a run, whose certificate has the words of its text: choose another `out`")
    contents, problems = tokenizer_contents(tokenizer)
    if problems:
        raise InputError(problems[0])
    copies = {name: source / name for name in tokenizer_files(source, of_others=False)}
    _replace_tokenizer(tokenizer, folder, copies if {EXPORT, CONFIG} <= copies.keys() else contents, force)


def _replace_tokenizer(tokenizer: Tokenizer, folder: Path, contents: Contents, force: bool) -> None:
    """A run of another tokenizer goes too, since its result.json is what `load` would open."""
    require_no_model(folder, force)
    stale = tokenizer_files(folder)
    if any(os.path.exists(folder / name) for name in (RESULT, *RUN_MARKS)) and not _is_solved_in(tokenizer, folder):
        stale += [*run_files(folder), *report_files(folder)]
    replace_files(folder, contents, stale, force=force)


def _is_solved_in(tokenizer: Tokenizer, folder: Path) -> bool:
    try:
        solved = tokenizer.load(folder / RESULT)
    except InputError:
        return False
    parts = operator.attrgetter("vocabulary", "encoder.name", "unmerged", "pretokenizer", "special_tokens", "lineage")
    return parts(solved) == parts(tokenizer)


def tokenizer_contents(tokenizer: Tokenizer, over: Path | None = None) -> tuple[dict[str, bytes], list[str]]:
    """Its files by name, and any warnings. They keep what was set in `transformers` in the folder `over`."""
    record, lineage = _record(tokenizer), tokenizer.lineage
    config = (lineage.config if lineage else {}) | (read_config(over) if over else {})
    roles = {f"{role}_token": getattr(tokenizer, role) for role in ROLES}
    config |= {key: token for key, token in roles.items() if token is not None}
    texts, problems = dict(lineage.files) if lineage else {}, []
    texts |= {name: read_template(over / name) for name in texts if over and os.path.isfile(over / name)}
    if tokenizer.chat_template is not None:
        put_template(tokenizer.chat_template, config, texts)
    if "vocab_size" in config:
        config["vocab_size"] = tokenizer.vocab_size
    if lineage:
        entries = (json.dumps(entry, ensure_ascii=False) for entry in lineage.map_json(tokenizer.token_by_id))
        texts[MAP_NAMES[lineage.mode]] = "[\n" + ",\n".join(entries) + "\n]\n"
    lists_added = config.pop(DECODER, None) is not None
    try:
        exported = _exported(tokenizer, over)
    except NotExportable as reason:
        still = ". mintok encode and mintok.Tokenizer.load still read the folder" * (tokenizer.pretokenizer != FOREIGN)
        problems.append(
            f"tokenizer.json was not written, since Hugging Face's libraries would not reproduce this tokenizer: "
            f"{reason}{still}"
        )
    else:
        texts[EXPORT] = json.dumps(exported, ensure_ascii=False) + "\n"
        if lists_added:
            added = map(dict, exported["added_tokens"])
            config[DECODER] = {str(token.pop("id")): token for token in added}
        if lineage and lineage.keeps_model:
            record["merges_sha256"] = merges_digest(exported)
        else:
            config = _DEFAULT_CONFIG | config
            record["split_sha256"] = _split_digest(exported)
    texts[CONFIG] = json.dumps(config | {"mintok": record}, indent=1) + "\n"
    return {name: text.encode() for name, text in texts.items()}, problems


def _exported(tokenizer: Tokenizer, over: Path | None) -> dict[str, Any]:
    """Its tokenizer.json."""
    lineage = tokenizer.lineage
    exported = filled(lineage.layout, tokenizer) if lineage and lineage.keeps_model else tokenizer_json(tokenizer)
    settings = settings_of(lineage.layout) if lineage else {}
    if over:
        settings |= {key: value for key, value in read_if_there(over / EXPORT).items() if key in (*SETTINGS, "decoder")}
    return exported | renumbered(settings, tokenizer)


def _record(tokenizer: Tokenizer) -> dict[str, Any]:
    split = tokenizer.pretokenizer
    scope = {"pretokenizer": split.name, "pattern": split.pattern, "special_tokens": list(tokenizer.special_tokens)}
    if split.pattern is not None:
        scope["unicode"] = tokenizer.unicode or unicode_version()
    if tokenizer.encoder.name != FEWEST:
        scope["encoder"] = tokenizer.encoder.name
    vocabulary = [token.hex() for token in tokenizer.vocabulary]
    record: dict[str, Any] = {"format_version": FORMAT_VERSION, "scope": scope, "vocabulary_hex": vocabulary}
    if tokenizer.unmerged:
        record["unmerged_hex"] = sorted(token.hex() for token in tokenizer.unmerged)
    if tokenizer.reading != Reading():
        record["reading"] = dataclasses.asdict(tokenizer.reading)
    if tokenizer.lineage:
        record["lineage"] = tokenizer.lineage.as_json()
    return record


def _arguments(record: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """Those of `Tokenizer`."""
    scope, lineage = record["scope"], Lineage(**record["lineage"]) if "lineage" in record else None
    is_foreign = scope["pattern"] is None and scope.get("pretokenizer") == FOREIGN.name
    split = FOREIGN if is_foreign else Pretokenizer.choose("none", scope["pattern"])
    if lineage and lineage.keeps_model:
        split = with_steps(lineage.layout, Pretokenizer.choose(pattern=lineage.pattern) if lineage.pattern else FOREIGN)
    roles = {role: token_content(config.get(f"{role}_token")) for role in ROLES}
    # A run of release 0.1 has only its scope, which does not tell `format="text"` from no format.
    reading = config.get("mintok", {}).get("reading") or scope.get("reading")
    if reading:
        format = None if reading.get("format") == "extension" else reading.get("format")
        reading = Reading.choose(reading["encoding"], reading["raw"], reading["counts"], reading.get("field"), format)
    return {
        "vocabulary": map(bytes.fromhex, record["vocabulary_hex"]),
        "pretokenizer": split,
        "special_tokens": scope["special_tokens"],
        "encoder": scope.get("encoder", FEWEST),
        "unmerged": map(bytes.fromhex, record.get("unmerged_hex", ())),
        **{role: token for role, token in roles.items() if token in scope["special_tokens"]},
        "chat_template": templates_of(config).get("default"),
        "unicode": scope.get("unicode"),
        "lineage": lineage,
        "reading": reading or None,
    }


def find_record(path: Path) -> tuple[Path, dict[str, Any] | None]:
    """The file and the record that describe a mintok tokenizer at `path`, a folder or one of a run's files."""
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file or folder")
    folder = path.parent if path.name in (RESULT, EXPORT, CONFIG) else path
    if os.path.isfile(result := folder / RESULT):
        return result, read_json_object(result)
    if os.path.isfile(config := folder / CONFIG):
        record = read_json_object(config).get("mintok")
        return config, record if isinstance(record, dict) else None
    return path, None


def _split_digest(exported: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(exported["pre_tokenizer"], sort_keys=True).encode()).hexdigest()


def _first_change(tokenizer: Tokenizer, folder: Path, config: dict[str, Any]) -> str | None:
    """What would make `transformers` give other ids than `tokenizer`."""
    lineage = tokenizer.lineage
    if os.path.isfile(folder / EXPORT):
        exported = read_json_object(folder / EXPORT)
        try:
            if change := _change_in(exported, tokenizer, config.get("mintok", {})):
                return f"{EXPORT} {change}"
        except (KeyError, TypeError, AttributeError):
            return f"{EXPORT} is no longer in the form that mintok writes"
    return setting_that_changes_ids(config, tokenizer.special_tokens, lineage.config if lineage else {})


def _change_in(exported: dict[str, Any], tokenizer: Tokenizer, record: dict[str, Any]) -> str | None:
    layout = tokenizer.lineage.layout if tokenizer.lineage else {}
    if "model" in layout:
        is_same = record.get("merges_sha256") in (None, merges_digest(exported))
        return departure(exported, layout, tokenizer) or (None if is_same else "has other merges")
    if "post_processor" in layout:  # the base added tokens to a text too
        exported = exported | {"post_processor": None}
    is_same = record.get("split_sha256") in (None, _split_digest(exported))
    return first_difference(exported, tokenizer) or (None if is_same else "has another pattern")
