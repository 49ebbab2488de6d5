"""The process that `job` starts: it takes a job on standard input, and solves it into the folder that it is given."""

import json
import os
import pickle
import sys
import threading
from pathlib import Path

import mintok
from mintok.files import write_atomically
from mintok.study.sweep.job import OUT_OF_MEMORY, STOPPED, Job
from mintok.study.sweep.machine import MACHINE_NAME, describe_machine


def main(folder: Path) -> int:
    job: Job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    return solve_job(job, folder)


def solve_job(job: Job, folder: Path) -> int:
    """Returns the exit status."""
    try:
        write_atomically(folder / MACHINE_NAME, json.dumps(describe_machine(), indent=1) + "\n")
        result = mintok.solve(job.corpus, job.vocab_size, out=folder, resume=True, progress=True, **job.arguments)
    except (mintok.InputError, mintok.SolverError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print(f"error: {OUT_OF_MEMORY}", file=sys.stderr)
        return 1
    return STOPPED if result.status == "interrupted" else 0


def _leave_with_parent() -> None:
    """However the parent ends, its pipe closes. Leaving at once frees the folder for the next sweep."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(STOPPED)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
