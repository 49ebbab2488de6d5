"""The baseline of the benchmark: HiGHS's MIP solver on the textbook flow integer program, on one thread.

    python -m experiments.baseline BOOK --vocab-size N [--time-limit SECONDS]

Prints one JSON object. `status` is "optimal" or "time_limit", by HiGHS's word alone; `tokens` and `lower_bound` are
null where it has none yet. `seconds` runs from reading the book, and the time limit covers HiGHS alone.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Sequence
from typing import Any

from mintok.cli.messages import prepare_messages, tell
from mintok.cli.request_flags import read_task
from mintok.cli.solve import add_task_options
from mintok.errors import InputError, SolverError
from mintok.lp.flow import flow_problem, flow_program
from mintok.lp.highs.library import solve_program
from mintok.problem.task import Task

STATUSES = {"Optimal": "optimal", "Time limit reached": "time_limit"}
# HiGHS's bound is a float, and may lie this far above the whole number that it stands for.
BOUND_NOISE = 1e-4


def solve_baseline(task: Task, time_limit: float) -> dict[str, Any]:
    program = flow_program(flow_problem(task), task.goal.constant(task.corpus))
    outcome = solve_program(program, {"mip_rel_gap": 0.0, "time_limit": time_limit})
    if outcome.status not in STATUSES:
        raise SolverError(f"HiGHS ended with: {outcome.status}")
    # With no candidate token the program is an LP, which has no MIP bound.
    bound = outcome.mip_bound if program.integers else outcome.objective if outcome.optimal else -math.inf
    return {
        "status": STATUSES[outcome.status],
        "tokens": round(outcome.objective) if len(outcome.values) and math.isfinite(outcome.objective) else None,
        "lower_bound": math.ceil(bound - BOUND_NOISE) if math.isfinite(bound) else None,
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_task_options(parser)
    parser.add_argument("--time-limit", type=float, default=math.inf, metavar="SECONDS")
    prepare_messages(parser)
    args = parser.parse_args(argv)
    started = time.monotonic()
    try:
        if not args.time_limit >= 0:
            raise InputError(f"the time limit must be a number of at least 0, not {args.time_limit}")
        result = solve_baseline(read_task(args), args.time_limit)
    except (InputError, SolverError) as error:
        tell("error", [str(error)], args)
        return 2 if isinstance(error, InputError) else 1
    print(json.dumps(result | {"seconds": round(time.monotonic() - started, 3)}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
