"""What a certificate claims, and the two halves of its proof: its vocabulary's count, and a bound on all others."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mintok_check.errors import require
from mintok_check.fields import byte_strings, field, integer, known_keys, listed
from mintok_check.integers import Array
from mintok_check.limits import watched
from mintok_check.proof.bound import Pricing
from mintok_check.proof.cuts import Cuts
from mintok_check.proof.merge_bound import bound_on_lists
from mintok_check.proof.merging import merged_tokens
from mintok_check.proof.objective import Objective
from mintok_check.proof.rules import Rules
from mintok_check.proof.scope import Scope
from mintok_check.proof.segmentation import fewest_tokens
from mintok_check.proof.substrings import Substrings
from mintok_check.proof.tree import Tree
from mintok_check.proof.words import Words, read_words

_CLAIM = ("format_version", "vocab_size", "tokens", "lower_bound", "scope", "special_count", "vocabulary_hex")
CLAIM_KEYS = {
    1: _CLAIM,
    2: (*_CLAIM, "dominance"),
    3: (*_CLAIM, "dominance"),
    4: (*_CLAIM, "dominance", "unmerged_hex"),
}
TABLE_KEYS = ("words", "colours")
MERGES = "merges"  # the one member that may be absent


class Verdict(NamedTuple):
    """What the checker derived. Both counts include the special tokens."""

    tokens: int
    lower_bound: int
    vocab_size: int
    scope: dict[str, Any]


class Claim:
    """`vocabulary` is in scope and gives `tokens` under its encoder, and none gives fewer than `lower_bound`."""

    def __init__(self, certificate: Any) -> None:
        self.version = version_of(certificate)
        proofs = ("cuts", "tree", *[MERGES] * (self.version > 3))
        known_keys(certificate, "the certificate", (*CLAIM_KEYS[self.version], *TABLE_KEYS, *proofs))
        self.scope = scope = Scope(field(certificate, "scope"))
        self.tokens = integer(field(certificate, "tokens"), "the token count")
        self.lower_bound = integer(field(certificate, "lower_bound"), "the lower bound")
        vocab_size = integer(field(certificate, "vocab_size"), "the vocabulary size")
        self.verdict = Verdict(self.tokens, self.lower_bound, vocab_size, scope.stated)  # once it is proved

        self.slots = slots = vocab_size - 256 - len(scope.special_tokens)
        self.vocabulary = vocabulary = byte_strings(field(certificate, "vocabulary_hex"), "vocabulary_hex")
        require(len(vocabulary) <= slots, f"the vocabulary has {len(vocabulary)} learned tokens, and room for {slots}")
        require(len(set(vocabulary)) == len(vocabulary), "the vocabulary has a token twice")
        require(scope.required.issubset(vocabulary), "the vocabulary lacks a required token")
        require(self.version > 3 or scope.encoder == "fewest", "an encoder that merges needs format version 4")
        unmerged = field(certificate, "unmerged_hex") if self.version > 3 else []
        self.unmerged = frozenset(byte_strings(unmerged, "unmerged_hex"))
        require(self.unmerged.issubset(vocabulary * (scope.encoder != "fewest")), "an unmerged token is in no list")

        specials = integer(field(certificate, "special_count"), "the count of special tokens")
        require(scope.special_tokens or not specials, f"it counts {specials:,} special tokens, and has none")
        self.words = Words(read_words(field(certificate, "words"), self.version), scope.longest_token)
        self.objective = Objective(self.words, scope.stated, specials)


class Findings(NamedTuple):
    """What a proof shows beyond its claim."""

    word_tokens: Array  # under the claim's vocabulary
    fewest_bound: int  # it holds under any encoder
    bound_kind: str  # of the claim's bound


def version_of(certificate: Any) -> int:
    version = integer(field(certificate, "format_version"), "the format version")
    require(version in CLAIM_KEYS, f"unknown format version {version}: this checker reads 1 to 4")
    return version


def prove(claim: Claim, certificate: dict[str, Any]) -> Findings:
    """Derive both figures, and require that they are the claim's."""
    dominance = field(certificate, "dominance") if claim.version > 1 else []
    require(dominance in ([], ["one-word"]), "the dominance rules are not ones that this checker knows")
    colours = byte_strings(field(certificate, "colours"), "colours")
    substrings = Substrings(claim.words, claim.scope, colours, claim.vocabulary, one_word_rule=bool(dominance))

    bound = fewest_bound = _bound_of_tree(claim, certificate, substrings, colours)
    if MERGES in certificate:
        bound = max(bound, bound_on_lists(certificate[MERGES], claim.words, claim.scope, claim.objective, claim.slots))

    require(substrings.in_scope[substrings.is_token[:-1]].all(), "the vocabulary has a token that is out of scope")
    if claim.scope.encoder == "fewest":
        word_tokens = fewest_tokens(substrings)
    else:
        word_tokens = merged_tokens(claim.words, claim.vocabulary, claim.unmerged, claim.scope.encoder == "bpe")
    tokens, stated = claim.objective.value(word_tokens), claim.lower_bound
    require(tokens == claim.tokens, f"the vocabulary gives {tokens:,} tokens, not the {claim.tokens:,} claimed")
    require(bound == stated, f"the multipliers prove a lower bound of {bound:,}, not the {stated:,} claimed")
    return Findings(word_tokens, fewest_bound, "merge-lists" if bound > fewest_bound else "fewest-tokens")


def _bound_of_tree(claim: Claim, certificate: dict[str, Any], substrings: Substrings, colours: list[bytes]) -> int:
    """The bound of the fewest-tokens LP, with cuts and branches. It holds under any encoder."""
    words, name_of = claim.words, substrings.name_of
    cuts = Cuts(_elements(certificate, "cuts"), Rules(words, colours), name_of)
    pricing = Pricing(substrings, claim.objective, cuts, claim.slots)
    tree = Tree(pricing, [name_of[colour] for colour in colours], list(name_of), claim.tokens)
    bound = tree.lower_bound(_elements(certificate, "tree"))
    pricing.reach(words.total_bytes * words.longest)  # If there was no proof, the names have yet to be found.
    require(substrings.is_candidate[list(tree.ever_fixed)].all(), "a fixed colour is no candidate")
    return bound


def _elements(certificate: Any, key: str) -> Iterable[Any]:
    """Of a list, or of an iterator that reads on in the file."""
    member = field(certificate, key)
    return watched(member if isinstance(member, Iterator) else listed(member, f"the {key}"))
