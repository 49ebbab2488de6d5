"""A run's folder: one run at a time, and files that appear whole or not at all."""

import contextlib
import fcntl
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from mintok.errors import InputError
from mintok.files import PARTIAL_SUFFIX, make_folder, write_atomically
from mintok_check.claim import CERTIFICATE_NAME

RESULT_NAME = "result.json"
ROUNDS_NAME = "rounds.csv"
CHECKPOINT_NAME = "checkpoint.npz"
# The result comes last, since it marks a run as finished.
_OUTPUTS = ("tokenizer.json", "tokenizer_config.json", ROUNDS_NAME, CERTIFICATE_NAME, RESULT_NAME)
_STAGE = f".outputs{PARTIAL_SUFFIX}"


@contextlib.contextmanager
def hold_folder(folder: Path, resume: bool, force: bool) -> Iterator[None]:
    """Make the folder, lock it against a second run, and see that it can be written and holds nothing to lose."""
    is_new = not os.path.exists(folder)
    make_folder(folder)
    try:
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot open the folder {folder}: {error.strerror}") from error
    try:
        try:
            # The system drops this lock when the process ends, however it ends.
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_new = False
            raise InputError(f"another mintok run is using {folder}") from None
        except OSError:
            pass  # some network file systems have no locks
        if not resume and not force:
            _require_unused(folder)
        with _staging(folder) as stage:
            write_atomically(stage / "probe", "mintok")
        for leftover in folder.glob(f".{CHECKPOINT_NAME}.*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        yield
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()  # only if the run left nothing in it
        os.close(handle)


def _require_unused(folder: Path) -> None:
    if (folder / RESULT_NAME).exists():
        raise InputError(f"{folder} holds a finished run: --resume carries it on, and --force replaces it")
    if (folder / CHECKPOINT_NAME).exists():
        raise InputError(f"{folder} holds an unfinished run: --resume carries it on, and --force replaces it")
    for name in _OUTPUTS:
        if (folder / name).exists():
            raise InputError(f"{folder} already has a {name}: choose another folder, or --force replaces it")


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    stage = folder / _STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        stage.mkdir()
        yield stage
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        raise InputError(f"cannot write to {folder}: {getattr(cause, 'strerror', None) or error}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextlib.contextmanager
def replacing_outputs(folder: Path) -> Iterator[Path]:
    """Give a folder to write a run's files in. They replace the old ones only once all are written."""
    with _staging(folder) as stage:
        yield stage
        for name in _OUTPUTS:
            if (stage / name).exists():
                os.replace(stage / name, folder / name)
            else:
                (folder / name).unlink(missing_ok=True)


def default_folders(name: str, vocab_size: int) -> Iterator[Path]:
    """runs/NAME-SIZE, then the same with -2, -3 and so on."""
    stem = re.sub(r"[^\w-]+", "-", name.split(",")[0].split(".")[0]).strip("-")[:40] or "text"
    for number in itertools.count(1):
        yield Path("runs") / (f"{stem}-{vocab_size}" + (f"-{number}" if number > 1 else ""))
