"""The checker rejects each kind of tampering with its reason, and no mutation gets a false bound past it."""

import copy
import functools
import gzip
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mintok
from brute_force import optimum, tiny_corpus
from mintok.cli import main
from mintok_check import Rejected, check_certificate, check_run
from mintok_check.rules import Rules
from mintok_check.words import Words

METHODS = [
    {},
    {"cuts": "none"},
    {"cuts": "same-colour,pair"},
    {"cuts": "cycle"},
    {"cuts": "stretch"},
]


@functools.cache
def solved(seed):
    corpus, size = tiny_corpus(seed, words=(6, 10), lengths=(3, 5)), 258 + seed % 2
    result = mintok.solve(corpus, size, **METHODS[seed % len(METHODS)])
    return corpus, size, gzip.decompress(result.certificate)


def certificate_with(wanted):
    """A fresh copy of the first tiny certificate that holds this key or rule."""
    for seed in range(400):
        if f'"{wanted}"'.encode() in solved(seed)[2]:
            return json.loads(solved(seed)[2])
    raise AssertionError(f"no certificate holds {wanted}")


def first_cut(certificate, rule):
    return next(cut for cut in certificate["cuts"] if cut[0] == rule)


def first_node(certificate, key):
    return next(node for node in certificate["tree"] if key in node)


def flip_fixing(certificate):
    fix = first_node(certificate, "fix")["fix"]
    fix["chosen"], fix["banned"] = fix["banned"], fix["chosen"]


def toggle_arc(certificate):
    first_cut(certificate, "cycle")[1][0][1] ^= 1


def put(container, key, value):
    container[key] = value


TAMPERING = {
    "a raised bound": ("proof", lambda c: put(c, "lower_bound", c["lower_bound"] + 1), "prove a lower bound of"),
    "a lowered count": ("proof", lambda c: put(c, "tokens", c["tokens"] - 1), "the vocabulary gives"),
    "an extra token": ("proof", lambda c: c["vocabulary_hex"].append("6363636363"), "and room for"),
    "a changed word count": ("proof", lambda c: put(c["words"][0], 1, 1000), "the vocabulary gives"),
    "a negative multiplier": ("proof", lambda c: put(first_node(c, "proof")["proof"]["cover"], 0, -1), "negative"),
    "a float": ("proof", lambda c: put(first_node(c, "proof")["proof"], "budget", 1.0), "not an integer"),
    "an even cycle": ("cycle", toggle_arc, "cycle is even"),
    "an open cycle": ("cycle", lambda c: first_cut(c, "cycle")[1].pop(), "does not close"),
    "an even overlap cycle": ("overlap-cycle", lambda c: first_cut(c, "overlap-cycle")[1].pop(), "cycle is even"),
    "a link off its word": ("link", lambda c: put(first_cut(c, "link")[4][0], 1, 9), "does not match its word"),
    "a run off its word": ("same-colour", lambda c: put(first_cut(c, "same-colour"), 2, 9), "does not match its word"),
    "a hull cut too deep": ("hull", lambda c: put(first_cut(c, "hull")[2][0], 2, 10**6), "removes an integer"),
    "an unknown rule": ("link", lambda c: put(first_cut(c, "link"), 0, "trust-me"), "no known rule"),
    "a missing leaf": ("branch", lambda c: c["tree"].pop(), "a leaf is missing"),
    "a spare leaf": ("branch", lambda c: c["tree"].append({}), "more nodes"),
    "an unjustified fixing": ("fix", flip_fixing, "is not justified"),
    "slots wasted on specials": ("proof", lambda c: put(c["scope"], "special_tokens", ["x", "x"]), "distinct strings"),
    "an unknown version": ("proof", lambda c: put(c, "format_version", 3), "unknown format version 3"),
}


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_is_rejected_with_its_reason(kind):
    wanted, tamper, reason = TAMPERING[kind]
    certificate = certificate_with(wanted)
    check_certificate(certificate)
    tamper(certificate)
    with pytest.raises(Rejected, match=reason):
        check_certificate(certificate)


