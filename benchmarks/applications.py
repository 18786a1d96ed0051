"""Race unmodified libraries, with and without `refops run`.

Each side is a process of its own, and they do a job in turns.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from application_jobs import JOBS
from chart import Figures, draw_chart
from tables import Table, speedup, summary

MODELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
              "refops/application-models")
#: Of the largest number in an answer. Texts and whole numbers must be equal.
TOLERANCE = 1e-3

Report = dict[str, Any]


class Side:
    def __init__(self, job: str, threads: int, cache: str | None) -> None:
        """With a compile cache, it is RefOps's."""
        start = time.perf_counter()
        self._process = subprocess.Popen(
            [sys.executable, *["-m", "refops", "run"] * bool(cache),
             str(Path(__file__).with_name("application_worker.py")), job,
             str(threads), str(MODELS)],
            env=os.environ | {"OMP_NUM_THREADS": str(threads),
                              "REFOPS_CACHE": cache or ""},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.first = self.work()
        self.cold = time.perf_counter() - start
        if self.first["runtime"].startswith("refops") != bool(cache):
            sys.exit(f"{job} ran on {self.first['runtime']}")

    def work(self) -> Report:
        assert self._process.stdin and self._process.stdout
        print(file=self._process.stdin, flush=True)
        return dict(json.loads(self._process.stdout.readline()
                               or sys.exit("the job has failed")))

    def close(self) -> None:
        self._process.communicate()


def difference(ours: Report, theirs: Report) -> float:
    def one(our: np.ndarray, their: np.ndarray) -> float:
        if our.shape != their.shape or not their.size:
            return np.inf
        if their.dtype.kind != "f":
            return 0 if np.array_equal(our, their) else np.inf
        return float(np.abs(our - their).max() / np.abs(their).max())
    pairs = zip(ours["answers"], theirs["answers"], strict=True)
    return float(np.max([one(*map(np.array, pair)) for pair in pairs]))


def race(job: str, threads: int, rounds: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        sides = Side(job, threads, cache), Side(job, threads, None)
        turns = [[side.work() for side in sides] for _ in range(rounds)]
        for side in sides:
            side.close()
    figures: dict[str, Any] = {
        key: [[report[key] for report in side] for side in zip(*turns)]
        for key in ("model", "whole", "megabytes")}
    return figures | {
        "cold": [side.cold for side in sides],
        "cold in model": [side.first["loading"] + side.first["model"]
                          for side in sides],
        "difference": float(np.max([
            difference(*turn)
            for turn in [[side.first for side in sides], *turns]]))}


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run applications",
                                     description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}")
    add("--threads", type=int, default=1)
    add("--rounds", type=int, default=3)
    add("--chart", type=Path, metavar="SVG")
    add("--keep", type=Path, metavar="FOLDER",
        help="for each job's figures; one that has them is not run again")
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"there is no job {', '.join(sorted(unknown))}")
    names = {job: f"{job} ({JOBS[job][1]})" for job in options.jobs or JOBS}

    def pair(both: Iterable[Any], digits: int = 2) -> str:
        return " / ".join(f"{one:.{digits}f}" for one in both)
    table = Table([*names.values()], "job", "in model, s  ", "ratio",
                  "whole job, s ", "ratio", "cold, in model",
                  "cold, whole  ", "peak MB    ", "difference")
    bars: Figures = {}
    ratios, wrong = {}, []
    for job, name in names.items():
        kept = options.keep and options.keep / f"{job}-{options.threads}.json"
        if kept and kept.exists():
            figures = json.loads(kept.read_text())
        else:
            if not (fetched := MODELS / f"{job}.fetched").exists():
                Side(job, options.threads, None).close()
                MODELS.mkdir(parents=True, exist_ok=True)
                fetched.touch()
            figures = race(job, options.threads, options.rounds)
            if kept:
                kept.write_text(json.dumps(figures))
        ours, theirs = (float(median(side)) for side in figures["model"])
        ratios[name] = speedup(*figures["model"])
        bars[name] = ours, theirs, "ONNX Runtime"
        table.row(name, pair([ours, theirs]), f"{ratios[name]:.2f}",
                  pair(map(median, figures["whole"])),
                  f"{speedup(*figures['whole']):.2f}",
                  pair(figures["cold in model"]), pair(figures["cold"]),
                  pair(map(max, figures["megabytes"]), 0),
                  f"{figures['difference']:.0e}")
        wrong += [job] * (not figures["difference"] <= TOLERANCE)
    print(f"\n- Over the peer: {summary(ratios)}.")
    if options.chart:
        options.chart.write_text(draw_chart(
            "Applications under refops run: time in the model", bars, ratios,
            "seconds"))
    if wrong:
        sys.exit(f"These give other answers: {', '.join(wrong)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
