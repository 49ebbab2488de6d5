"""The benchmark's rival in proving: HiGHS's MIP solver on the program that `mintok export-model` writes, on one thread.

    python -m experiments.baseline BOOK --vocab-size N [--time-limit SECONDS] [other options of export-model]

Prints one JSON object. `status` is "optimal" or "time_limit", by HiGHS's word alone; `tokens` and `lower_bound` are
null where it has none yet. `seconds` runs from reading the book, and the time limit covers HiGHS alone.
"""

import argparse
import contextlib
import json
import math
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import highspy

from mintok import cli

# HiGHS's bound is a float, and may lie this far above the whole number that it stands for.
BOUND_NOISE = 1e-4


def solve_file(path: str, time_limit: float) -> dict[str, Any]:
    highs = highspy._core._Highs()  # the class over it prints a banner before it can be silenced
    for name, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "time_limit": time_limit}.items():
        highs.setOptionValue(name, value)
    highs.readModel(path)
    highs.run()
    status, info = highs.modelStatusToString(highs.getModelStatus()), highs.getInfo()
    if status not in ("Optimal", "Time limit reached"):
        raise SystemExit(f"HiGHS ended with: {status}")
    tokens = round(info.objective_function_value) if highs.getSolution().value_valid else None
    if status == "Optimal":
        return {"status": "optimal", "tokens": tokens, "lower_bound": tokens}
    bound = math.ceil(info.mip_dual_bound - BOUND_NOISE) if math.isfinite(info.mip_dual_bound) else None
    return {"status": "time_limit", "tokens": tokens, "lower_bound": bound}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--time-limit", type=float, default=math.inf, metavar="SECONDS")
    args, task = parser.parse_known_args(argv)
    if not args.time_limit >= 0:
        print(f"error: the time limit must be a number of at least 0, not {args.time_limit}", file=sys.stderr)
        return 2
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        if status := cli.main(["export-model", *task, "--out", model := f"{folder}/model.mps"]):
            return status
        result = solve_file(model, args.time_limit)
    print(json.dumps(result | {"seconds": round(time.monotonic() - started, 3)}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
