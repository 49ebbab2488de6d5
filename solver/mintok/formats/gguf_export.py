"""A GGUF file of the vocabulary alone, for llama.cpp. What llama.cpp does is as in its src/llama-vocab.cpp.

The file holds neither the pattern nor whether a whole pretoken is looked up, but a name that stands for both.
"""

import logging
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import gguf
import tokenizers

from mintok.files import trying_to
from mintok.formats.byte_pattern import NotExportable
from mintok.formats.export import require_distinct_special_tokens
from mintok.formats.roles import ROLES
from mintok.formats.saved import EXPORT, Tokenizer
from mintok.formats.tiktoken_export import merging_encoder, only_by_look_up, refusing
from mintok.text.alphabet import spell
from mintok.text.pretokenizer import PRESETS
from mintok.tokenizer.encoders import PlainBpe

# The package would print its doubts about a post-processor, which `_roles` settles.
logging.getLogger("gguf").addHandler(logging.NullHandler())

_LLAMA3 = PRESETS["llama3"] or ""
# For each pattern, its names by whether they look up. gpt-4o is missing, since it only comes near to o200k: it
# knows the case of ASCII letters alone, and in some releases it ends a word at a mark.
_NAMES = {
    _LLAMA3: {True: "llama-bpe", False: "dbrx"},
    _LLAMA3.replace(r"\p{N}{1,3}", r"\p{N}"): {False: "qwen2"},
    PRESETS["gpt2"]: {False: "gpt-2"},
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": {False: "gpt-2"},
    r"\p{N}|'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s": {False: "smollm"},
}
# llama.cpp takes some dozens of such spellings for special tokens, whatever the file says.
_CONTROL_LOOKING = re.compile(
    rb"<\|\w+\|>|</s>|<eos>|<(fim|end_of|repo)[\w-]+>|_?<(EOT|PRE|SUF|MID|PAD|REPO)>|\[(EOT|EOS|PAD)\]"
)
_ADVICE = (
    'A run with `pretokenizer="llama3"` and `encoder="bpe"` or plain-bpe suits it, or with `pretokenizer="gpt2"` and '
    '`encoder="plain-bpe"`. tokenizer.json, which is the default export, needs neither'
)


def gguf_file(tokenizer: Tokenizer) -> tuple[bytes, str]:
    """The content, and llama.cpp's name for the pattern."""
    with (
        refusing("llama.cpp", _ADVICE),
        trying_to("write a temporary file"),
        tempfile.TemporaryDirectory() as scratch,
    ):
        encoder = merging_encoder(tokenizer)
        name = _name(tokenizer, encoder)
        _require_same_special_tokens(tokenizer)
        # llama.cpp wants an architecture that it knows, though the vocabulary does not depend on it.
        writer = gguf.GGUFWriter(path := Path(scratch, "vocabulary.gguf"), "llama")
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(name)
        entries = {number: (spell(token), gguf.TokenType.NORMAL) for token, number in tokenizer.ordinary_ids.items()}
        for token, number in tokenizer.special_ids.items():
            is_plain = token in tokenizer.plain_tokens
            entries[number] = token, gguf.TokenType.USER_DEFINED if is_plain else gguf.TokenType.CONTROL
        spellings, types = zip(*(entries[number] for number in range(len(entries))), strict=True)
        writer.add_token_list(spellings)
        writer.add_token_types(types)
        # Both the package and llama.cpp need a merge. No spelling has a character of this one.
        writer.add_token_merges([f"{spell(left)} {spell(right)}" for left, right in encoder.merges] or ["▁ ▁"])
        _roles(tokenizer, Path(scratch, "tokenizer")).add_to_gguf(writer, quiet=True)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes(), name


def _name(tokenizer: Tokenizer, encoder: PlainBpe) -> str:
    split = tokenizer.pretokenizer
    if split.pattern not in _NAMES:
        raise NotExportable(f"it has no name under which it splits all text as the {split.name} pattern does")
    names = _NAMES[split.pattern]
    if not (words := only_by_look_up(encoder, split)):
        return next(iter(names.values()))
    if encoder.looks_up not in names:
        raise NotExportable(f"under the {split.name} pattern it only merges, and no merge makes {words[0]!r}")
    return names[encoder.looks_up]


def _require_same_special_tokens(tokenizer: Tokenizer) -> None:
    """llama.cpp cuts out the longest special token wherever it stands, then the next. mintok takes the leftmost."""
    require_distinct_special_tokens(tokenizer)
    if token := next(filter(_CONTROL_LOOKING.fullmatch, tokenizer.vocabulary), None):
        raise NotExportable(f"it may take the ordinary token {token.decode()!r} for a special one")
    beginning_with = defaultdict(list)
    for special in tokenizer.special_tokens:
        if "\0" in special:
            raise NotExportable(f"it ends the special token {special!r} at the NUL")
        for cut in range(1, len(special)):
            beginning_with[special[:cut]].append(special)
    for first in tokenizer.special_tokens:
        for cut in range(1, len(first)):
            for second in beginning_with.get(first[cut:], ()):
                text = first[:cut] + second
                if len(second.encode()) >= len(first.encode()) and not text.startswith(second):
                    raise NotExportable(f"of the special tokens in {text!r}, it may take {second!r} and not {first!r}")


def _roles(tokenizer: Tokenizer, folder: Path) -> gguf.SpecialVocab:
    """The roles and the chat templates, read as llama.cpp's converter reads them, and what is added to a text."""
    tokenizer.save(folder)
    found = gguf.SpecialVocab(folder)
    roles = {role: getattr(tokenizer, role) for role in ROLES}
    ids = found.special_token_ids
    ids |= {role: tokenizer.special_ids[token] for role, token in roles.items() if token is not None}
    # The post-processor decides, as in transformers. Under llama-bpe, BOS is added unless the file says no.
    library = tokenizers.Tokenizer.from_file(str(folder / EXPORT))
    library.no_padding()
    written = library.encode("a")
    place = written.sequence_ids.index(0)
    for role, added in (("bos", written.ids[:place]), ("eos", written.ids[place + 1 :])):
        if added not in ([], [ids.get(role)]):
            raise NotExportable(f"it can add only BOS and EOS to a text, and the base adds the ids {added}")
        found.add_special_token[role] = bool(added)
    return found
