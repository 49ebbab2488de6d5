"""Reading and writing files, with failures as messages. A file appears whole or not at all."""

import contextlib
import errno
import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from mintok.errors import InputError

LOCK_NAME = ".mintok.lock"


@contextlib.contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Report an OSError in the block as "cannot ACTION", with its cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {action}: {error.strerror or error}") from error


@contextlib.contextmanager
def writing_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a seekable file that replaces `path` at the end. On any failure the old file stays as it was.

    Any OSError in the block is reported as a failure to write `path`.
    """
    with trying_to(f"write {path}"), partial_beside(path) as partial:
        with staging(partial, path) as file:
            yield file
        os.replace(partial, path)


def write_atomically(path: Path, content: bytes | str) -> None:
    with writing_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def staging(staged: Path, target: Path) -> Iterator[BinaryIO]:
    """Write a file that is to be renamed to `target`, and flush it to the drive."""
    if target.is_dir():  # the rename would find this out only after all the work
        raise IsADirectoryError(errno.EISDIR, f"{target.name}: {os.strerror(errno.EISDIR)}")
    with open(staged, "w+b") as file:
        with contextlib.suppress(OSError):  # there is no old file, or the file system has no modes
            shutil.copymode(target, staged)  # a private file stays private
        yield file
        file.flush()
        os.fsync(file.fileno())
        # On macOS, fsync leaves the data in the drive's own cache. Some file systems, such as SMB, can do no more.
        if hasattr(fcntl, "F_FULLFSYNC"):
            try:
                fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            except OSError as error:
                if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL):
                    raise


@contextlib.contextmanager
def partial_beside(path: Path, is_folder: bool = False) -> Iterator[Path]:
    """A hidden file or folder in which to prepare `path`. Those that killed processes have left are removed first.

    Each is locked for as long as its process lives, which tells the two apart.
    """
    is_partial = re.compile(rf"\.{re.escape(path.name)}(\.\d+)?\.partial").fullmatch
    for name in filter(is_partial, os.listdir(path.parent)):
        with contextlib.suppress(OSError), _locked(path.parent / name):
            _remove(path.parent / name)
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    with contextlib.ExitStack() as stack:
        stack.callback(_remove, partial)
        partial.mkdir(exist_ok=True) if is_folder else partial.touch()
        with contextlib.suppress(OSError):  # some network file systems have no locks
            stack.enter_context(_locked(partial))
        yield partial


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextlib.contextmanager
def locking_folder(folder: Path, user: str) -> Iterator[None]:
    """Keep any other `user` out of a folder. The system drops the lock when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another {user} is using {folder}") from None
    except OSError:
        pass  # some network file systems have no locks; a folder that cannot be written is reported at the first write
    try:
        yield
    finally:
        # While the lock is held, since filelock gives up a file that was removed under it.
        with contextlib.suppress(OSError):
            (folder / LOCK_NAME).unlink()
        lock.release()


def make_folder(folder: Path) -> Path:
    with trying_to(f"make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def read_file(path: Path) -> bytes:
    with trying_to(f"read {path}"):
        return path.read_bytes()


def read_json_object(path: Path) -> dict[str, Any]:
    content = read_file(path)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} does not hold a JSON object")
    return data


@contextlib.contextmanager
def reading_record(path: Path, record: dict[str, Any], newest_version: int) -> Iterator[None]:
    """Refuse a stored record of an unknown version. Whatever the block finds missing or malformed is damage."""
    if (version := record.get("format_version")) not in range(1, newest_version + 1):
        raise InputError(f"{path} has format_version {version!r}, and this mintok reads up to {newest_version}")
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        if hasattr(error, "errors"):  # pydantic's, whose own text runs to many lines
            reason = "{loc[0]}: {msg}".format_map(error.errors()[0])
        raise InputError(f"{path} is damaged: {reason}") from error
