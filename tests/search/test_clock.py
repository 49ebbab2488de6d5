"""Compiling a kernel costs a search neither its time limit nor its Ctrl-C."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from numba.extending import overload

from mintok.kernel import kernel
from mintok.search.clock import Abandoned, Clock


def kernel_that(act):
    """A kernel with no cache, whose compilation calls `act` once for each type of argument."""

    def hook(number):
        pass

    @overload(hook)
    def compile_hook(number):
        act()
        return lambda number: number

    names = {"hook": hook}
    exec("def same(number): return hook(number)", names)
    return kernel(names["same"])


def test_no_compilation_counts_against_the_time_limit_and_the_first_is_announced(monkeypatch):
    now, events = [100.0], []
    monkeypatch.setattr("mintok.search.clock.time", SimpleNamespace(monotonic=lambda: now[0]))
    clock = Clock(5, now[0])

    def take_a_minute():
        now[0] += 60
        events.append(clock.stop())

    same = kernel_that(take_a_minute)
    with clock.watching_compilation(lambda: events.append("announced")), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(same, [7, 8])) == [7, 8]
        assert events[:2] == ["announced", False] and not clock.stop()
        assert same(0.5) == 0.5
    assert events.count("announced") == 1 and not clock.stop()
    now[0] += 5
    assert clock.stop()


def test_after_an_interrupt_no_thread_starts_to_compile():
    clock = Clock(None, time.monotonic())
    clock.interrupted = True
    with (
        clock.watching_compilation(),
        clock.abandoning_compilation(),
        ThreadPoolExecutor(1) as pool,
        pytest.raises(Abandoned),
    ):
        pool.submit(kernel_that(pytest.fail), 7).result()


def test_an_interrupt_leaves_the_compilation_in_hand():
    clock = Clock(None, time.monotonic())
    same = kernel_that(lambda: clock.interrupted or signal.raise_signal(signal.SIGTERM))
    with (
        clock.watching_compilation(),
        clock.abandoning_compilation(),
        clock.catching_signals(),
        pytest.raises(Abandoned),
    ):
        same(7)
    assert clock.interrupted and not same.compiled.signatures
    assert same(7) == 7
