"""The reference checker: docs/certificate.md in plain Python, section by section, and in Python's exact integers.

    python reference.py runs/book/certificate.json.gz

It stands alone. It looks at every substring, and has no limit on time or memory. It takes the certificate's word counts
as given, and proves that its vocabulary writes them in `tokens` tokens, and none in scope in fewer than `lower_bound`.
"""

import base64
import gzip
import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from heapq import heappop, heappush
from itertools import accumulate, combinations, pairwise, product
from typing import Any, NamedTuple

Edge = tuple[int, int, int]  # a word's index, an offset in that word, and a length
Fixings = dict[bytes, bool]  # whether a colour is in the vocabulary


class NotProved(Exception):
    """The certificate does not prove its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise NotProved(reason)


# ---- The format


def read(value: Any, shape: Any) -> Any:
    """The value, if it has the shape. A dict is an object, in which `?` marks an optional key; a tuple is a list of
    just those entries; a list is any number of its one entry; a type is that type; and a function reads the value.
    """
    if isinstance(shape, dict):
        shapes = {key.rstrip("?"): inner for key, inner in shape.items()}
        require(set(read(value, dict)) <= set(shapes), "an object has an unknown key")
        require(all(key in value or key.endswith("?") for key in shape), "an object lacks a key")
        return {key: read(value[key], shapes[key]) for key in value}
    if isinstance(shape, tuple):
        return tuple(read(entry, inner) for entry, inner in zip(read(value, list), shape, strict=True))
    if isinstance(shape, list):
        return [read(entry, shape[0]) for entry in read(value, list)]
    if isinstance(shape, type):
        require(shape in (object, type(value)), f"a value is no {shape.__name__}")
        return value
    return shape(value)


def between(least: int, most: int = 2**128) -> Callable[[Any], int]:
    def number(value: Any) -> int:
        require(least <= read(value, int) <= most, "a number is out of range")
        return int(value)

    return number


def token(value: Any) -> bytes:
    require(len(string := bytes.fromhex(value)) >= 2, "a token has fewer than two bytes")
    return string


def from_base64(value: Any) -> bytes:
    return base64.b64decode(read(value, str), validate=True)


def numbers(value: Any) -> Any:
    """A list of whole numbers, plain or packed."""
    if type(value) is list:
        return read(value, [WHOLE])
    unpacked = []
    for string in read(value, {"packed": [from_base64]})["packed"]:
        groups = re.findall(rb"[\x80-\xff]{0,8}[\x00-\x7f]", string)
        require(b"".join(groups) == string and len(groups) <= 2**20, "a packed list is damaged")
        unpacked += [sum((byte & 127) << 7 * place for place, byte in enumerate(group)) for group in groups]
    return unpacked


WHOLE, POSITIVE = between(0), between(1)
SPAN = (WHOLE, between(2, 65_535))  # an edge's offset and length
WITNESSES = {
    "same-colour": (str, WHOLE, WHOLE, WHOLE),
    "link": (str, WHOLE, WHOLE, [WHOLE], [SPAN]),
    "cycle": (str, [([WHOLE], between(0, 1))]),
    "overlap-cycle": (str, [(WHOLE, SPAN, SPAN)]),
    "hull": (str, WHOLE, [(WHOLE, SPAN, WHOLE)], [([WHOLE], between(-(2**128)))]),
    "block": (str, [WHOLE], [(WHOLE, WHOLE)], POSITIVE, [between(0, 2**62)], WHOLE),
}
PROOF = {"scale": POSITIVE, "budget": WHOLE, "cover": numbers, "cuts": numbers, "prices": numbers, "sources?": numbers}
NODE = {"proof?": PROOF, "branch?": WHOLE, "fix?": {"chosen": [WHOLE], "banned": [WHOLE]}, "enumerate?": bool}
SCOPE = {
    "special_tokens": [str],
    "max_token_length": lambda value: None if value is None else POSITIVE(value),
    "min_count": POSITIVE,
    **{f"{kind}_hex?": [token] for kind in ("required", "forbidden", "allowed")},
    **{"forbidden_patterns?": [str], "whole_characters?": bool, "weights?": [WHOLE], "fair?": bool},
    "encoder?": str,
    # These say how the words were made, and have no part in the proof.
    **{f"{key}?": object for key in ("input_sha256", "reading", "pretokenizer", "pattern", "unicode", "split_by")},
}
COMMON = {
    **dict.fromkeys(("format_version", "vocab_size", "tokens", "lower_bound", "special_count"), WHOLE),
    **{"scope": SCOPE, "vocabulary_hex": [token], "colours": [token], "tree": [NODE]},
    "cuts": [lambda witness: read(witness, WITNESSES[witness[0]])],
}
WORDS = {"bytes": [from_base64], "lengths": numbers, "counts": numbers}
SOURCES = dict.fromkeys(("sizes", "words", "counts", "special_counts"), numbers)
MERGES = {"scale": POSITIVE, "budget": WHOLE, "left_out": numbers, "reach": numbers, "prices": numbers}
FORMATS = {
    1: COMMON | {"words": [(bytes.fromhex, WHOLE)]},
    2: COMMON | {"words": WORDS, "dominance": [str]},
    3: COMMON | {"words": WORDS | {"sources?": SOURCES}, "dominance": [str]},
    4: COMMON | {"words": WORDS | {"sources?": SOURCES}, "dominance": [str], "unmerged_hex": [token]},
}
FORMATS[4]["merges?"] = MERGES


def split(items: Any, sizes: list[int]) -> list[Any]:
    require(sizes and all(sizes) and sum(sizes) == len(items), "some sizes are 0, or do not add up")
    return [items[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def is_ascending(items: Iterable[Any]) -> bool:
    return all(one < other for one, other in pairwise(items))


def is_distinct(items: list[Any]) -> bool:
    return len(set(items)) == len(items)


# ---- The claim


def token_counter(vocabulary: Iterable[bytes]) -> Callable[[bytes], int]:
    """The function that gives the fewest tokens in which a string can be written."""
    tokens = set(vocabulary)
    lengths = set(map(len, tokens))

    @cache
    def count(string: bytes) -> int:
        fewest = [0]  # for each beginning of the string
        for end in range(1, len(string) + 1):
            starts = [end - length for length in lengths if length <= end and string[end - length : end] in tokens]
            fewest.append(1 + min(fewest[start] for start in [end - 1, *starts]))
        return fewest[-1]

    return count


def merge_counter(vocabulary: list[bytes], unmerged: set[bytes], looks_up: bool) -> Callable[[bytes], int]:
    """The function that gives the number of tokens to which a string is merged. `vocabulary` is in rank order."""
    ranks = {token: rank for rank, token in enumerate(vocabulary)}

    def count(string: bytes) -> int:
        if looks_up and string in ranks:
            return 1
        end_of = {at: at + 1 for at in range(len(string))}  # each token's end by its start, and the reverse
        start_of = {end: start for start, end in end_of.items()}
        queue: list[tuple[int, int, int, int]] = []  # neighbours whose join is a token: by its rank, then leftmost

        def offer(middle: int) -> None:
            if middle in start_of and middle in end_of:
                join = string[start_of[middle] : end_of[middle]]
                if join in ranks and join not in unmerged:
                    heappush(queue, (ranks[join], start_of[middle], middle, end_of[middle]))

        for middle in range(len(string)):
            offer(middle)
        while queue:
            _, start, middle, end = heappop(queue)
            if (start_of.get(middle), end_of.get(middle)) == (start, end):
                del start_of[middle], end_of[middle]
                end_of[start], start_of[end] = end, start
                offer(start)
                offer(end)
        return len(end_of)

    return count


def encoder_of(certificate: dict[str, Any]) -> Callable[[bytes], int]:
    vocabulary, unmerged = certificate["vocabulary_hex"], set(certificate.get("unmerged_hex", ()))
    if (name := certificate["scope"].get("encoder")) is None:
        require(not unmerged, "there are unmerged tokens and no merges")
        return token_counter(vocabulary)
    require(name in ("bpe", "plain-bpe") and certificate["format_version"] > 3, "the encoder is not known")
    require(unmerged <= set(vocabulary), "an unmerged token is not in the vocabulary")
    return merge_counter(vocabulary, unmerged, looks_up=name == "bpe")


class Problem:
    """What is minimised, and over which vocabularies."""

    def __init__(self, certificate: dict[str, Any]) -> None:
        self.scope = scope = certificate["scope"]
        specials = scope["special_tokens"]
        require(is_distinct(specials) and all(specials), "the special tokens are not distinct, or one is empty")
        require(specials or not certificate["special_count"], "special tokens are counted, and there are none")
        self.slots = certificate["vocab_size"] - 256 - len(specials)
        self.read_words(certificate["words"])
        self.read_sources(certificate["words"], certificate["special_count"])

        lists = [scope.get(f"{kind}_hex", []) for kind in ("required", "forbidden", "allowed")]
        self.required, self.forbidden, self.allowed = map(set, lists)
        require(all(map(is_distinct, lists)), "a constraint lists a token twice")
        require(not self.required & self.forbidden, "a token is both required and forbidden")
        self.patterns = []
        for pattern in scope.get("forbidden_patterns", []):
            import regex  # the one library, since its syntax is that of the patterns

            try:
                self.patterns.append(regex.compile(pattern))
            except regex.error:
                raise NotProved("a forbidden pattern is not a regular expression") from None

        longest_word = max(map(len, self.words))
        longest = scope["max_token_length"] or longest_word
        if "allowed_hex" in scope:
            longest = min(longest, max(map(len, self.allowed), default=1))
        self.longest = min(longest_word, max([longest, *map(len, self.required)]))
        self.edges: dict[bytes, list[Edge]] = {}  # by colour
        for word in range(len(self.words)):
            for edge in self.edges_in(word):
                self.edges.setdefault(self.spell(edge), []).append(edge)

        require(certificate.get("dominance", []) in ([], ["one-word"]), "the rule of dominance is unknown")
        self.candidates = self.required | {colour for colour in self.edges if self.is_in_scope(colour)}
        if certificate.get("dominance"):
            self.candidates -= {colour for colour in self.candidates - self.required if self.is_dominated(colour)}

    def read_words(self, member: Any) -> None:
        if type(member) is list:
            self.words, self.counts = [word for word, _ in member], [count for _, count in member]
        else:
            self.words, self.counts = split(b"".join(member["bytes"]), member["lengths"]), member["counts"]
            require(is_ascending(self.words) and len(self.counts) == len(self.words), "the words are out of order")
        require(self.words and is_distinct(self.words), "the words are not distinct, or there are none")
        require(all(self.words) and all(self.counts), "a word is empty, or its count is 0")

    def read_sources(self, member: Any, special_count: int) -> None:
        """A source is its counts by word. A text that states none is one source, and a weight is 1 unless stated."""
        self.sources, self.special_counts = [dict(enumerate(self.counts))], [special_count]
        if "sources" in member:
            stated = member["sources"]
            words, counts = split(stated["words"], stated["sizes"]), split(stated["counts"], stated["sizes"])
            require(all(map(is_ascending, words)) and all(stated["counts"]), "a source is out of order, or counts 0")
            self.sources = [dict(zip(*columns, strict=True)) for columns in zip(words, counts, strict=True)]
            self.special_counts = stated["special_counts"]
            summed: Counter[int] = sum(map(Counter, self.sources), Counter())
            require(summed == dict(enumerate(self.counts)), "the sources do not add up to the words")
            require(sum(self.special_counts) == special_count, "the sources do not add up to the special tokens")
        self.weights, self.is_fair = self.scope.get("weights", [1] * len(self.sources)), "fair" in self.scope
        require("sources" in member or "weights" not in self.scope, "there are weights and no sources")
        require(len(self.weights) == len(self.sources) == len(self.special_counts), "a source lacks a figure")
        require(any(self.weights), "every weight is 0")
        require(not self.is_fair or (self.scope["fair"] and "weights" in self.scope), "fair is false, or unweighted")

    def edges_in(self, word: int, offsets: range | None = None) -> list[Edge]:
        """All its edges, or those that start at these offsets."""
        size = len(self.words[word])
        starts = range(size) if offsets is None else offsets
        return [(word, at, length) for at in starts for length in range(2, min(self.longest, size - at) + 1)]

    def spell(self, edge: Edge) -> bytes:
        word, offset, length = edge
        require(offset + length <= len(self.words[word]), "an edge runs past its word")
        return bytes(self.words[word][offset : offset + length])

    def is_in_scope(self, string: bytes) -> bool:
        scope, text = self.scope, string.decode("utf-8", "surrogateescape")
        occurrences = sum(self.counts[word] for word, _, _ in self.edges.get(string, []))
        return string in self.required or (
            2 <= len(string) <= (scope["max_token_length"] or len(string))
            and (occurrences >= scope["min_count"] or ("allowed_hex" in scope and scope["min_count"] == 1))
            and string not in self.forbidden
            and (string in self.allowed or "allowed_hex" not in scope)
            and not any(pattern.search(text) for pattern in self.patterns)
            and not (scope.get("whole_characters") and re.search("[\udc80-\udcff]", text))
        )

    def is_dominated(self, colour: bytes) -> bool:
        home, *others = {self.words[word] for word, _, _ in self.edges[colour]}
        return not others and colour != home and self.is_in_scope(home)

    def objective(self, tokens_of: Callable[[bytes], int]) -> int:
        """What the claim counts, if each word takes so many tokens."""
        costs = [
            weight * (specials + sum(count * tokens_of(self.words[word]) for word, count in source.items()))
            for weight, specials, source in zip(self.weights, self.special_counts, self.sources, strict=True)
        ]
        return int(max(costs) if self.is_fair else sum(costs))


# ---- The rows


class Row(NamedTuple):
    """Σ coefficient · variable ≤ rhs. The variable f is an edge, and x a set of colours. x of one colour is its t."""

    terms: list[tuple[Edge | frozenset[bytes], int]]
    rhs: int


def covers(edge: Edge, position: int) -> bool:
    return edge[1] <= position < edge[1] + edge[2]


def overlap(one: Edge, other: Edge) -> bool:
    return one[0] == other[0] and (covers(one, other[1]) or covers(other, one[1]))


class Rules:
    """Each rule is a method, which takes a witness's fields and returns the row that they prove."""

    def __init__(self, problem: Problem, colours: list[bytes]) -> None:
        self.problem, self.colours, self.listed = problem, colours, set(colours)

    def rebuild(self, witness: Any) -> Any:
        name, *fields = witness
        return getattr(self, name.replace("-", "_"))(*fields)

    def t(self, edge: Edge) -> frozenset[bytes]:
        require(self.problem.spell(edge) in self.listed, "an edge's colour is not listed")
        return frozenset([self.problem.spell(edge)])

    def x(self, indices: Iterable[int]) -> frozenset[bytes]:
        return frozenset(self.colours[index] for index in indices)

    def same_colour(self, word: int, position: int, index: int) -> Row:
        colour, spelling = self.colours[index], self.problem.words[word]
        offsets = range(max(0, position - len(colour) + 1), min(position + 1, len(spelling)))
        edges = [(word, at, len(colour)) for at in offsets if spelling.startswith(colour, at)]
        require(edges and len(colour) <= 65_535, "no edge of a colour is on its position")
        return Row([*((edge, 1) for edge in edges), (self.x([index]), -1)], 0)

    def link(self, word: int, longest: int, positions: list[int], spans: list[tuple[int, int]]) -> Row:
        require(positions and max(positions) < len(self.problem.words[word]), "a link's positions are not in its word")
        named, row = [(word, *span) for span in spans], Row([], len(positions) // 2 * 2)
        for edge in self.problem.edges_in(word, range(max(0, min(positions) - longest + 1), max(positions) + 1)):
            m = sum(covers(edge, position) for position in positions) + named.count(edge)
            if m > 1 and edge[2] <= longest:
                row.terms.append((edge, m // 2 * 2))
        named_oddly: frozenset[bytes] = frozenset()
        for edge in named:
            row.terms.append((self.t(edge), -1))
            named_oddly ^= self.t(edge)
        row.terms.append((named_oddly, -1 if len(positions) % 2 else 1))
        return row

    def cycle(self, arcs: list[tuple[list[int], int]]) -> Row:
        times = Counter(colour for indices, _ in arcs for colour in self.x(indices))
        odd_arcs = sum(is_odd for _, is_odd in arcs)
        require(odd_arcs % 2 and not any(count % 2 for count in times.values()), "a cycle is even, or open")
        return Row([(self.x(indices), 1 if is_odd else -1) for indices, is_odd in arcs], odd_arcs - 1)

    def overlap_cycle(self, steps: list[tuple[int, tuple[int, int], tuple[int, int]]]) -> Row:
        require(len(steps) % 2, "a cycle is even")
        pairs, row = [((word, *one), (word, *other)) for word, one, other in steps], Row([], len(steps) // 2)
        for (one, other), (following, _) in pairwise([*pairs, pairs[0]]):
            require(one != other and overlap(one, other), "a step's edges do not overlap")
            require(self.t(other) == self.t(following), "a cycle is open")
            row.terms.extend([(one, 1), (other, 1), (self.t(one), -1)])
        return row

    def hull(self, rhs: int, on_edges: list[Any], on_sets: list[Any]) -> Row:
        a: Counter[Edge] = Counter()  # An edge that stands twice is one variable.
        for word, span, coefficient in on_edges:
            a[word, *span] += coefficient
        b = [(self.x(indices), coefficient) for indices, coefficient in on_sets]
        named = sorted({colour for colours, _ in b for colour in colours})
        edges = [(edge, self.problem.spell(edge)) for edge in sorted(a)]
        for choice in product((False, True), repeat=len(named)):
            t = dict(zip(named, choice, strict=True))
            most: dict[Edge, int] = {}  # that disjoint edges give, if this is the last of them
            for edge in (edge for edge, colour in edges if t.get(colour, True)):
                most[edge] = a[edge] + max((most[other] for other in most if not overlap(other, edge)), default=0)
            of_sets = sum(coefficient * (sum(t[colour] for colour in colours) % 2) for colours, coefficient in b)
            require(max(most.values(), default=0) + of_sets <= rhs, "a hull cut removes an integer solution")
        return Row([*a.items(), *b], rhs)

    def block(self, cores: list[int], prices: list[Any], floor: int, least: list[int], _steps: int) -> "Block":
        return Block(self.problem, self.x(cores), {self.colours[at]: price for at, price in prices}, floor, least)


# ---- Blocks


class Block:
    """Claims that a set of its words' strings, k of them its own, costs at least least[k] in tokens and prices."""

    def __init__(
        self, problem: Problem, cores: frozenset[bytes], shared: dict[bytes, int], floor: int, least: list[int]
    ) -> None:
        self.problem, self.cores, self.shared, self.floor, self.least = problem, cores, shared, floor, least
        self.words = [index for index, word in enumerate(problem.words) if any(core in word for core in cores)]
        require(self.words and least and least == sorted(least, reverse=True), "a block is empty, or its costs rise")
        self.strings = {problem.spell(edge) for word in self.words for edge in problem.edges_in(word)}
        self.own = self.strings - set(shared)
        self.confirmed: dict[bytes, int] = {}  # the counts for which the claim is known to hold

    def price(self, string: bytes) -> int:
        return self.shared.get(string, self.floor)

    def claimed(self, held: set[bytes]) -> int:
        return self.least[min(len(held & self.own), len(self.least) - 1)]

    def confirm(self, counts: dict[bytes, int]) -> None:
        require(all(any(core in own for core in self.cores) for own in self.own), "a block lacks a string's price")
        at_hand = {string for string in self.strings - self.own if self.price(string) <= counts.get(string, 0)}
        homes = {string: [word for word in counts if string in word] for string in self.strings - at_hand}
        tried = [c for c in homes if sum(counts[w] * w.count(c) for w in homes[c]) * (len(c) - 1) > self.price(c)]
        tried.sort(key=lambda c: (all(w.find(c) == w.rfind(c) for w in homes[c]), len(c), c))

        @cache
        def last_in(string: bytes) -> int:
            return max((at for at, c in enumerate(tried) if c in string), default=-1)

        def grow(held: set[bytes], first: int) -> None:
            """Test this set, and those that add strings from tried[first] on."""
            d, prices = token_counter(held), sum(map(self.price, held))
            require(prices + sum(counts[w] * d(w) for w in counts) >= self.claimed(held), "a block can cost less")

            def m(w: bytes, at: int) -> int:
                if w.find(tried[at]) < w.rfind(tried[at]):
                    return 2
                return 1 + sum(d(side) if last_in(side) < at else 1 for side in w.split(tried[at]))

            def profit(at: int, v: dict[bytes, int]) -> int:
                c = tried[at]
                saved = (counts[w] * max(0, min(v[w] - m(w, at), w.count(c) * (d(c) - 1))) for w in homes[c])
                return sum(saved) - self.price(c)

            uncapped = {w: d(w) for w in counts}
            paying = [at for at in range(first, len(tried)) if profit(at, uncapped) > 0]
            left = set(paying)
            for cap in (max(uncapped.values()), 9, 6, 4, 3, 2):
                v = {w: min(d(w), cap) if last_in(w) >= first else d(w) for w in counts}
                cost = prices + sum(counts[w] * v[w] for w in counts)  # less the positive profits after `at`
                for at in reversed(paying if left else []):
                    if cost - (gained := profit(at, v)) >= self.claimed(held | {tried[at]}):
                        left.discard(at)
                    cost -= max(0, gained)
            for at in sorted(left):
                grow(held | {tried[at]}, at + 1)

        grow(at_hand, 0)
        self.confirmed = counts


# ---- One proof


class Bound:
    """What one proof shows of the vocabularies that agree with `fixings`. Sums are in units of 1 / scale tokens."""

    def __init__(self, problem: Problem, proof: dict[str, Any], cuts: list[Row | Block], fixings: Fixings) -> None:
        scale, slot_price = proof["scale"], proof["budget"]
        require(("sources" in proof) == problem.is_fair, "a proof has `sources` just if the claim is fair")
        multipliers = proof.get("sources", [1] * len(problem.sources))
        require(any(multipliers), "every source's multiplier is 0")
        self.unit = scale * (sum(multipliers) if problem.is_fair else 1)
        counts, self.unsaved = [0] * len(problem.words), 0
        for index, (m, weight) in enumerate(zip(multipliers, problem.weights, strict=True)):
            self.unsaved += scale * m * weight * problem.special_counts[index]
            for word, count in problem.sources[index].items():
                counts[word] += m * weight * count
                self.unsaved += scale * m * weight * count * len(problem.words[word])

        # Step 1: the constant, and what the cuts charge each variable.
        cover = split(proof["cover"], [len(word) for word in problem.words])
        self.saving = sum(proof["cover"]) + slot_price * problem.slots
        charge: dict[Any, int] = defaultdict(int)
        in_blocks: set[int] = set()
        for index, price in zip(proof["cuts"], proof["prices"], strict=True):
            if isinstance(cut := cuts[index], Row):
                self.saving += price * cut.rhs
                for variable, coefficient in cut.terms:
                    charge[variable] += price * coefficient
            elif price:
                require(price == scale and slot_price >= cut.floor * scale, "a block's multipliers are wrong")
                require(in_blocks.isdisjoint(cut.words), "a word lies in two blocks")
                in_blocks.update(cut.words)
                if (own_counts := {problem.words[word]: counts[word] for word in cut.words}) != cut.confirmed:
                    cut.confirm(own_counts)
                self.saving += scale * sum(count * len(word) for word, count in own_counts.items())
                self.saving -= min(scale * (cost - k * cut.floor) + k * slot_price for k, cost in enumerate(cut.least))
                for colour in cut.own | set(cut.shared):
                    charge[frozenset([colour])] -= slot_price if colour in cut.own else scale * cut.shared[colour]

        # Step 2: each candidate's reduced gain, with the positive ones of its edges.
        self.gain = {}
        for colour in problem.candidates:
            self.gain[colour] = -slot_price - charge.get(frozenset([colour]), 0)
            for word, offset, length in problem.edges.get(colour, []):
                saved = 0 if word in in_blocks else scale * counts[word] * (length - 1)
                charged = sum(cover[word][offset : offset + length]) + charge.get((word, offset, length), 0)
                self.gain[colour] += max(0, saved - charged)

        # Step 3: every variable at its best value.
        self.saving += sum(max(0, -charge[x]) for x in charge if isinstance(x, frozenset) and len(x) > 1)
        self.saving += sum(gain for colour, gain in self.gain.items() if fixings.get(colour, gain > 0))

    def tokens(self, saving_lost: int = 0) -> int:
        """Step 4: rounded up."""
        return int(-((self.saving - saving_lost - self.unsaved) // self.unit))

    def tokens_if(self, colour: bytes, is_chosen: bool) -> int:
        """With one more colour fixed."""
        return self.tokens(max(0, self.gain[colour]) - (self.gain[colour] if is_chosen else 0))


# ---- The tree


def lower_bound(problem: Problem, certificate: dict[str, Any]) -> int:
    """The least, over the leaves, of the best bound on the way there."""
    colours, tokens = certificate["colours"], certificate["tokens"]
    cuts = list(map(Rules(problem, colours).rebuild, certificate["cuts"]))

    def with_fixed(fixings: Fixings, new: list[tuple[bytes, bool]]) -> Fixings:
        require(is_distinct([*fixings, *(colour for colour, _ in new)]), "a colour is fixed twice")
        require(all(colour in problem.candidates for colour, _ in new), "a fixed colour is no candidate")
        return fixings | dict(new)

    # For each node to come: its fixings, and the best bound above it.
    awaited = [(dict.fromkeys(problem.required, True), problem.objective(lambda w: -(-len(w) // problem.longest)))]
    least = tokens
    for index, node in enumerate(certificate["tree"]):
        require(awaited and len(set(node) - {"proof"}) <= 1, "a node has no parent, or does several things")
        fixings, best = awaited.pop()
        if sum(fixings.values()) > problem.slots:
            best = max(best, tokens)
        if "proof" in node or "fix" in node:
            bound = Bound(problem, node["proof"], cuts, fixings)
            best = max(best, bound.tokens())
        if "branch" in node:
            awaited += [(with_fixed(fixings, [(colours[node["branch"]], held)]), best) for held in (False, True)]
        elif "fix" in node:
            new = [(colours[at], key == "chosen") for key, indices in node["fix"].items() for at in indices]
            awaited.append((with_fixed(fixings, new), best))
            require(all(bound.tokens_if(c, not held) >= tokens for c, held in new), "a fixing is not justified")
        elif "enumerate" in node:
            require(node["enumerate"] and index == 0 and "weights" not in problem.scope, "this node cannot enumerate")
            least = min(least, optimum(problem))
        else:
            least = min(least, best)
    require(not awaited, "a leaf is missing")
    return int(least)


# ---- Enumeration


def optimum(problem: Problem) -> int:
    free = problem.candidates - problem.required
    slots = min(problem.slots - len(problem.required), len(free))
    group_of = {word: frozenset([word]) for word in range(len(problem.words))}
    for colour in free:
        joined = frozenset[int]().union(*{group_of[word] for word, _, _ in problem.edges[colour]})
        group_of.update(dict.fromkeys(joined, joined))
    groups = sorted(set(group_of.values()), key=min)

    def best(group: frozenset[int], share: int) -> int:
        colours = [colour for colour in free if problem.edges[colour][0][0] in group]
        counters = (token_counter([*problem.required, *c]) for c in combinations(colours, min(share, len(colours))))
        return min(sum(problem.counts[w] * count(problem.words[w]) for w in group) for count in counters)

    known = {(0, index): best(group, 0) for index, group in enumerate(groups)}  # by share and group
    while True:
        deals: list[tuple[int, list[int]]] = [(0, [])] * (slots + 1)  # with at most k slots: the tokens, the shares
        for index, group in enumerate(groups):
            guess = sum(problem.counts[word] for word in group)
            table = [known.get((share, index), guess) for share in range(slots + 1)]
            deals = [
                min((deals[k - share][0] + table[share], [*deals[k - share][1], share]) for share in range(k + 1))
                for k in range(slots + 1)
            ]
        tokens, shares = deals[slots]
        guesses = [(share, index) for index, share in enumerate(shares) if (share, index) not in known]
        if not guesses:
            return tokens + sum(problem.special_counts)
        share, index = min(guesses)
        known[share, index] = best(groups[index], share)


# ---- Lists of merges


def merge_bound(problem: Problem, proof: dict[str, Any]) -> int:
    """It holds for every list in scope, under the scope's encoder. Sums are in units of 1 / scale tokens."""
    require("encoder" in problem.scope and not problem.is_fair, "this claim can have no bound on lists of merges")
    words, scale, slot_price, left_out = problem.words, proof["scale"], proof["budget"], proof["left_out"]
    require(is_ascending([*left_out, len(words)]), "the left-out words are out of order")
    counts = [0] * len(words)
    for weight, source in zip(problem.weights, problem.sources, strict=True):
        for word, count in source.items():
            counts[word] += scale * weight * count
    saving = slot_price * (problem.slots - len(problem.required))
    for word in left_out:
        saving, counts[word] = saving + counts[word] * (len(words[word]) - 1), 0

    listed = []
    for word, reach in enumerate(split(proof["reach"], [len(word) for word in words])):
        require(all(1 <= most <= min(len(reach) - at, 64) for at, most in enumerate(reach)), "a span does not fit")
        require(all(later >= most - 1 for most, later in pairwise(reach)), "a part of a listed span is not listed")
        listed += [(word, at, length) for at, most in enumerate(reach) for length in range(1, most + 1)]
    u = dict(zip(listed, proof["prices"], strict=True))
    saving += sum(price for (_, _, length), price in u.items() if length == 1)

    def charge(word: int, at: int, length: int) -> int:
        least = counts[word]
        if (word, at, length) in u:
            least += u[word, at, length] - min(u[word, at, k] + u[word, at + k, length - k] for k in range(1, length))
        if problem.scope["encoder"] == "bpe" and length == len(words[word]):
            least = max(least, counts[word] * (length - 1) - sum(u[word, byte, 1] for byte in range(length)))
        return max(least, 0)

    for colour in filter(problem.is_in_scope, problem.edges):
        profit = sum(charge(*edge) for edge in problem.edges[colour])
        saving += profit if colour in problem.required else max(profit - slot_price, 0)
    return int(problem.objective(len) - saving // scale)


# ---- The whole


def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(is_distinct([key for key, _ in pairs]), "a key stands twice")
    return dict(pairs)


def check(content: bytes) -> tuple[int, int]:
    """The token count and the lower bound that a certificate's file proves. Raises NotProved unless it claims those."""
    try:
        content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        data = json.loads(content, object_pairs_hook=as_object)
        certificate = read(data, FORMATS[data["format_version"]])
        problem, vocabulary = Problem(certificate), certificate["vocabulary_hex"]
        require(is_distinct(vocabulary) and len(vocabulary) <= problem.slots, "the vocabulary does not fit")
        require(problem.required <= set(vocabulary), "the vocabulary lacks a required token")
        require(all(map(problem.is_in_scope, vocabulary)), "the vocabulary has a token that is out of scope")
        tokens, bound = problem.objective(encoder_of(certificate)), lower_bound(problem, certificate)
        if "merges" in certificate:
            bound = max(bound, merge_bound(problem, certificate["merges"]))
    except (LookupError, TypeError, ValueError, EOFError, OSError, zlib.error, RecursionError) as error:
        # Such as an index past its list, or two lists that should have one length.
        raise NotProved(f"the certificate is damaged: {error!r:.200}") from error
    require(tokens == certificate["tokens"], f"the vocabulary gives {tokens:,} tokens")
    require(bound == certificate["lower_bound"], f"the multipliers prove a lower bound of {bound:,}")
    return tokens, bound


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        try:
            print("valid: {:,} tokens, and no vocabulary in scope has fewer than {:,}".format(*check(file.read())))
        except NotProved as reason:
            sys.exit(f"rejected: {reason}")
