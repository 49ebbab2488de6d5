"""What a tokenizer that extends or prunes a base has from it: its ids, its files, and its way of breaking ties."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mintok.errors import InputError

EXTEND, PRUNE = "extend", "prune"
MAP_NAMES = {EXTEND: "new_tokens.json", PRUNE: "id_map.json"}
_COPIED = re.compile(r"chat_template\.jinja|normalizer\.json|additional_chat_templates/[^/\0]+\.jinja")

# A token scores its bonus less TOKEN_COST, and the split with the highest score wins. A bonus is at most BONUS_PER_BYTE
# a byte either way, so in a pretoken of under 2**19 bytes no bonuses pay for one more token. Scores are whole numbers,
# which every JSON parser reads exactly.
TOKEN_COST = 2**42
BONUS_PER_BYTE = 2**22


@dataclass(frozen=True)
class Lineage:
    """Tokens are listed in mintok's own order: the 256 bytes, `vocabulary`, then the special tokens.

    The fields are the keys of its JSON.

    Attributes:
        mode: "extend" or "prune".
        ids: The id of each token.
        bonuses: For each learned token, what it earns among equally short splits. Empty under an encoder that merges.
        old_ids: For each of the last ids, the base's ids for the same bytes. The ids before those are the base's own.
        plain_tokens: The special tokens that the base adds as ordinary text, such as runs of spaces.
        config: The base's tokenizer_config.json.
        layout: What is kept of the base's tokenizer.json. formats/layout.py explains it.
        pattern: mintok's pattern for the layout's splitting steps, if it has one.
        files: The text of the base's files that are only copied, such as its templates, by name.
    """

    mode: str
    ids: list[int]
    bonuses: list[int]
    old_ids: list[list[int]]
    plain_tokens: list[str]
    config: dict[str, Any]
    layout: dict[str, Any] = field(default_factory=dict)
    pattern: str | None = None
    files: dict[str, str] = field(default_factory=dict)

    @property
    def keeps_model(self) -> bool:
        """Whether the new tokenizer.json is the base's own, and not one of mintok's."""
        return "model" in self.layout

    def as_json(self) -> dict[str, Any]:
        optional = ("layout", "pattern", "files")
        return {key: copy.copy(value) for key, value in vars(self).items() if value or key not in optional}

    def check(self, learned: Sequence[bytes], special_tokens: Sequence[str], merges: bool) -> None:
        size = 256 + len(learned) + len(special_tokens)
        fits = (
            self.mode in MAP_NAMES
            and sorted(self.ids) == list(range(size))
            and len(self.old_ids) <= size
            and len(self.bonuses) == (0 if merges else len(learned))
            and all(abs(b) <= BONUS_PER_BYTE * len(token) for b, token in zip(self.bonuses, learned, strict=False))
            and all(isinstance(row, list) for row in self.old_ids)
            and isinstance(self.config, dict)
            and (merges or not self.keeps_model)
            and all(_COPIED.fullmatch(name) and isinstance(text, str) for name, text in self.files.items())
            and set(self.plain_tokens) <= set(special_tokens)
        )
        if not fits:
            raise InputError("the `lineage` does not fit the vocabulary and the special tokens")

    @property
    def scores(self) -> list[float]:
        """For the bytes and the learned tokens."""
        return [float(bonus - TOKEN_COST) for bonus in (*[0] * 256, *self.bonuses)]

    def map_json(self, tokens: Mapping[int, bytes]) -> list[Any]:
        """The content of id_map.json or new_tokens.json. `tokens` are by id."""
        if self.mode == PRUNE:
            return [old[0] if old else None for old in self.old_ids]
        return [
            {"id": new, "text": tokens[new].decode("utf-8", "replace"), "hex": tokens[new].hex(), "old_ids": old}
            for new, old in enumerate(self.old_ids, len(self.ids) - len(self.old_ids))
        ]
