"""Certificates for tiny texts, made without the solver: random cuts and trees, with the LP's best multipliers."""

import base64
import copy
import functools
import gzip
import itertools
import json
import math
import random
import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
from scipy.optimize import linprog

from brute_force import fewest, substrings
from mintok_check import Rejected, reference


def packed(numbers, at_once=5):
    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    if max(numbers, default=0) >= 2**63:
        return numbers
    parts = (b"".join(map(varint, numbers[at : at + at_once])) for at in range(0, len(numbers), at_once))
    return {"packed": [base64.b64encode(part).decode() for part in parts]}


def version_2(plain, dominance=()):
    """A certificate of version 1, whose words are in order, as version 2."""
    words = [bytes.fromhex(word) for word, _ in plain["words"]]
    tree = copy.deepcopy(plain["tree"])
    for node in tree:
        for key in ("cover", "cuts", "prices") if "proof" in node else ():
            node["proof"][key] = packed(node["proof"][key])
    claim = {key: plain[key] for key in ("vocab_size", "tokens", "lower_bound", "scope", "special_count")}
    return {
        "format_version": 2,
        **claim,
        "dominance": list(dominance),
        "vocabulary_hex": plain["vocabulary_hex"],
        "words": {
            "bytes": [base64.b64encode(b"".join(half)).decode() for half in (words[:2], words[2:])],
            "lengths": packed(list(map(len, words))),
            "counts": packed([count for _, count in plain["words"]]),
        },
        "colours": plain["colours"],
        "cuts": plain["cuts"],
        "tree": tree,
    }


def zipped(certificate):
    return gzip.compress(json.dumps(certificate).encode(), compresslevel=1)


def bare(words, slots=1, longest=None, min_count=1, **members):
    """A certificate of version 1 with no token and no proof, but for `members`."""
    return {
        "format_version": 1,
        "vocab_size": 256 + slots,
        "tokens": sum(len(word) * count for word, count in words),
        "lower_bound": 0,
        "scope": {"special_tokens": [], "max_token_length": longest, "min_count": min_count},
        "special_count": 0,
        "vocabulary_hex": [],
        "words": [[word.hex(), count] for word, count in words],
        "colours": [],
        "cuts": [],
        "tree": [{}],
    } | members


def parsed(certificate):
    return reference.read(certificate, reference.FORMATS[certificate["format_version"]])


def problem_of(certificate):
    return reference.Problem(parsed(certificate))


def reference_bound(certificate):
    """Whatever the certificate claims."""
    return reference.lower_bound(problem_of(certificate), parsed(certificate))


def derived_bound(check, certificate):
    """The bound that a checker accepts as the claim, or would accept. None if it finds another fault."""
    try:
        return check(zipped(certificate))[1]
    except (Rejected, reference.NotProved) as reason:
        derived = re.search(r"prove a lower bound of (\d[\d,]*)", str(reason))
        return derived and int(derived[1].replace(",", ""))


def optimum_of(certificate, most_vocabularies=math.inf):
    """By trying every vocabulary in scope, or None if they are too many. A checker only decodes the words."""
    problem, scope = problem_of(certificate), certificate["scope"]
    required, forbidden, allowed = (
        set(map(bytes.fromhex, scope.get(f"{kind}_hex", []))) for kind in ("required", "forbidden", "allowed")
    )
    filters = {"forbid": forbidden, "prune": allowed if "allowed_hex" in scope else None}
    filters |= {
        "forbid_pattern": scope.get("forbidden_patterns", ()),
        "whole_characters": scope.get("whole_characters"),
    }
    corpus = SimpleNamespace(words=problem.words, counts=problem.counts)
    free = sorted(set(substrings(corpus, scope["max_token_length"], scope["min_count"], **filters)) - required)
    slots = min(certificate["vocab_size"] - 256 - len(scope["special_tokens"]) - len(required), len(free))
    if math.comb(len(free), slots) > most_vocabularies:
        return None
    tokens = functools.cache(fewest)

    def cost(chosen):
        by_word = [
            tokens(word, tuple(token for token in (*chosen, *required) if token in word)) for word in corpus.words
        ]
        sources = zip(scope.get("weights", itertools.repeat(1)), problem.special_counts, problem.sources, strict=False)
        costs = [weight * (extra + sum(n * by_word[at] for at, n in each.items())) for weight, extra, each in sources]
        return max(costs) if "fair" in scope else sum(costs)

    return min(map(cost, itertools.combinations(free, slots)))


