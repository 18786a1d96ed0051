"""Does a job once for each line of input, and reports each time as JSON.

usage: application_worker.py JOB THREADS FOLDER
"""
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from application_jobs import JOBS


def main(job: str, threads: str, folder: str) -> None:
    # Libraries print, too.
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    session = onnxruntime.InferenceSession
    create, seconds = session.__init__, {"loading": 0.0, "model": 0.0}

    def with_threads(self: Any, model: Any, sess_options: Any = None,
                     *rest: Any, **named: Any) -> None:
        """Not every library has an option for them, and some want one."""
        options = sess_options or onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(
            options.intra_op_num_threads or int(threads), int(threads))
        create(self, model, options, *rest, **named)

    def timed(key: str, method: Any) -> Any:
        def call(*arguments: Any, **named: Any) -> Any:
            seconds[key] -= time.perf_counter()
            results = method(*arguments, **named)
            seconds[key] += time.perf_counter()
            return results
        return call

    session.__init__ = timed("loading", with_threads)
    session.run = timed("model", session.run)
    work = JOBS[job][0](Path(folder))
    for _ in sys.stdin:
        seconds["model"], start = 0.0, time.perf_counter()
        answers = work()
        whole = time.perf_counter() - start
        status = Path("/proc/self/status").read_text()
        print(json.dumps({
            "whole": whole, **seconds,
            "megabytes": int(status.split("VmHWM:")[1].split()[0]) / 1024,
            "runtime": session.__module__,
            "answers": [np.asarray(one).tolist() for one in answers],
        }), file=reports, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
