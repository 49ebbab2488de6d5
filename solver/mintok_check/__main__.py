import argparse
import os
import sys

from mintok_check.command import UNREADABLE, add_arguments, answer


def write(descriptor: int, text: str) -> OSError | None:
    """Past Python's own streams, which would raise again at exit and change the status."""
    try:
        if text:
            with open(descriptor, "w", encoding="utf-8", errors="backslashreplace", closefd=False) as stream:
                stream.write(text)
    except OSError as error:
        return error
    return None


parser = argparse.ArgumentParser(prog="python -m mintok_check", description="Check a mintok certificate.")
add_arguments(parser)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Integers need none of its threads, or their memory.
try:
    status, output, remarks = answer(parser.parse_args())
except KeyboardInterrupt:
    sys.exit(130)
write(2, remarks)
# A reader that has closed its pipe has what it wanted.
if (lost := write(1, output)) and not isinstance(lost, BrokenPipeError):
    write(2, f"error: cannot write to standard output: {lost.strerror}\n")
    status = status or UNREADABLE
sys.exit(status)
