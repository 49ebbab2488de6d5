"""A config's grid, and the naming of its mistakes before any cell starts."""

import base64
import pickle

import pytest

from mintok.formats.roles import Roles
from mintok.progress import Progress
from mintok.search.options import SearchOptions
from mintok.study.sweep.cells import plan_cells
from mintok.study.sweep.config import read_config
from sweeps import write_texts

TEXT = '\ntexts.a = { inputs = "english.txt" }\n'
SIZED = "vocab_sizes = [300]" + TEXT


def cells_of(folder, config):
    write_texts(folder)
    (folder / "sweep.toml").write_bytes(config.encode())
    return plan_cells(read_config(folder / "sweep.toml"), folder / "out", Progress())[0]


def test_the_grid_is_the_product_of_its_axes(tmp_path):
    splittings = """pretokenizers = [{ name = "none", max_token_length = 4 }, { name = "words", pattern = '\\w+' }]"""
    cells = cells_of(tmp_path, f'{splittings}\n{SIZED}[options]\nlp = ["auto", "highs"]\nbranch = false')
    assert [cell.name for cell in cells] == [
        "a_none_300_branch=false_max_token_length=4",
        "a_none_300_lp=highs_branch=false_max_token_length=4",
        "a_words_300_branch=false",
        "a_words_300_lp=highs_branch=false",
    ]
    assert cells[3].job.request.search == SearchOptions(lp="highs", branch=False, threads=1)
    assert cells[3].task.corpus.pretokenizer.pattern == r"\w+"


def test_a_cell_keeps_the_name_that_the_first_release_gave_it(tmp_path):
    options = 'min_count = 2, seed = 3, local_search = false, cuts = "same-colour, pair", whole_characters = false'
    splitting = 'pretokenizers = { name = "none", max_token_length = 4 }'
    (cell,) = cells_of(tmp_path, f"{splitting}\noptions = {{ {options} }}\n{SIZED}")
    assert cell.name == "a_none_300_cuts=same-colour,pair_local_search=false_seed=3_min_count=2_max_token_length=4"


def test_a_base_that_is_only_ranks_travels_with_its_job(tmp_path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"at", b"cat"]
    ranks = "".join(f"{base64.b64encode(token).decode()} {rank}\n" for rank, token in enumerate(tokens))
    (tmp_path / "small.tiktoken").write_text(ranks)
    (cell,) = cells_of(tmp_path, f'pretokenizers = "gpt4"\noptions.extend = "small.tiktoken"\n{SIZED}')
    assert cell.name == "a_gpt4_300_extend=small"
    assert pickle.loads(cell.job.pickled()).request.base.encoder.segment(b"cats") == [b"cat", b"s"]


def test_a_limit_holds_from_its_size_up(tmp_path):
    cells = cells_of(tmp_path, "vocab_sizes = [260, 300, 400]\ntime_limit = 5\ngap = { 300 = 0.5, 350 = inf }" + TEXT)
    rows = [cell.row("pending") for cell in cells]
    assert [(row.time_limit, row.gap_limit) for row in rows] == [(5, None), (5, 0.5), (5, None)]


def test_a_config_saved_on_windows(tmp_path):
    assert [cell.name for cell in cells_of(tmp_path, "\ufeff" + SIZED.replace("\n", "\r\n"))] == ["a_nanochat_300"]


def test_held_out_text_can_have_its_own_encoding(tmp_path):
    (tmp_path / "old.txt").write_bytes("Müller".encode("latin-1"))
    config = '[texts.a]\ninputs = "english.txt"\nheld_out = { inputs = "old.txt", encoding = "latin-1" }'
    (cell,) = cells_of(tmp_path, f"vocab_sizes = 300\n{config}")
    assert cell.held_out.words == ("Müller".encode(),)


