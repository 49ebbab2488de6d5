"""Tiny seeded texts, and the plainest possible answers for them."""

import itertools
import random
import re
from collections import Counter

import numpy as np

import mintok
from mintok.lp.model import Problem
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.scope import Scope
from mintok.problem.task import Task


def tiny_corpus(seed, words=(3, 7), lengths=(2, 6)):
    """A few words over two or three letters, where runs and fractional LPs are common."""
    rng = random.Random(seed)
    letters = rng.choice(["ab", "abc"])
    spelled = ["".join(rng.choices(letters, k=rng.randint(*lengths))) for _ in range(rng.randint(*words))]
    return mintok.Corpus.from_counts({word: rng.randint(1, 9) for word in spelled})


def tiny_case(seed):
    """A corpus and a vocabulary size."""
    return tiny_corpus(seed), 256 + random.Random(-seed).randint(1, 3)


KINDS = ("require", "forbid", "forbid_pattern", "whole_characters", "extend", "prune", "max_token_length", "min_count")
PATTERNS = ("aa", "^a", "b$", r"(.)\1", "^.{3}$", "[^ab]", r"\Ba\B", "^(?!.*b)", "\udcc3", "é.")


def constrained_case(seed, kinds=None):
    """A corpus with partial characters, a vocabulary size, and arguments of `Scope.of` that do not contradict."""
    rng = random.Random(seed)
    letters = rng.choice([[b"a", b"b"], [b"a", b"b", b"c"], [b"a", "é".encode()], [b"a", b"b", b"\xc3", b"\xa9"]])
    spelled = [b"".join(rng.choices(letters, k=rng.randint(2, 5))) for _ in range(rng.randint(3, 7))]
    corpus = mintok.Corpus.from_counts({word: rng.randint(1, 9) for word in spelled})
    scope = random_scope(rng, corpus, kinds)
    return corpus, 256 + len(required_by(scope)) + rng.choice([0, 1, 2, 2, 3]), scope


def random_scope(rng, corpus, kinds=None):
    kinds = kinds or rng.sample(sorted(set(KINDS) - {rng.choice(["extend", "prune"])}), rng.randint(2, 5))
    pool = [*sorted(substrings(corpus)), *corpus.words, b"zz", b"absent" * 3]

    def some(most):
        return set(rng.sample(pool, rng.randint(1, min(most, len(pool)))))

    choices = {
        "forbid": some(8),
        "forbid_pattern": rng.sample(PATTERNS, rng.randint(1, 2)),
        "whole_characters": True,
        "extend": some(3),
        "prune": some(30),
        "max_token_length": rng.randint(1, 4),
        "min_count": rng.choice([4, 9, 15]),
    }
    scope = {kind: choices[kind] for kind in kinds if kind in choices}
    if "forbid" in scope:
        scope["forbid"] -= scope.get("extend", set())
    if "require" in kinds:
        filters = {key: value for key, value in scope.items() if key not in ("extend", "max_token_length", "min_count")}
        scope["require"] = {token for token in some(4) if passes(token, **filters)}
    return scope


def as_arguments(scope):
    """For `mintok.solve`, which takes tokenizers to extend or prune."""
    return scope | {key: mintok.Tokenizer(sorted(scope[key])) for key in ("extend", "prune") if key in scope}


def required_by(scope):
    return {*scope.get("require", ()), *scope.get("extend", ())}


def passes(token, forbid=(), forbid_pattern=(), whole_characters=False, prune=None):
    text = token.decode("utf-8", "surrogateescape")
    if whole_characters and re.search("[\udc80-\udcff]", text):
        return False
    is_matched = any(re.search(pattern, text) for pattern in forbid_pattern)
    return not is_matched and token not in forbid and (prune is None or token in prune)


def problem_of(corpus, vocab_size, dominance=False, **scope):
    task = Task(corpus, vocab_size, Scope.of(**scope))
    return Problem(task.build_index(dominance), task.budget)


def substrings(corpus, max_token_length=None, min_count=1, require=(), extend=(), **filters):
    """Each candidate and each required token of the text, with its number of occurrences."""
    found = Counter()
    for word, count in zip(corpus.words, corpus.counts, strict=True):
        for start, end in itertools.combinations(range(len(word) + 1), 2):
            if end - start >= 2:
                found[word[start:end]] += count

    def is_candidate(token):
        return len(token) <= (max_token_length or len(token)) and found[token] >= min_count and passes(token, **filters)

    return {token: count for token, count in found.items() if token in (*require, *extend) or is_candidate(token)}


def fewest(word, vocabulary):
    best = [0]
    for end in range(1, len(word) + 1):
        best.append(1 + min(best[start] for start in range(end) if end - start == 1 or word[start:end] in vocabulary))
    return best[-1]


def count(corpus, vocabulary):
    pairs = zip(corpus.words, corpus.counts, strict=True)
    return corpus.special_count + sum(n * fewest(word, vocabulary) for word, n in pairs)


def optimum(corpus, vocab_size, chosen=(), banned=(), **scope):
    """The least count over every vocabulary in scope that holds `chosen` and none of `banned`."""
    chosen = {*chosen, *required_by(scope)}
    free = sorted(set(substrings(corpus, **scope)) - set(chosen) - set(banned))
    slots = min(vocab_size - 256 - len(corpus.special_tokens) - len(chosen), len(free))
    inside = [{token for token in free if token in word} for word in corpus.words]
    known = [{} for _ in corpus.words]

    def total(vocabulary):
        tokens = corpus.special_count
        for word, n, present, memo in zip(corpus.words, corpus.counts, inside, known, strict=True):
            part = tuple(token for token in vocabulary if token in present)
            if part not in memo:
                memo[part] = fewest(word, {*part, *chosen})
            tokens += n * memo[part]
        return tokens

    return min(map(total, itertools.combinations(free, slots)))


def _most(edges):
    """The largest sum over disjoint (start, end, value), by trying each edge in and out."""
    if not edges:
        return 0
    (_, end, value), *rest = edges
    return max(_most(rest), value + _most([edge for edge in rest if edge[0] >= end]))


def assert_valid(problem, cuts):
    """No row removes any integer solution: any choice of its colours, with any disjoint edges of chosen colours."""
    index = problem.index
    for row in range(cuts.size):
        terms = Counter()
        for entry in range(cuts.start[row], cuts.start[row + 1]):
            terms[int(cuts.variable[entry])] += int(cuts.coefficient[entry])
        parities = {problem.pairs.colours_in(v): value for v, value in terms.items() if v >= FIRST_COLOUR}
        words = {}
        for edge, value in terms.items():
            if edge < FIRST_COLOUR:
                word, start, length = index.place(edge)
                words.setdefault(word, []).append(
                    (start, start + length, value, index.colours_at(np.array([edge])).item())
                )
        named = sorted({colour for colours in parities for colour in colours})
        for choice in itertools.product([0, 1], repeat=len(named)):
            t = dict(zip(named, choice, strict=True))
            left = sum(value * (sum(t[c] for c in colours) % 2) for colours, value in parities.items())
            # A colour that no parity term names is best chosen, since its edges may still go unused.
            left += sum(_most(sorted(edge[:3] for edge in edges if t.get(edge[3], 1))) for edges in words.values())
            assert left <= cuts.rhs[row], f"row {row} removes a solution with the choice {t}"
