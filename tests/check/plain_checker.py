"""The checker's twin: docs/certificate.md in plain integers, with no pruning and no test of a certificate's form."""

import itertools
import re
from collections import Counter, defaultdict, namedtuple

Block = namedtuple("Block", "words own floor least")


class Plain:
    """`words` is a list of (bytes, count). An edge is (word, offset, length), and a parity a set of byte strings.

    `constraints` holds those keys of a certificate's scope.
    """

    def __init__(self, words, slots, longest=None, min_count=1, one_word=False, constraints=None):
        constraints, longest_word = constraints or {}, max(len(word) for word, _ in words)
        self.required, forbidden, allowed = (
            set(map(bytes.fromhex, constraints.get(f"{key}_hex", []))) for key in ("required", "forbidden", "allowed")
        )
        longest = longest or longest_word
        if "allowed_hex" in constraints:
            longest = min(longest, max(map(len, allowed), default=1))
        self.words, self.slots, self.longest = words, slots, max([longest, *map(len, self.required)])
        self.total_bytes = sum(len(word) * count for word, count in words)
        self.first = list(itertools.accumulate((len(word) for word, _ in words), initial=0))
        self.edges = defaultdict(list)
        for index in range(len(words)):
            for edge in self.edges_in(index, self.longest):
                self.edges[self.spell(edge)].append(edge)

        def is_in_scope(string, count):
            text = string.decode("utf-8", "surrogateescape")
            return string in self.required or (
                len(string) <= longest
                and count >= min_count
                and string not in forbidden
                and (string in allowed or "allowed_hex" not in constraints)
                and not any(re.search(pattern, text) for pattern in constraints.get("forbidden_patterns", []))
                and not (constraints.get("whole_characters") and re.search("[\udc80-\udcff]", text))
            )

        def is_dominated(colour):
            word, count = words[self.edges[colour][0][0]]
            is_confined = len({edge[0] for edge in self.edges[colour]}) == 1
            return is_confined and colour != word and is_in_scope(word, count)

        # Neither list holds a required token.
        self.in_scope = [
            colour
            for colour, edges in self.edges.items()
            if colour not in self.required and is_in_scope(colour, sum(words[edge[0]][1] for edge in edges))
        ]
        self.candidates = [colour for colour in self.in_scope if not (one_word and is_dominated(colour))]
        self.free_slots = slots - len(self.required)

    def edges_in(self, index, longest):
        spans = itertools.combinations(range(len(self.words[index][0]) + 1), 2)
        return [(index, start, end - start) for start, end in spans if 2 <= end - start <= longest]

    def spell(self, edge):
        return self.words[edge[0]][0][edge[1] : edge[1] + edge[2]]

    def count(self, vocabulary):
        """With the required tokens too."""
        total, vocabulary = 0, self.required.union(vocabulary)
        for word, count in self.words:
            best = [0]
            for end in range(1, len(word) + 1):
                best.append(1 + min(best[at] for at in range(end) if end - at == 1 or word[at:end] in vocabulary))
            total += count * best[-1]
        return total

    def optimum(self):
        """Over every vocabulary in scope, dominated or not."""
        return min(map(self.count, itertools.combinations(self.in_scope, min(self.free_slots, len(self.in_scope)))))

    def row(self, witness, colours):
        """The coefficients of edges and parities, and the right-hand side."""
        terms = Counter()
        match witness:
            case ["same-colour", word, position, colour]:
                for edge in self.edges_in(word, len(colours[colour])):
                    terms[edge] += self.spell(edge) == colours[colour] and edge[1] <= position < edge[1] + edge[2]
                terms[frozenset([colours[colour]])] -= 1
                return terms, 0
            case ["link", word, longest, positions, named]:
                for edge in self.edges_in(word, longest):
                    met = sum(edge[1] <= at < edge[1] + edge[2] for at in positions) + named.count(list(edge[1:]))
                    if min(positions) - longest < edge[1] <= max(positions):
                        terms[edge] += met // 2 * 2
                times = Counter(self.spell((word, *edge)) for edge in named)
                for colour, count in times.items():
                    terms[frozenset([colour])] -= count
                terms[frozenset(c for c in times if times[c] % 2)] += -1 if len(positions) % 2 else 1
                return terms, len(positions) // 2 * 2
            case ["cycle", arcs]:
                for named, odd in arcs:
                    terms[frozenset(colours[index] for index in named)] += 1 if odd else -1
                return terms, sum(odd for _, odd in arcs) - 1
            case ["overlap-cycle", steps]:
                for word, one, other in steps:
                    terms.update([(word, *one), (word, *other)])
                    terms[frozenset([self.spell((word, *one))])] -= 1
                return terms, len(steps) // 2
            case ["hull", rhs, on_edges, on_parities]:
                for word, edge, coefficient in on_edges:
                    terms[word, *edge] += coefficient
                for named, coefficient in on_parities:
                    terms[frozenset(colours[index] for index in named)] += coefficient
                return terms, rhs
            case ["block", cores, prices, floor, least, _]:
                words = [at for at, (word, _) in enumerate(self.words) if any(colours[core] in word for core in cores)]
                shared = {colours[index]: price for index, price in prices}
                own = {self.spell(edge) for word in words for edge in self.edges_in(word, self.longest)} - set(shared)
                terms.update({frozenset([colour]): -price for colour, price in shared.items()})
                terms[Block(tuple(words), frozenset(own), floor, tuple(least))] = 1
                return terms, 0

    def bound(self, proof, rows, fixings):
        """The token count that a proof gives the vocabularies that agree with `fixings`."""
        scale, cover = proof["scale"], proof["cover"]
        saving, charge = sum(cover) + proof["budget"] * self.slots, Counter()
        for index, price in zip(proof["cuts"], proof["prices"], strict=True):
            terms, rhs = rows[index]
            saving += price * rhs
            for variable, coefficient in terms.items():
                charge[variable] += price * coefficient
        saving += sum(max(0, -charge[v]) for v in charge if isinstance(v, frozenset) and len(v) > 1)
        counts = [count for _, count in self.words]
        for block in [variable for variable in charge if isinstance(variable, Block)]:
            rise = proof["budget"] - block.floor * scale
            saving -= min(least * scale + slots * rise for slots, least in enumerate(block.least))
            for word in block.words:
                saving, counts[word] = saving + counts[word] * len(self.words[word][0]) * scale, 0
            charge.subtract({frozenset([colour]): proof["budget"] for colour in block.own})
        fixings = fixings | dict.fromkeys(self.required, True)
        for colour in [*self.candidates, *self.required]:
            gain = -proof["budget"] - charge[frozenset([colour])]
            for edge in self.edges.get(colour, ()):
                word, offset, length = edge
                at = self.first[word] + offset
                gain += max(0, counts[word] * (length - 1) * scale - sum(cover[at : at + length]) - charge[edge])
            saving += gain if fixings.get(colour, gain > 0) else 0
        return self.total_bytes - saving // scale

    def lower_bound(self, tree, cuts, colours, tokens):
        nodes, rows = iter(tree), [self.row(witness, colours) for witness in cuts]

        def below(fixings, best):
            node = next(nodes)
            if "enumerate" in node:
                return self.optimum()
            if sum(fixings.values()) > self.free_slots:
                best = max(best, tokens)
            if "proof" in node:
                best = max(best, self.bound(node["proof"], rows, fixings))
            if "branch" in node:
                return min(below(fixings | {colours[node["branch"]]: chosen}, best) for chosen in (True, False))
            if "fix" in node:
                new = {colours[index]: key == "chosen" for key in node["fix"] for index in node["fix"][key]}
                return below(fixings | new, best)
            return best

        return min(tokens, below({}, sum(count * -(-len(word) // self.longest) for word, count in self.words)))
