"""Tying the ids of a run that extends or prunes a base to its certificate.

The base is not at hand, so which id a token had there is taken as given. The files must agree on it.
"""

from pathlib import Path
from typing import Any, NamedTuple

from mintok_check.errors import require
from mintok_check.fields import field, integer, listed
from mintok_check.proof.claim import Claim
from mintok_check.reading import Reader

MAP_NAMES = {"extend": "new_tokens.json", "prune": "id_map.json"}
# A token scores its bonus less TOKEN_COST. Bonuses this small only break ties, in a word of under 2**19 bytes.
TOKEN_COST, BONUS_PER_BYTE = 2**42, 2**22


class Lineage(NamedTuple):
    """Tokens are listed as the bytes, `learned_tokens`, and the special tokens."""

    mode: str
    tokens: list[bytes]
    ids: list[int]
    bonuses: list[int]  # of the learned tokens
    old_ids: list[list[int]]  # of the last ids
    layout: dict[str, Any]  # what is kept of the base's tokenizer.json
    pattern: Any  # mintok's own, for the layout's splitting steps


def learned_tokens(claim: Claim) -> list[bytes]:
    """In the order that a run's files list them in: by rank if they merge."""
    return sorted(claim.vocabulary) if claim.scope.encoder == "fewest" else claim.vocabulary


def read_lineage(records: list[dict[str, Any]], claim: Claim) -> Lineage | None:
    """`records` are result.json and the tokenizer's record, as far as they exist."""
    for record in records:
        require("lineage" not in record or record["format_version"] > 1, "a record of version 1 has no lineage")
        require(record.get("lineage") == records[0].get("lineage"), "the run's two records disagree on the lineage")
    if not records or "lineage" not in records[0]:
        return None
    stated, scope, learned = records[0]["lineage"], claim.scope.stated, learned_tokens(claim)
    specials = [token.encode("utf-8", "surrogatepass") for token in scope["special_tokens"]]
    tokens = [*(bytes([byte]) for byte in range(256)), *learned, *specials]
    mode = field(stated, "mode")
    require(mode == ("prune" if "allowed_hex" in scope else "extend"), "the lineage's mode is not the certificate's")
    ids = [integer(entry, "an id") for entry in listed(field(stated, "ids"), "the ids")]
    require(sorted(ids) == list(range(len(tokens))), "the lineage does not give each token an id of its own")
    bonuses = listed(field(stated, "bonuses"), "the bonuses", len(learned) * (claim.scope.encoder == "fewest"))
    for bonus, token in zip(bonuses, learned, strict=False):
        integer(bonus, "a bonus", -BONUS_PER_BYTE * len(token), BONUS_PER_BYTE * len(token))
    rows = listed(field(stated, "old_ids"), "the old ids")
    old_ids = [[integer(entry, "an old id") for entry in listed(row, "the old ids")] for row in rows]
    lineage = Lineage(mode, tokens, ids, bonuses, old_ids, stated.get("layout", {}), stated.get("pattern"))
    require(type(lineage.layout) is dict, "the lineage's layout is no object")
    if "model" in lineage.layout and "split_by" not in scope:
        require(lineage.pattern == scope.get("pattern"), "the lineage and the certificate disagree on the pattern")
    if mode == "extend":
        _require_extension(lineage, learned, set(scope.get("required_hex", ())))
    else:
        kept = [old for row in old_ids for old in row]
        is_map = len(old_ids) == len(ids) and max(map(len, old_ids)) <= 1 and kept == sorted(set(kept))
        require(is_map, "the old ids of a pruned tokenizer must rise with the new ones")
    return lineage


def _require_extension(lineage: Lineage, learned: list[bytes], required_hex: set[str]) -> None:
    """The claim holds the base's tokens fixed, and old ids spell each new token but for the bytes that are new too."""
    first_new, by_id = len(lineage.ids) - len(lineage.old_ids), dict(zip(lineage.ids, lineage.tokens, strict=True))
    require(first_new >= 0, "the lineage has old ids for more tokens than there are")
    for token, token_id in zip(learned, lineage.ids[256:], strict=False):
        require(token_id >= first_new or token.hex() in required_hex, "a token of the base is not a required one")
    new_bytes = bytes(byte for byte in range(256) if lineage.ids[byte] >= first_new)
    for token_id, row in enumerate(lineage.old_ids, first_new):
        spelt = b"".join(by_id[old] for old in row) if all(old < first_new for old in row) else None
        is_right = spelt is not None and spelt.translate(None, new_bytes) == by_id[token_id].translate(None, new_bytes)
        require(is_right, f"the old ids of the new token {token_id} do not spell it")


def tie_map(folder: Path, lineage: Lineage | None) -> dict[str, tuple[list[str], list[str]]]:
    """For id_map.json or new_tokens.json, if it is there: what agrees, and what cannot be checked."""
    if lineage is None or not (path := folder / MAP_NAMES[lineage.mode]).exists():
        return {}
    with open(path, "rb") as file:
        entries = list(Reader(file, path.name).elements(path.name))
    if lineage.mode == "prune":
        agrees = entries == [row[0] if row else None for row in lineage.old_ids]
    else:
        by_id = dict(zip(lineage.ids, lineage.tokens, strict=True))
        new = enumerate(lineage.old_ids, len(by_id) - len(lineage.old_ids))
        stated = [[field(entry, key) for key in ("id", "hex", "old_ids")] for entry in entries]
        agrees = stated == [[token_id, by_id[token_id].hex(), row] for token_id, row in new]
    require(agrees, f"{path.name} and the tokenizer's record disagree on the old ids")
    return {path.name: (["ids"], ["that the base has these ids"])}
