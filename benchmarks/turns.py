"""Times RefOps and its peers in turns, as time-product/Timing.cpp does."""
import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median, median_low
from time import perf_counter_ns, sleep

from compiled import Failure
from tables import speedup

Repeat = Callable[[int], None]
SHORTEST_BATCH_NS = 200_000
LONGEST_REST_MS = 1000


def positive(text: str) -> int:
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def add_turn_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=positive, default=25)
    parser.add_argument("--turn-ms", type=positive, default=10)


def in_a_loop(call: Callable[[], object]) -> Repeat:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            call()
    return repeat


def running_threads() -> int:
    count = 0
    for task in Path("/proc/self/task").iterdir():
        # A thread may end between the listing and the read.
        with suppress(FileNotFoundError, ProcessLookupError):
            count += "\nState:\tR" in (task / "status").read_text()
    return count


def rest() -> None:
    """Waits until this is the process's only running thread.

    A side's idle threads spin, and would take cores from the next side.
    Forbidding them to spin would slow the side that owns them.
    """
    for _ in range(LONGEST_REST_MS):
        if running_threads() <= 1:
            return
        sleep(1e-3)
    raise Failure("idle threads keep spinning; is OMP_WAIT_POLICY active?")


def take_turn(repeat: Repeat, turn_ms: int, least: int = 3) -> float:
    """Nanoseconds a call, in the median of at least `least` batches."""
    samples: list[float] = []
    calls, spent = 1, 0
    while spent < turn_ms * 1e6 or len(samples) < least:
        start = perf_counter_ns()
        repeat(calls)
        ns = perf_counter_ns() - start
        spent += ns
        samples.append(ns / calls)
        if ns < SHORTEST_BATCH_NS:
            calls *= 2
    rest()
    return median_low(samples)


def take_turns(sides: Sequence[Repeat], options: argparse.Namespace,
               least: int = 3) -> list[list[float]]:
    """Each side's nanoseconds a call, round by round."""
    rounds = [[take_turn(side, options.turn_ms, least) for side in sides]
              for _ in range(options.rounds)]
    return [list(times) for times in zip(*rounds)]


class Race:
    """`empty` is the peer's call with nothing to do, which is subtracted."""

    def __init__(self, ours: Repeat, peer: Repeat, empty: Repeat,
                 options: argparse.Namespace) -> None:
        our_ns, gross_ns, empty_ns = take_turns([ours, peer, empty], options)
        peer_ns = [gross - cost for gross, cost in zip(gross_ns, empty_ns)]
        self.ratio = speedup(our_ns, peer_ns)
        self.our_us = median(our_ns) / 1e3
        self.peer_us = median(peer_ns) / 1e3
        self.empty_us = median(empty_ns) / 1e3
        if self.ratio <= 0:
            raise Failure("the peer takes no longer than its empty call")


def microseconds(value: float) -> str:
    return f"{value:.2f}" if value < 100 else f"{value:.0f}"
