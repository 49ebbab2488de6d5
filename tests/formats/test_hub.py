"""The hub, through its own library and a server on the loopback that stands for it."""

import hashlib
import http.server
import json
import threading

import huggingface_hub
import pytest

from bases import like_gpt2
from foreign import save_ranks
from mintok import Base, InputError
from mintok.formats.importing import load_tokenizer


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path.partition("?")[0].rpartition("/")[2], 404)
        is_error = isinstance(content, int)
        self.send_response(content if is_error else 200)
        self.server.asked.append(self.path)
        headers = {"X-Repo-Commit": "c" * 40, "Content-Length": 0 if is_error else len(content)}
        if content == 404 and self.server.is_mirror:
            del headers["X-Repo-Commit"]
        elif content == 404:
            headers["X-Error-Code"] = "EntryNotFound"
        elif not is_error:
            headers["ETag"] = hashlib.sha256(content).hexdigest()
        for header in headers.items():
            self.send_header(*map(str, header))
        self.end_headers()
        if self.command == "GET" and not is_error:
            self.wfile.write(content)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture(params=["hub", "mirror"])
def hub(tmp_path, monkeypatch, request):
    """Set its `files` to their contents or to a status. `go_offline` stands for HF_HUB_OFFLINE=1."""
    server = http.server.HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    download, options = huggingface_hub.hf_hub_download, {"endpoint": f"http://127.0.0.1:{server.server_port}"}
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda *names, **given: download(*names, **given, **options)
    )
    monkeypatch.setattr(huggingface_hub, "list_repo_tree", huggingface_hub.HfApi(options["endpoint"]).list_repo_tree)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the library's attempts
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    config = {"eos_token": "<|end|>", "chat_template": "{{ messages }}"}
    server.files = {
        "tokenizer.json": like_gpt2().to_str().encode(),
        "tokenizer_config.json": json.dumps(config).encode(),
    }
    server.asked, server.go_offline = [], lambda: options.update(local_files_only=True)
    server.is_mirror = request.param == "mirror"
    yield server
    server.shutdown()
    server.server_close()


def test_a_base_that_was_fetched_works_offline_with_its_roles(hub):
    online = Base.load("hf:owner/name").parts.roles
    assert (online.eos, online.chat_template) == ("<|end|>", "{{ messages }}")
    hub.go_offline()
    assert Base.load("hf:owner/name").parts.roles == online


def test_a_config_that_was_never_fetched_is_not_taken_for_absent(hub):
    size = load_tokenizer("hf:owner/name").vocab_size
    hub.go_offline()
    assert load_tokenizer("hf:owner/name").vocab_size == size
    with pytest.raises(InputError, match=r"cannot fetch hf:owner/name: .*tokenizer_config\.json"):
        Base.load("hf:owner/name")


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja"])
def test_a_failing_hub_is_an_error(hub, name):
    hub.files[name] = 503
    with pytest.raises(InputError, match=f"cannot fetch hf:owner/name: .*{name}"):
        Base.load("hf:owner/name")


def test_named_templates_are_fetched_or_the_base_is_refused(hub):
    listed = [{"type": "file", "path": "additional_chat_templates/rag.jinja", "size": 7, "oid": "a"}]
    hub.files |= {"chat_template.jinja": b"{{ 1 }}", "rag.jinja": b"{{ 2 }}", "additional_chat_templates": 403}
    with pytest.raises(InputError, match=r"cannot fetch hf:owner/name: .*additional_chat_templates"):
        Base.load("hf:owner/name")
    for answer in (json.dumps(listed).encode(), 403):
        hub.files["additional_chat_templates"] = answer
        assert Base.load("hf:owner/name").parts.files["additional_chat_templates/rag.jinja"] == "{{ 2 }}"


def test_a_repository_without_tokenizer_json_loads_offline_too(hub, tmp_path):
    hub.files = {}
    with pytest.raises(InputError, match="has none of"):
        load_tokenizer("hf:owner/empty")
    save_ranks(tmp_path / "ranks", [b"ab"])
    hub.files["tokenizer.model"] = (tmp_path / "ranks").read_bytes()
    imported = load_tokenizer("hf:owner/name@v2")
    assert (imported.name, imported.learned_tokens) == ("hf:owner/name@v2", [b"ab"])
    assert "/owner/name/resolve/v2/tokenizer.model" in hub.asked
    hub.go_offline()
    assert load_tokenizer("hf:owner/name@v2").learned_tokens == [b"ab"]
    with pytest.raises(InputError, match="cannot fetch"):
        load_tokenizer("hf:owner/other")


@pytest.mark.parametrize("hub", ["hub"], indirect=True)
def test_a_cache_that_another_program_filled_need_not_know_of_every_format(hub):
    hub.files = {"vocab.json": b'{"a": 0, "aa": 1}', "merges.txt": b"a a\n"}
    with pytest.raises(huggingface_hub.errors.EntryNotFoundError):
        huggingface_hub.hf_hub_download("owner/name", "tokenizer.json")
    for name in hub.files:
        huggingface_hub.hf_hub_download("owner/name", name)
    hub.go_offline()
    assert load_tokenizer("hf:owner/name").learned_tokens == [b"aa"]