def random_constraints(rng, words):
    """Some keys of a scope. Its required tokens may fail the filters, which do not apply to them."""
    spans = [(word, *span) for word in words for span in itertools.combinations(range(len(word) + 1), 2)]
    pool = [*sorted({word[start:end].hex() for word, start, end in spans if end - start > 1}), "7a7a", "7a" * 9]
    required = rng.sample(pool, rng.randint(1, 2))
    choices = {
        "required_hex": required,
        "forbidden_hex": [token for token in pool if token not in required and rng.random() < 0.3],
        "forbidden_patterns": [rng.choice(["aa", "^a", "b$", "^...$", "[^ab]", "\udcc3"])],
        "whole_characters": True,
        "allowed_hex": [token for token in pool if rng.random() < 0.6],
    }
    return {key: choices[key] for key in rng.sample(list(choices), rng.randint(1, 3))}


def summed(terms):
    """A row's coefficient for each variable that has one."""
    total = Counter()
    for variable, coefficient in terms:
        total[variable] += coefficient
    return {variable: coefficient for variable, coefficient in total.items() if coefficient}


def places(value):
    """Every (container, key) below a JSON value."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutate(data, rng, parts):
    """Damage one value in one of these members."""
    part = rng.choice(parts)
    container, key = rng.choice([(data, part), *places(data.get(part))])
    old = container.get(key) if isinstance(container, dict) else container[key]
    if type(old) is int and rng.random() < 0.85:
        container[key] = rng.choice([old + 1, old - 1, 0, old * 2, old // 2, rng.randrange(8), old + 2**20, 2**63 - 1])
    elif isinstance(container, list) and rng.random() < 0.6:
        container[key : key + 1] = rng.choice([[], [old, copy.deepcopy(old)], [copy.deepcopy(rng.choice(container))]])
    else:
        odd = [None, -1, 10**30, 10**40, -(2**63), 0.5, True, "", "6161", "\ud800", [], {}, [[]], {"enumerate": True}]
        container[key] = rng.choice(odd)


class MadeUp:
    """`plain` is the certificate in plain lists, and `certificate` the one to check: in version 2 for odd seeds."""

    def __init__(self, seed, words=(2, 6), lengths=(1, 6), is_constrained=False):
        self.rng = rng = random.Random(seed)
        letters, unit = rng.choice([b"ab", b"ab", b"abc", b"\0\xff"]), rng.choice([1, 1, 1, 1, 2**40, 2**70])
        letters = rng.choice([letters, b"a\xc3\xa9"]) if is_constrained else letters
        spelled = {bytes(rng.choices(letters, k=rng.randint(*lengths))) for _ in range(rng.randint(*words))}
        counts = [(word, unit * rng.randint(1, 9)) for word in sorted(spelled | {letters[:1] * 3 + letters[1:2]})]
        limits = rng.randint(0, 2) or rng.randint(0, 2), rng.choice([None, None, 2, 3, 4]), rng.choice([1, 1, 5 * unit])
        constraints = random_constraints(rng, [word for word, _ in counts]) if is_constrained else {}
        limits = limits[0] + len(constraints.get("required_hex", ())), *limits[1:]
        self.dominance = ["one-word"] * (seed % 4 == 1)
        self.plain = bare(counts, *limits)
        self.plain["scope"] |= constraints
        self.problem = problem = problem_of(version_2(self.plain, self.dominance))
        self.unit, self.free = unit, sorted(problem.candidates - problem.required)
        self.all_edges = sorted(itertools.chain(*problem_of(bare(counts)).edges.values()))
        # Colours out of scope, dominated, absent from the words or listed twice are all allowed.
        self.colours = [*sorted(set(map(problem.spell, self.all_edges))), b"zz", letters[:1] * 2]
        makers = [self.same_colour, self.link, self.link, self.cycle, self.overlap_cycle, self.hull]
        self.cuts = [cut for _ in range(rng.choice([0, 3, 25])) if (cut := rng.choice(makers)())]
        self.rows = list(map(reference.Rules(problem, self.colours).rebuild, self.cuts))
        in_scope = [
            colour for colour in problem.edges if problem.is_in_scope(colour) and colour not in problem.required
        ]
        vocabulary = rng.sample(in_scope, min(len(in_scope), rng.randint(0, problem.slots - len(problem.required))))
        vocabulary += sorted(problem.required)
        self.tokens = sum(count * fewest(word, vocabulary) for word, count in counts)
        root = dict.fromkeys(problem.required, True)
        tree = [{"enumerate": True}] if rng.random() < 0.1 else list(self.nodes(root, depth=rng.choice([0, 0, 1, 3])))
        self.plain |= {
            "tokens": self.tokens,
            "vocabulary_hex": [token.hex() for token in vocabulary],
            "colours": [colour.hex() for colour in self.colours],
            "cuts": self.cuts,
            "tree": tree,
        }
        self.plain["lower_bound"] = reference.lower_bound(problem, parsed(self.plain))
        self.certificate = version_2(self.plain, self.dominance) if seed % 2 else self.plain

    def same_colour(self):
        word, offset, length = edge = self.rng.choice(self.all_edges)
        return ["same-colour", word, offset + self.rng.randrange(length), self.colours.index(self.problem.spell(edge))]

    def link(self):
        rng, word = self.rng, self.rng.choice(self.all_edges)[0]
        positions = rng.choices(range(len(self.problem.words[word])), k=rng.choice([1, 1, 2, 3, 5]))
        named = rng.choices([edge for edge in self.all_edges if edge[0] == word], k=rng.choice([0, 1, 2, 2, 2, 4]))
        return ["link", word, rng.choice([0, 2, 3, 16, 16, 2**80]), positions, [list(edge[1:]) for edge in named]]

    def cycle(self):
        stops = self.rng.sample(range(len(self.colours) - 1), 3)
        sets = [stops[:2], stops[1:], stops[::2]] if self.rng.random() < 0.5 else [stops[:1], stops[:2], stops[1:2]]
        return [
            "cycle",
            [list(arc) for arc in zip(sets, self.rng.sample([1, *[self.rng.randrange(2)] * 2], 3), strict=True)],
        ]

    def overlap_cycle(self):
        spell = self.problem.spell
        pairs = itertools.permutations(self.all_edges, 2)
        steps = [(a, b) for a, b in pairs if a[0] == b[0] and a[1] < b[1] + b[2] and b[1] < a[1] + a[2]]
        for _ in range(10):
            walk = [self.rng.choice(steps)]
            for _ in range(self.rng.choice([0, 2, 2])):
                walk.append(self.rng.choice([step for step in steps if spell(step[0]) == spell(walk[-1][1])]))
            if spell(walk[0][0]) == spell(walk[-1][1]):
                return ["overlap-cycle", [[a[0], list(a[1:]), list(b[1:])] for a, b in walk]]
        return None

    def hull(self):
        """With the least right-hand side that holds."""
        rng, spell, size = self.rng, self.problem.spell, self.rng.choice([1, 1, 1, 2**62])
        edges = {edge: size * rng.randint(0, 3) for edge in rng.sample(self.all_edges, 4)}
        named = sorted({spell(edge) for edge in list(edges)[:3]})
        parities = [(rng.sample(named, rng.randint(1, len(named))), size * rng.randint(-3, 1)) for _ in range(3)]
        named = sorted({colour for colours, _ in parities for colour in colours})

        def subsets(items):
            return itertools.chain.from_iterable(itertools.combinations(items, k) for k in range(len(items) + 1))

        rhs = max(
            sum(map(edges.get, used)) + sum(b * (len(set(colours) & set(chosen)) % 2) for colours, b in parities)
            for chosen in subsets(named)
            for used in subsets(sorted(edge for edge in edges if spell(edge) in chosen or spell(edge) not in named))
            if all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in itertools.pairwise(used))
        )
        on_parities = [[list(map(self.colours.index, colours)), b] for colours, b in parities]
        return ["hull", rhs, [[edge[0], list(edge[1:]), a] for edge, a in edges.items()], on_parities]

    def nodes(self, fixings, depth):
        rng = self.rng
        node = {"proof": self.proof(fixings)} if rng.random() < 0.8 else {}
        free = [colour for colour in self.free if colour not in fixings]
        if not depth or not free:
            yield node
        elif node and rng.random() < 0.5:
            implied = {
                colour: chosen
                for colour, chosen in itertools.product(free, (True, False))
                if reference.Bound(self.problem, node["proof"], self.rows, fixings | {colour: not chosen}).tokens()
                >= self.tokens
            }
            sides = {"chosen": True, "banned": False}
            fix = {key: [self.colours.index(c) for c in implied if implied[c] == side] for key, side in sides.items()}
            yield node | {"fix": fix}
            yield from self.nodes(fixings | implied, depth - 1)
        else:
            colour = rng.choice(free)
            yield node | {"branch": self.colours.index(colour)}
            for chosen in (True, False):
                yield from self.nodes(fixings | {colour: chosen}, depth - 1)

    def proof(self, fixings):
        """The dual of the node's LP, which gives the highest bound that these rules allow; or random numbers."""
        rng, positions = self.rng, sum(map(len, self.problem.words))
        size = positions + 1 + len(self.rows)
        dual = self.dual(fixings) if rng.random() < 0.8 else None
        dual = [rng.choice([0, 0, 0, rng.random() * 4]) for _ in range(size)] if dual is None else dual
        scale = rng.choice([1, 60, 2**20, 2**20, 2**20, 2**52, 2**56]) if self.unit == 1 else rng.choice([1, 2**16])
        *cover, budget = (round(max(0.0, value) * scale * self.unit) for value in dual[: positions + 1])
        prices = [round(max(0.0, value) * scale * self.unit) for value in dual[positions + 1 :]]
        cuts = [index for index, price in enumerate(prices) if price or rng.random() < 0.2]
        return {"scale": scale, "budget": budget, "cover": cover, "cuts": cuts, "prices": [prices[i] for i in cuts]}

    def dual(self, fixings):
        problem, colours = self.problem, sorted(self.problem.candidates)
        edges = [edge for colour in colours for edge in problem.edges.get(colour, ())]
        alone = {frozenset([colour]): colour for colour in colours}
        several = {v: None for terms, _ in self.rows for v, _ in terms if isinstance(v, frozenset) and len(v) > 1}
        rows = [
            ({edge: 1 for edge in edges if edge[0] == index and edge[1] <= at < edge[1] + edge[2]}, 1)
            for index, word in enumerate(problem.words)
            for at in range(len(word))
        ]
        rows += [(dict.fromkeys(alone, 1), problem.slots), *((summed(terms), rhs) for terms, rhs in self.rows)]
        rows += [({edge: 1, frozenset([problem.spell(edge)]): -1}, 0) for edge in edges]
        variables = [*edges, *alone, *several]
        matrix = np.array([[terms.get(v, 0) for v in variables] for terms, _ in rows], float)
        if not edges or np.abs(matrix).max() > 1e9:
            return None
        gains = [-(problem.counts[v[0]] // self.unit) * (v[2] - 1) if isinstance(v, tuple) else 0 for v in variables]
        bounds = [(int(fixings.get(alone.get(v), 0)), int(fixings.get(alone.get(v), 1))) for v in variables]
        solved = linprog(gains, matrix, [float(rhs) for _, rhs in rows], bounds=bounds)
        return (-solved.ineqlin.marginals[: len(rows) - len(edges)]).tolist() if solved.success else None