def test_a_name_too_long_for_a_folder_is_hashed(tmp_path):
    weights = [list(range(1000, 1060)), list(range(1001, 1061))]
    inputs = [f"{number}.txt" for number in range(60)]
    for name in inputs:
        (tmp_path / name).write_text("ab")
    cells = cells_of(tmp_path, f"vocab_sizes = 257\ntexts.a = {{ inputs = {inputs}, weights = {weights} }}")
    assert len({cell.name for cell in cells}) == 2 and all(len(cell.name) < 30 for cell in cells)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("vocab_sizes = [300", "not valid TOML"),
        ("", "there is no text"),
        (TEXT, "vocab_sizes is missing"),
        ("vocab_size = 300" + TEXT, "unknown key vocab_size; did you mean vocab_sizes?"),
        ("vocab_sizes = []" + TEXT, "vocab_sizes is empty"),
        ("vocab_sizes = [300, 300]" + TEXT, "has 300 twice"),
        ('vocab_sizes = ["300"]' + TEXT, "must be a whole number, not '300'"),
        ("vocab_sizes = [true]" + TEXT, "must be a whole number"),
        ("vocab_sizes = [300, 100]" + TEXT, "size must be at least 256, not 100"),
        (SIZED + "format_version = 2", "this mintok reads 1"),
        (SIZED + "time_limit = -1", "time_limit must be at least 0"),
        (SIZED + "time_limit = nan", "time_limit must be at least 0"),
        (SIZED + "gap = { large = 1 }", "must be vocabulary sizes"),
        (SIZED + 'pretokenizers = "gpt5"', "unknown pretokenizer 'gpt5'"),
        (SIZED + 'pretokenizers = "none"', "max_token_length = 16"),
        (SIZED + 'pretokenizers = [{ name = "x", pattern = "(" }]', "not a valid regular expression"),
        (SIZED + 'pretokenizers = [{ name = "gpt2", pattern = "a" }]', "is a preset"),
        (SIZED + 'options.lp = ["highs", "cplex"]', "unknown LP engine 'cplex'"),
        (SIZED + 'options.cuts = "pair,gomory"', "unknown cut family 'gomory'"),
        (SIZED + "options.threads = 2", "unknown key options.threads"),
        (SIZED + "options.min_count = 0", "options.min_count: `min_count` must be"),
        (SIZED + "options.weights = [1, 2]", "has 2 for 1"),
        (SIZED + 'options = { require = "ab", forbid = [[], ["ab"]] }', "both `require` and `forbid`"),
        (SIZED + 'options.require_file = "lost.json"', "cannot read"),
        (SIZED + 'options.extend = "lost.json"', "lost.json"),
        (SIZED + "fair = true", "fair belongs under [options]"),
        (SIZED + 'options.fair = true\ntexts.b = { inputs = "english.txt", fair = false }', "keep one"),
        (SIZED + "options.parameters.cuts.idle = 1", "options.parameters: unknown parameter 'cuts.idle'"),
        (SIZED + "options.parameters.cuts.idle_rounds = [1, -1]", "cuts.idle_rounds must be a whole number"),
        (SIZED + "pretokenizers = [3]", "must be a string or a table, not 3"),
        (SIZED + "options.time_limit = 5", "time_limit belongs at the top"),
        (SIZED + '[texts.b]\ninputs = "english.txt"\ngap = 1', "gap belongs at the top"),
        (SIZED + 'texts.b = "english.txt"', "texts.b must be a table"),
        (SIZED + 'texts.b = { inputs = "lost.txt" }', "lost.txt: no such file"),
        (SIZED + 'texts.b = { inputs = "english.txt", held_out = "lost.txt" }', "lost.txt: no such file"),
        (SIZED + 'texts.b = { inputs = "english.txt", encoding = "klingon" }', "klingon"),
        (SIZED + 'texts.b = { inputs = "-" }', "must name files or folders"),
        (SIZED + 'texts."../b" = { inputs = "english.txt" }', "a name that suits a folder"),
        (SIZED + 'texts.A = { inputs = "english.txt" }', "would share the folder"),
        (SIZED + '"\\u001b[31m" = 1', r"unknown key \x1b[31m"),
    ],
)
def test_a_mistake_is_named_and_nothing_starts(command, tmp_path, config, message):
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(config)
    assert message in command("sweep sweep.toml --out out").refusal
    assert not (tmp_path / "out").exists()


def test_a_text_s_roles_are_special_tokens_and_reach_the_solver(tmp_path):
    (tmp_path / "chat.jinja").write_text("{{ messages }}")
    text = 'inputs = "english.txt", eos = "</s>", chat_template = "chat.jinja"'
    (cell,) = cells_of(tmp_path, f"vocab_sizes = 300\ntexts.a = {{ {text} }}")
    assert cell.task.corpus.special_tokens == ("</s>",)
    assert cell.job.request.roles == Roles(eos="</s>", chat_template="{{ messages }}")
