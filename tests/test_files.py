"""A file appears whole or not at all."""

import errno
import fcntl
import os
from pathlib import Path

import pytest

from mintok import InputError
from mintok.files import reading_record, write_atomically, writing_atomically


def test_a_stream_replaces_the_file_only_at_its_end(tmp_path):
    path = tmp_path / "ids"
    path.write_bytes(b"old")
    with writing_atomically(path) as file:
        file.write(b"??w")
        file.seek(0)
        file.write(b"ne")
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new" and os.listdir(tmp_path) == ["ids"]


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), InputError)]
)
def test_a_stream_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "ids"
    path.write_bytes(b"old")
    with pytest.raises(raised), writing_atomically(path) as file:
        file.write(b"new")
        raise failure
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["ids"]


def test_a_folder_in_the_way_is_found_before_the_work(tmp_path):
    with pytest.raises(InputError, match="Is a directory"), writing_atomically(tmp_path):
        pytest.fail("the work began")


@pytest.mark.parametrize(("answer", "expected"), [(0, b"new"), (errno.ENOTSUP, b"new"), (errno.EIO, b"old")])
def test_the_drive_is_flushed_before_the_rename_where_the_system_has_a_call_for_it(
    tmp_path, monkeypatch, answer, expected
):
    path, calls = tmp_path / "file", []
    path.write_bytes(b"old")

    def control(handle, request):
        calls.append((request, os.pread(handle, 9, 0), path.read_bytes()))
        if answer:
            raise OSError(answer, os.strerror(answer))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    try:
        write_atomically(path, "new")
    except InputError:
        assert answer == errno.EIO
    assert calls == [(51, b"new", b"old")] and path.read_bytes() == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"format_version": 3}, "a.json has format_version 3, and this mintok reads up to 2"),
        ({"size": "1"}, "a.json has format_version None"),
        ({"format_version": 1}, "a.json is damaged: it has no 'size'"),
        ({"format_version": 2, "size": "many"}, "a.json is damaged: invalid literal"),
    ],
)
def test_a_stored_record_that_is_newer_or_damaged_is_named(record, message):
    with pytest.raises(InputError, match=message), reading_record(Path("a.json"), record, 2):
        int(record["size"])
