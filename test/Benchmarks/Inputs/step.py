"""Append one column to a state, the way the decoding benchmark does."""
import importlib
import sys
from pathlib import Path

import numpy as np

benchmarks, tools, program = sys.argv[1:]
sys.path.insert(0, benchmarks)
compiled = importlib.import_module("compiled")
compiled.TOOLS = Path(tools)

inputs = [np.float32([[1], [2]]), np.float32([[10, 20], [30, 40]])]
step = compiled.Compiled(Path(program), inputs, [np.empty((2, 3), np.float32)],
                         specialize=False, flags=["--state=past=present"],
                         capacity=8)
step.repeat(1)
print(*step.results[0].tolist(), sep="\n")
