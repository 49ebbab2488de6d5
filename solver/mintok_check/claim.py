"""Checking a certificate's claim."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mintok_check import budget as costs
from mintok_check.bound import Pricing
from mintok_check.budget import Budget
from mintok_check.constraints import Constraints, byte_strings
from mintok_check.cuts import Cuts
from mintok_check.fields import field, integer, known_keys, listed, require
from mintok_check.objective import Objective
from mintok_check.reading import Reader
from mintok_check.rules import Rules
from mintok_check.scope import read_scope
from mintok_check.segmentation import fewest_tokens
from mintok_check.substrings import Substrings
from mintok_check.tree import Tree
from mintok_check.words import Words, read_words

CERTIFICATE_NAME = "certificate.json.gz"

_CLAIM = ("format_version", "vocab_size", "tokens", "lower_bound", "scope", "special_count", "vocabulary_hex")
CLAIM_KEYS = {1: _CLAIM, 2: (*_CLAIM, "dominance"), 3: (*_CLAIM, "dominance")}  # by version
TABLE_KEYS = ("words", "colours")


class Verdict(NamedTuple):
    """What the checker derived. Both counts include the special tokens."""

    tokens: int
    lower_bound: int
    vocab_size: int
    scope: dict[str, Any]


class Proved(NamedTuple):
    """An accepted claim, with what else the certificate holds that a run's other files repeat."""

    verdict: Verdict
    version: int
    words: Words
    special_count: int
    special_share: int  # what the special tokens add to `verdict.tokens`
    vocabulary: list[bytes]
    taken_as_given: list[str] | None  # the inputs that were not recounted; None if no text was given
    sources: list[dict[str, int]]  # the figures of each, if they were counted apart


def version_of(certificate: Any) -> int:
    version = integer(field(certificate, "format_version"), "the format version")
    require(version in CLAIM_KEYS, f"unknown format version {version}: this checker reads 1 to 3")
    return version


def streamed(reader: Reader) -> dict[str, Any]:
    """The certificate. Where its cuts and then its tree come last, they are iterators that read on in the file."""
    certificate: dict[str, Any] = {}
    keys = reader.keys()

    def tree() -> Iterator[Any]:
        for key in keys:
            require(key == "tree", f"the certificate has the unknown field {key!a:.60}")
            yield from reader.elements("the tree")

    for key in keys:
        head = {*CLAIM_KEYS[version_of(certificate)], *TABLE_KEYS} if "format_version" in certificate else None
        if key == "cuts" and set(certificate) == head:
            return certificate | {"cuts": reader.elements("the cuts"), "tree": tree()}
        certificate[key] = reader.value()
    return certificate


def check(certificate: Any, text: Sequence[str], budget: Budget) -> Proved:
    """With `text`, the word counts are rebuilt from those inputs; without it they are taken as given."""
    version = version_of(certificate)
    known_keys(certificate, "the certificate", (*CLAIM_KEYS[version], *TABLE_KEYS, "cuts", "tree"))
    scope = read_scope(field(certificate, "scope"))
    dominance = field(certificate, "dominance") if version > 1 else []
    require(dominance in ([], ["one-word"]), "the dominance rules are not ones that this checker knows")
    specials = integer(field(certificate, "special_count"), "the count of special tokens")
    require(scope["special_tokens"] or not specials, f"it counts {specials:,} special tokens, and has none")
    vocab_size = integer(field(certificate, "vocab_size"), "the vocabulary size")
    tokens = integer(field(certificate, "tokens"), "the token count")
    claimed_bound = integer(field(certificate, "lower_bound"), "the lower bound")
    slots = vocab_size - 256 - len(scope["special_tokens"])
    vocabulary = byte_strings(field(certificate, "vocabulary_hex"), "vocabulary_hex", budget)
    require(len(vocabulary) <= slots, f"the vocabulary has {len(vocabulary)} learned tokens, and room for {slots}")
    require(len(set(vocabulary)) == len(vocabulary), "the vocabulary has a token twice")
    constraints = Constraints(scope, budget)
    require(constraints.required.issubset(vocabulary), "the vocabulary lacks a required token")

    word_list = read_words(field(certificate, "words"), version, budget)
    words = Words(word_list, constraints.longest_token, scope["min_count"])
    budget.hold(len(words.text) * costs.MEMORY_FOR_POSITION, "its words")
    objective = Objective(words, scope, specials, budget)
    taken_as_given = None
    if text:
        from mintok_check.text import check_text

        taken_as_given = check_text(text, scope, word_list.as_dict(), specials, version, list(word_list.by_source()))

    colours = byte_strings(field(certificate, "colours"), "colours", budget)
    substrings = Substrings(words, constraints, colours, vocabulary, one_word_rule=bool(dominance))
    name_of = substrings.name_of
    cuts = Cuts(_elements(certificate, "cuts"), Rules(words, colours, budget), name_of, budget)
    pricing = Pricing(substrings, objective, cuts, slots, budget)
    tree = Tree(pricing, [name_of[colour] for colour in colours], list(name_of), tokens)

    bound = tree.lower_bound(_elements(certificate, "tree"))

    pricing.reach(words.total_bytes * words.longest)  # If there was no proof, the names have yet to be found.
    require(substrings.in_scope[substrings.is_token[:-1]].all(), "the vocabulary has a token that is out of scope")
    word_tokens = fewest_tokens(substrings, budget)
    derived = objective.value(word_tokens)
    require(tokens == derived, f"the vocabulary gives {derived:,} tokens, not the {tokens:,} claimed")
    require(substrings.is_candidate[list(tree.ever_fixed)].all(), "a fixed colour is no candidate")
    require(
        claimed_bound == bound, f"the multipliers prove a lower bound of {bound:,}, not the {claimed_bound:,} claimed"
    )
    verdict, sources = Verdict(tokens, bound, vocab_size, scope), objective.source_figures(word_tokens)
    return Proved(
        verdict, version, words, specials, objective.special_share(word_tokens), vocabulary, taken_as_given, sources
    )


def _elements(certificate: Any, key: str) -> Iterable[Any]:
    member = field(certificate, key)
    return member if isinstance(member, Iterator) else listed(member, f"the {key}")