def test_a_hull_cut_cannot_hide_a_coefficient_by_naming_an_edge_twice():
    rules = Rules(Words({b"ab": 1}, None, 1), [b"ab"])
    assert rules.rebuild(["hull", 0, [[0, [0, 2], 1]], [[[0], -1]]]).rhs == 0
    with pytest.raises(Rejected, match="removes an integer solution"):
        rules.rebuild(["hull", 0, [[0, [0, 2], 1], [0, [0, 2], 1]], [[[0], -1]]])


@pytest.fixture
def run(tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("the theatre, then the other theatre\n" * 3)
    mintok.solve(mintok.Corpus.from_files([text]), 258, max_token_length=3, out=tmp_path / "run")
    return tmp_path / "run", str(text)


def rewrite(path, change):
    is_packed = path.suffix == ".gz"
    data = json.loads(gzip.decompress(path.read_bytes()) if is_packed else path.read_bytes())
    change(data)
    path.write_bytes(gzip.compress(json.dumps(data).encode()) if is_packed else json.dumps(data).encode())


def test_verify_says_what_it_derived_and_whether_it_saw_the_text(run, capsys):
    folder, text = run
    assert main(["verify", str(folder)]) == 0
    said = capsys.readouterr().out
    assert "taken as given" in said and "at most 3 bytes" in said
    assert main(["verify", str(folder), "--text", text, "--json"]) == 0
    verdict, result = json.loads(capsys.readouterr().out), json.loads((folder / "result.json").read_text())
    assert (verdict["valid"], verdict["tokens"], verdict["lower_bound"]) == (True, result["tokens"], result["tokens"])


def test_a_narrowed_scope_must_be_declared(run):
    folder, _ = run
    for name, reason in (("result.json", "disagree on scope"), ("certificate.json.gz", "prove a lower bound of")):
        rewrite(folder / name, lambda data: put(data["scope"], "max_token_length", None))
        with pytest.raises(Rejected, match=reason):
            check_run(folder)


@pytest.mark.parametrize("key", ["tokens", "lower_bound", "vocab_size", "vocabulary_hex"])
def test_the_result_must_agree_with_the_certificate(run, key, capsys):
    folder, _ = run
    rewrite(folder / "result.json", lambda data: put(data, key, data[key] * 2))
    assert main(["verify", str(folder), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["reason"].endswith(f"disagree on {key}")


def test_optimal_needs_bounds_that_meet(tmp_path):
    mintok.solve(mintok.Corpus.from_text("the theatre, then the other"), 259, time_limit=0, out=tmp_path)
    rewrite(tmp_path / "result.json", lambda data: put(data, "status", "optimal"))
    with pytest.raises(Rejected, match="bounds do not meet"):
        check_run(tmp_path)


def test_another_text_and_counts_that_are_not_the_texts(run, tmp_path):
    folder, text = run
    (tmp_path / "other.txt").write_text("another text")
    with pytest.raises(Rejected, match="another text"):
        check_run(folder, [str(tmp_path / "other.txt")])
    rewrite(folder / "certificate.json.gz", lambda data: put(data["words"][0], 1, 99))
    with pytest.raises(Rejected, match="word counts are not"):
        check_run(folder, [text])


@pytest.mark.parametrize("content", [None, b"", b"[]", b"\x1f\x8b junk", b"[" * 100_000, b"\xff\xfe\x00", b"1" * 9999])
def test_a_cut_off_or_malformed_file(run, content, capsys):
    path = run[0] / "certificate.json.gz"
    path.write_bytes(path.read_bytes()[:-20] if content is None else content)
    assert main(["verify", str(run[0])]) == 1
    assert re.match("rejected: .*(cut off or damaged|is missing)", capsys.readouterr().err)


def test_an_oversized_certificate_is_refused():
    certificate = certificate_with("proof")
    certificate["words"].append(["61" * 100_000, 1])
    with pytest.raises(Rejected, match="too large"):
        check_certificate(certificate)


def places(value):
    """Every (container, key) below a JSON value."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutate(certificate, rng, parts):
    part = rng.choice(parts)
    container, key = rng.choice([(certificate, part), *places(certificate.get(part))])
    old = container.get(key) if isinstance(container, dict) else container[key]
    if type(old) is int and rng.random() < 0.85:
        container[key] = rng.choice([old + 1, old - 1, 0, old * 2, old // 2, rng.randrange(8), old + 2**20])
    elif isinstance(container, list) and rng.random() < 0.6:
        container[key : key + 1] = rng.choice([[], [old, copy.deepcopy(old)], [copy.deepcopy(rng.choice(container))]])
    else:
        container[key] = rng.choice([None, -1, 10**40, 0.5, True, "", "6161", [], {}, [[]], {"enumerate": True}])


def derived_bound(certificate):
    """The bound that the checker would accept as the claim, or None."""
    try:
        return check_certificate(certificate).lower_bound
    except Rejected as reason:
        derived = re.search(r"prove a lower bound of ([\d,]+)", str(reason))
        return derived and int(derived[1].replace(",", ""))


def test_no_mutation_proves_a_bound_above_the_optimum():
    rng, survivors = random.Random(0), 0
    for seed in range(60):
        corpus, size, text = solved(seed)
        best = optimum(corpus, size)
        for _ in range(60):
            certificate = json.loads(text)
            if b'"fix"' not in text or rng.random() < 0.3:
                # A poor vocabulary, so that the bound is not capped by the optimum itself.
                certificate["vocabulary_hex"], certificate["tokens"] = [], corpus.total_bytes
            for _ in range(rng.randint(1, 3)):
                mutate(certificate, rng, ["tree", "cuts", "cuts", "colours"])
            if bound := derived_bound(certificate):
                survivors += 1
                assert bound <= best
    assert survivors > 300


def test_no_mutation_gets_a_traceback(run, capsys):
    rng, (folder, text) = random.Random(1), run
    original, statuses = gzip.decompress((folder / "certificate.json.gz").read_bytes()), set()
    for _ in range(400):
        certificate = json.loads(original)
        mutate(certificate, rng, [*certificate, "scope", "scope", "scope"])
        (folder / "certificate.json.gz").write_text(json.dumps(certificate))
        statuses.add(main(["verify", str(folder), "--text", text]))
    assert 1 in statuses and statuses <= {0, 1, 2}


def test_ruled_lines_are_proved_by_enumeration():
    corpus = mintok.Corpus.from_text("".join(f"Title\n{'=' * n}\n{' ' * (n // 2)}body\n" for n in (19, 31, 42, 57)))
    result = mintok.solve(corpus, 258)
    assert (result.status, result.tokens) == ("optimal", optimum(corpus, 258))
    assert json.loads(gzip.decompress(result.certificate))["tree"] == [{"enumerate": True}]


def test_the_checker_runs_without_the_solver_and_its_libraries(run):
    script = (
        "import runpy, sys\n"
        "sys.modules.update(dict.fromkeys(['mintok', 'numba', 'highspy', 'scipy', 'networkx']))\n"
        "runpy.run_module('mintok_check', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", script, run[0], "--text", run[1]], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.startswith("valid"), done.stderr


def test_a_rejection_of_the_solvers_own_certificate_is_loud(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("mintok.lp.bound.Bound.tokens", 10**6)
    (tmp_path / "text.txt").write_text("the theatre, then the other")
    out = tmp_path / "run"
    assert main(["solve", str(tmp_path / "text.txt"), "--vocab-size", "259", "--out", str(out)]) == 1
    assert "INTERNAL ERROR" in capsys.readouterr().err and not (out / "result.json").exists()


def test_the_example_in_the_specification_is_accepted_and_needs_its_cut():
    page = (Path(__file__).parents[2] / "docs" / "certificate.md").read_text(encoding="utf-8")
    certificate = json.loads(page.split("```json")[1].split("```")[0])
    assert check_certificate(certificate)[:2] == (17, 17)
    certificate["tree"][0]["proof"]["prices"] = [0]
    assert derived_bound(certificate) < 17
