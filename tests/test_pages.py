"""The manual as a whole: its links lead somewhere, and the method's page agrees with the solver and the checker."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mintok
from mintok_check import Rejected, check_certificate

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
METHOD = (DOCS / "method.md").read_text(encoding="utf-8")
WORDS = {"ate": 4, "eat": 4, "no": 6, "tea": 4}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def local_links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.stem
)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in local_links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(local_links(README))


def test_the_example_of_fairness_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / "fairness.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(code, names := {})
    assert [source["name"] for source in names["result"].sources] == ["eng", "deu"]


def test_the_method_names_files_and_parameters_that_exist():
    source = ROOT / "solver" / "mintok"
    paths = set(re.findall(r"`([\w/]+(?:/|\.py))`", METHOD)) - {"solver/mintok/"}
    assert paths
    assert [path for path in paths if not (source / path).exists()] == []
    parameters = re.findall(r"`(\w+\.(?!py|csv)\w+)`", METHOD)
    assert parameters
    assert [name for name in parameters if f"| `{name}` |" not in prose(DOCS / "api.md")] == []


def test_the_worked_example_prints_what_the_page_says(capsys):
    ((code, printed),) = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", METHOD, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_the_picture_shows_the_plain_lps_point_and_an_optimum():
    points = []
    corpus = mintok.Corpus.from_counts(WORDS)
    mintok.solve(corpus, 258, max_token_length=2, lp="highs", cuts=[lambda at: points.append(at) or []], branch=False)
    point = points[-1]
    edges = [edge for word in (b"tea", b"eat", b"ate", b"no") for edge in point.fractional_words()[word]]
    solved = [(edge.token.decode(), "f", edge.flow) for edge in edges]
    solved += [(token, "t", point.tokens()[token.encode()]) for token in ("te", "ea", "at", "no")]

    labels = "\n".join(ElementTree.parse(DOCS / "worked-example.svg").getroot().itertext())
    drawn = re.findall(r"^(\w\w): ([ft]) = (.)$", labels, re.MULTILINE)
    above, below = drawn[: len(solved)], drawn[len(solved) :]
    assert above == [(token, variable, "½") for token, variable, _ in solved]
    assert [value for _, _, value in solved] == pytest.approx([0.5] * len(solved))
    tokenizer = mintok.Tokenizer([token.encode() for token, *setting in below if setting == ["t", "1"]])
    assert sum(count * len(tokenizer.encode(word)) for word, count in WORDS.items()) == 34
    assert re.findall(r"leaves (\d+) tokens", labels) == ["33", "34"]


@pytest.mark.parametrize(("middle_byte", "cut", "bound"), [(1, 0, 33), (0, 2, 34)])
def test_the_examples_multipliers_prove_their_bound_and_no_more(middle_byte, cut, bound):
    word = [0, middle_byte, 0]
    proof = {"scale": 1, "budget": 6, "cover": [*word, *word, 0, 0, *word], "cuts": [0], "prices": [cut]}
    certificate = {
        "format_version": 1,
        "vocab_size": 258,
        "tokens": 34,
        "lower_bound": bound,
        "scope": {"special_tokens": [], "max_token_length": 2, "min_count": 1},
        "words": [[word.encode().hex(), count] for word, count in WORDS.items()],
        "special_count": 0,
        "vocabulary_hex": [b"no".hex(), b"te".hex()],
        "colours": [token.hex() for token in (b"at", b"ea", b"te")],
        "cuts": [["overlap-cycle", [[index, [0, 2], [1, 2]] for index in (3, 1, 0)]]],
        "tree": [{"proof": proof}],
    }
    assert check_certificate(certificate).lower_bound == bound
    with pytest.raises(Rejected):
        check_certificate({**certificate, "lower_bound": bound + 1})
