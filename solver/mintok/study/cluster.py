"""What counting and sweeping share of their use of a Dask cluster. Dask is optional, and loads on first use."""

import importlib.util
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import mintok
from mintok.errors import InputError

if TYPE_CHECKING:
    import distributed

CONNECT_SECONDS = 10


def require_dask() -> None:
    if importlib.util.find_spec("distributed") is None:
        raise InputError('`scheduler` needs Dask: in the folder of mintok\'s source, run pip install ".[cluster]"')


def connect(address: str, say: Callable[[str], None]) -> "distributed.Client":
    require_dask()
    import distributed

    if not address.strip():
        # Given no address, Dask would start a cluster of its own.
        raise InputError("`scheduler` needs an address, such as tcp://studio.local:8786")
    # Dask logs a traceback for each connection that drops. The command says what matters in a line.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        # A client that fails on a malformed address hangs when it is collected.
        distributed.comm.resolve_address(address)
        if not 0 < distributed.comm.get_address_host_port(address)[1] < 2**16:
            raise ValueError("a port is a number from 1 to 65535")
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    if not client.nthreads():
        say("The scheduler has no workers yet. The work starts when one joins.")
    return client


def require_version(version: str) -> None:
    """For a task to call, with the version that sent it."""
    if version != mintok.__version__:
        raise InputError(f"a worker has mintok {mintok.__version__}, and the command has {version}")


def describe_failure(error: BaseException) -> str:
    """Of a task, from whatever its future raised."""
    import distributed

    if isinstance(error, distributed.KilledWorker):
        return "each worker that tried it died, perhaps for want of memory"
    return str(error) if isinstance(error, InputError) else f"its worker raised {type(error).__name__}: {error}"
