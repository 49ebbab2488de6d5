import argparse
import sys

from mintok_check.command import add_arguments, run

parser = argparse.ArgumentParser(prog="python -m mintok_check", description="Check a mintok certificate.")
add_arguments(parser)
try:
    sys.exit(run(parser.parse_args()))
except KeyboardInterrupt:
    sys.exit(130)
