"""mintok replaces or deletes only what it wrote itself, and only where nothing is lost, unless it is forced."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

import mintok
from mintok.files import partial_beside
from mintok_check import check_run

TEXT = "the theatre, then the other theatre\n" * 3
SOLVE = "solve a.txt --vocab-size 260 --out run"


@pytest.fixture(autouse=True)
def text(command):
    Path("a.txt").write_text(TEXT)


def write(**files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def everything(folder="."):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def refused(command, line):
    """The message of a command that must change nothing."""
    before, outcome = everything(), command(line)
    assert outcome.status == 2 and everything() == before
    return outcome.errors


def auto_tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    ("line", "taken"),
    [
        ("pack run a.txt --out ids.bin", "ids.bin"),
        ("count a.txt --out a.counts", "a.counts"),
        ("export-model a.txt --vocab-size 258 --out model.lp", "model.lp"),
        ("bpe a.txt --vocab-size 258 --out out", "out/merges.txt"),
        ("export run --out out", "out/tokenizer.json"),
        ("solve a.txt --vocab-size 258 --out out", "out/tokenizer_config.json"),
        ("solve a.txt --vocab-size 258 --out out", "out/rounds.csv"),
        ("gap run a.txt --out out", "out/gap.json"),
        pytest.param("report run --out out", "out/report.html", marks=pytest.mark.slow),
        pytest.param("report run --out out", "out/report/bounds.pdf", marks=pytest.mark.slow),
    ],
)
def test_a_file_in_the_way_needs_force_and_keeps_its_mode(command, line, taken):
    command(SOLVE)
    write(**{taken: "mine", "out/notes.md": "mine"})
    os.chmod(taken, 0o600)
    assert "--force" in refused(command, line)
    assert command(f"{line} --force").status == 0
    assert Path(taken).read_bytes() != b"mine" and Path("out/notes.md").read_text() == "mine"
    assert stat.S_IMODE(os.stat(taken).st_mode) == 0o600 or taken == "out/gap.json"


@pytest.mark.slow
def test_a_report_replaces_its_own_files_unless_they_were_edited(command, monkeypatch):
    monkeypatch.setattr("mintok.study.report.page.MOST_EMBEDDED_BYTES", 400)
    command(f"{SOLVE} --held-out a.txt")
    mine = {"paper/report/gap.pdf": "mine", "paper/report/sources.tex": "mine"}
    write(**mine)
    assert command("report run --out paper").status == 0 and Path("paper/report/held-out.csv").exists()
    command(f"{SOLVE} --force")
    assert command("report run --out paper").status == 0 and not Path("paper/report/held-out.csv").exists()
    assert {name: Path(name).read_text() for name in mine} == mine
    for name in ("report.html", "report/optimum.tex", "report/bounds.svg"):
        as_written = (path := Path("paper", name)).read_bytes()
        for edited in (as_written.replace(b"e", b"E", 1), as_written + b"more"):
            path.write_bytes(edited)
            assert name in refused(command, "report run --out paper")
        path.write_bytes(as_written)


@pytest.mark.parametrize("name", ["tokenizer.json", "special_tokens_map.json", "chat_template.jinja", "vocab.json"])
def test_resume_without_a_checkpoint_is_refused_as_a_new_run_is(command, name):
    write(**{f"run/{name}": "{}"})
    assert refused(command, f"{SOLVE} --resume") == refused(command, SOLVE)


@pytest.mark.slow
def test_resume_keeps_what_transformers_set_and_refuses_to_erase_added_tokens(command):
    command(f"{SOLVE} --eos <e> --time-limit 0")
    theirs = auto_tokenizer("run")
    theirs.pad_token, theirs.model_max_length = "<e>", 77
    theirs.chat_template = {"default": "{{ 'a' }}", "tool_use": "{{ 'b' }}"}
    theirs.backend_tokenizer.enable_truncation(9)
    theirs.save_pretrained("run")
    write(**{"new.jinja": "{{ new }}"})
    assert "--force" in refused(command, f"{SOLVE} --eos <e> --resume --chat-template new.jinja")
    assert command(f"{SOLVE} --eos <e> --resume --json").json["status"] == "optimal"
    assert command("export run --out alone").status == 0
    for kept in map(auto_tokenizer, ["run", "alone"]):
        assert (kept.pad_token, kept.model_max_length, kept.chat_template) == ("<e>", 77, theirs.chat_template)
        assert kept.backend_tokenizer.truncation["max_length"] == 9
        assert len(kept(TEXT)["input_ids"]) == check_run("run").tokens
    kept.add_tokens(["Gryphon"])
    kept.save_pretrained("run")
    assert "adds the token 'Gryphon'" in refused(command, f"{SOLVE} --eos <e> --resume")


def test_resume_counts_the_held_out_text_again(command):
    write(**{"b.txt": "then they gather there"})
    first = command(f"{SOLVE} --held-out b.txt --time-limit 0 --json").json
    again = command(f"{SOLVE} --resume --json").json
    assert first["vocabulary_hex"] != again["vocabulary_hex"]
    assert again["held_out"] == command(f"{SOLVE} --held-out b.txt --resume --json").json["held_out"]
    assert again["held_out"]["tokens"] == len(mintok.Tokenizer.load("run").encode("then they gather there"))


def test_a_template_in_the_folder_stays_if_it_is_the_one_given(command):
    write(**{"run/chat_template.jinja": "{{ mine }}", "new.jinja": "{{ new }}"})
    assert "--force" in refused(command, f"{SOLVE} --chat-template new.jinja")
    assert command(f"{SOLVE} --chat-template run/chat_template.jinja").status == 0
    assert Path("run/chat_template.jinja").read_text() == mintok.Tokenizer.load("run").chat_template == "{{ mine }}"


@pytest.mark.slow
def test_force_leaves_nothing_of_the_old_run_and_all_that_is_the_users(command):
    command(SOLVE)
    fresh = everything("run").keys()
    command("report run")
    stale = ["chat_template.jinja", "additional_chat_templates/tools.jinja", "added_tokens.json", "gap.json"]
    write(**{f"run/{name}": "{{ old }}" for name in [*stale, "report/notes.tex", "model.safetensors"]})
    assert command(f"{SOLVE} --force").status == 0
    assert everything("run").keys() == {*fresh, "report/notes.tex", "model.safetensors"}
    assert not Path("run/additional_chat_templates").exists()


@pytest.mark.slow
def test_a_report_goes_only_when_resuming_changes_the_result(command):
    command(f"{SOLVE} --time-limit 0")
    for is_kept in (False, True):
        command("report run")
        assert command(f"{SOLVE} --resume").status == 0
        assert Path("run/report.html").exists() == Path("run/report").exists() == is_kept


def test_a_forced_run_that_was_killed_resumes_without_the_old_runs_roles(command):
    command(f"{SOLVE} --eos <old>")
    command("solve a.txt --vocab-size 260 --out new --time-limit 0")
    shutil.copy("new/checkpoint.npz", "run")
    assert command(f"{SOLVE} --resume").status == 0 and mintok.Tokenizer.load("run").special_tokens == ()


def test_a_resumed_run_that_was_killed_under_another_unicode_version_is_still_one_run(command):
    command(f"{SOLVE} --time-limit 0")
    result = json.loads(Path("run/result.json").read_text())
    result["scope"]["unicode"] = "9.0.0"
    write(**{"run/result.json": json.dumps(result), "run/chat_template.jinja": "{{ mine }}"})
    assert command(f"{SOLVE} --resume").status == 0 and Path("run/chat_template.jinja").read_text() == "{{ mine }}"


def test_a_models_config_is_never_left_to_overrule_the_tokenizer(command):
    write(**{"run/config.json": '{"model_type": "qwen2"}'})
    assert "single bytes" in refused(command, f"{SOLVE} --force")
    with pytest.raises(mintok.InputError, match="single bytes"):
        mintok.Tokenizer([]).save("run")
    write(**{"run/config.json": '{"model_type": "llama"}'})
    assert "--force" in refused(command, SOLVE)
    assert command(f"{SOLVE} --force").status == 0 and Path("run/config.json").exists()


def test_saving_a_tokenizer_over_another_needs_force_and_takes_its_run_along(command):
    result, other = mintok.solve(mintok.Corpus.from_text(TEXT), 260, out="run"), mintok.Tokenizer([b"zz"])
    before = everything()
    assert result.tokenizer.save("run") == [] and everything() == before
    with pytest.raises(mintok.InputError, match="force=True"):
        other.save("run")
    assert everything() == before
    other.save("run", force=True)
    assert mintok.Tokenizer.load("run").vocabulary == (b"zz",)
    assert sorted(os.listdir("run")) == ["tokenizer.json", "tokenizer_config.json"]


@pytest.mark.slow
def test_a_run_in_its_own_input_folder_verifies_beside_the_users_report(command):
    write(**{"p/one.txt": TEXT, "p/report/two.txt": "other words"})
    assert command("solve p --vocab-size 260 --out p").status == command("report p").status == 0
    assert command("verify p --text p --json").json["text_bytes"] == len(TEXT) + len("other words")


def test_not_even_force_replaces_an_input(command):
    write(**{"p/merges.txt": TEXT})
    for line in ("solve p --vocab-size 260 --out p", "bpe p --vocab-size 260 --out p"):
        assert "is an input" in refused(command, f"{line} --force")


def test_what_a_killed_command_left_goes_and_what_a_living_one_writes_stays(command):
    command(SOLVE)
    write(**{".a.counts.99999999.partial": "half", ".ids.bin.99999999.partial": "half", ".mine.partial": "mine"})
    assert command("count a.txt --out a.counts").status == command("pack run a.txt --out ids.bin").status == 0
    assert [name for name in os.listdir() if name.startswith(".")] == [".mine.partial"]
    with partial_beside(Path("b.counts")) as partial:
        living = partial.rename(".b.counts.1.partial")
        assert command("count a.txt --out b.counts").status == 0 and living.exists()


def test_a_folders_name_cannot_act_on_the_terminal(command):
    line = "solve a.txt --vocab-size 260 --out \x1b[2Jrun"
    command(line)
    assert r"\x1b[2Jrun holds a finished run" in command(line).refusal
    assert "\x1b" not in command(f"{line} --resume").errors


def test_export_writes_the_tokenizer_and_none_of_the_other_words(command):
    write(**{"a.txt": f"{TEXT} hushhush"})
    summary = command(f"{SOLVE} --eos <e>").text
    assert "certificate holds the text's words" in summary and "mintok export" in summary
    assert command("export run --out alone").status == command("export run --out alone").status == 0
    files = everything("alone")
    assert files.keys() == {"tokenizer.json", "tokenizer_config.json"}
    assert not any(word in content for content in files.values() for word in (b"hush", b"hush".hex().encode()))
    assert mintok.Tokenizer.load("alone").encode(f"{TEXT}<e>") == mintok.Tokenizer.load("run").encode(f"{TEXT}<e>")
    assert json.loads(files["tokenizer_config.json"])["eos_token"] == "<e>"
    assert "holds a run" in refused(command, "export alone --out run --force")


def test_export_refuses_a_tokenizer_that_the_libraries_would_not_reproduce(command):
    result = command(rf"{SOLVE} --pattern \bt\w+ --json").json
    assert "tokenizer.json was not written" in result["warnings"][-1]
    assert "would not reproduce" in refused(command, "export run --out alone")
