"""Running jobs on a Dask cluster, and bringing their checkpoints and results home."""

import contextlib
import logging
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import distributed
from distributed.comm import get_address_host_port, resolve_address

import mintok
from mintok.errors import InputError, SolverError
from mintok.files import make_folder, read_file, write_atomically
from mintok.run.folder import CHECKPOINT_NAME, RESULT_NAME, put_resumed_run
from mintok.study.sweep import remote
from mintok.study.sweep.job import LOG_NAME, POLL_SECONDS, Ended, Job, Started
from mintok.study.sweep.machine import MACHINE_NAME
from mintok_check.listing import TOKENIZER_FILES

CONNECT_SECONDS = 10
FETCH_SECONDS = 2


@dataclass
class _Submitted:
    future: distributed.Future
    stamp: int = 0
    # The attempt whose checkpoint the sweep has fetched.
    fetched_from: str | None = None
    # The download of the finished task's files.
    download: Future[Any] | None = None


def connect(address: str) -> distributed.Client:
    if not address.strip():
        # Given no address, Dask would start a cluster of its own.
        raise InputError("`scheduler` needs an address, such as tcp://studio.local:8786")
    # Dask logs a traceback for each connection that drops. The sweep says what matters in a line.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        # A client that fails on a malformed address hangs when it is collected.
        resolve_address(address)
        if not 0 < get_address_host_port(address)[1] < 2**16:
            raise ValueError("a port is a number from 1 to 65535")
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def run_on_cluster(
    jobs: Mapping[Path, Job], address: str, say: Callable[[str], None]
) -> Generator[Started | Ended, None, None]:
    """Closing the generator cancels the jobs that are left."""
    with connect(address) as client:
        if not client.nthreads():
            say("The scheduler has no workers yet. The cells start when one joins.")
        submitted = {folder: _submit(client, folder, job) for folder, job in jobs.items()}
        requests: dict[str, Future[Any]] = {}
        started: set[Path] = set()
        asked_at = time.monotonic()
        # Whatever needs a worker's answer runs in the background: a Mac that sleeps neither answers nor hangs up.
        while submitted:
            for folder, entry in list(submitted.items()):
                if entry.download is None and entry.future.done():
                    entry.download = _in_background(entry.future.result)
                if entry.download is not None and entry.download.done():
                    submitted.pop(folder).future.release()
                    yield Ended(folder, _collect(entry.download, folder))
            snapshots = _take_snapshots(requests)
            for folder, entry in submitted.items():
                if str(entry.future.key) in snapshots and folder not in started:
                    started.add(folder)
                    yield Started(folder)
            for folder in _save_checkpoints(snapshots, submitted):
                say(f"{folder.name} lost its worker, and carries on from its last checkpoint.")
                submitted[folder].future.cancel()
                submitted[folder] = _submit(client, folder, jobs[folder])
            if time.monotonic() > asked_at + FETCH_SECONDS:
                _ask_for_snapshots(client, submitted, requests)
                asked_at = time.monotonic()
            time.sleep(POLL_SECONDS)


def _in_background(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Future[Any]:
    """On a daemon thread, since Python would wait at its exit for a pool's thread that waits for a sleeping worker."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(*arguments, **keywords))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _submit(client: distributed.Client, folder: Path, job: Job) -> _Submitted:
    # With the tokenizer, so that the worker keeps what was set in it, or refuses as a run here would.
    names = (CHECKPOINT_NAME, LOG_NAME, *TOKENIZER_FILES)
    files = {name: read_file(folder / name) for name in names if (folder / name).exists()}
    key = f"mintok-{uuid.uuid4().hex}"
    with warnings.catch_warnings():
        # Data that is scattered, as the warning advises, would die with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return _Submitted(client.submit(remote.solve_on_worker, mintok.__version__, job.pickled(), files, key=key))


def _collect(download: Future[Any], folder: Path) -> str | None:
    """Write a finished task's files into `folder`, and return why its job failed."""
    try:
        files, failure = download.result()
    except CancelledError as error:
        raise SolverError("the scheduler has gone; run the sweep again to carry on") from error
    except distributed.KilledWorker:
        return "each worker that tried it died"
    except Exception as error:  # whatever a worker raises, it must cost this cell alone
        return f"its worker raised {type(error).__name__}: {error}"
    # The result comes last, since it marks a run as finished.
    contents = {Path(name).name: files[name] for name in sorted(files, key=lambda name: name == RESULT_NAME)}
    try:
        for name in contents.keys() & {CHECKPOINT_NAME, LOG_NAME, MACHINE_NAME}:
            write_atomically(make_folder(folder) / name, contents.pop(name))
        if RESULT_NAME in contents:
            put_resumed_run(folder, contents, is_same_result=False)
    except InputError as error:
        return str(error)
    return str(failure) if failure else None


def _ask_for_snapshots(
    client: distributed.Client, submitted: Mapping[Path, _Submitted], requests: dict[str, Future[Any]]
) -> None:
    """Add a request for each worker that has answered its last."""
    stamps = {str(entry.future.key): entry.stamp for entry in submitted.values()}
    with contextlib.suppress(OSError, CancelledError, RuntimeError):  # a lost scheduler shows in the futures
        for worker in client.nthreads().keys() - requests.keys():
            requests[worker] = _in_background(client.run, remote.snapshots, CHECKPOINT_NAME, stamps, workers=[worker])


def _take_snapshots(requests: dict[str, Future[Any]]) -> dict[str, remote.Snapshot]:
    """Remove the requests that have ended, and return their answers by task."""
    found: dict[str, remote.Snapshot] = {}
    for worker in [worker for worker, request in requests.items() if request.done()]:
        request = requests.pop(worker)
        if request.exception() is None:  # a lost worker shows in the next snapshot of its task
            found |= request.result().get(worker, {})
    return found


def _save_checkpoints(snapshots: Mapping[str, remote.Snapshot], submitted: Mapping[Path, _Submitted]) -> list[Path]:
    """Save each new checkpoint. Returns the folders whose tasks Dask has restarted from an older one."""
    restarted = []
    for folder, entry in submitted.items():
        if (snapshot := snapshots.get(str(entry.future.key))) is None:
            continue
        if entry.fetched_from not in (None, snapshot.attempt):
            restarted.append(folder)
        elif snapshot.content is not None and not _holds(folder / CHECKPOINT_NAME, snapshot.content):
            write_atomically(make_folder(folder) / CHECKPOINT_NAME, snapshot.content)
            entry.fetched_from = snapshot.attempt
        entry.stamp = snapshot.stamp
    return restarted


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and read_file(path) == content
