"""Programs compiled by ref-compile, and called on NumPy arrays."""
import ctypes
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "build/bin"
# In a header: a growing state's input, its result and its axis.
STATE = re.compile(r"\* input(\d+) .*\n(?: \*   .*\n)*?"
                   r".*A state: it is read from result(\d+).*\n"
                   r".*along axis (\d+) is the capacity")


class Failure(Exception):
    """A case cannot be timed, or its result is wrong."""


def run_tool(*command: str | Path) -> str:
    run = subprocess.run(command, capture_output=True, text=True,
                         errors="replace")
    if run.returncode != 0:
        raise Failure(run.stderr.strip()
                      or f"{command[0]} ended with status {run.returncode}")
    return run.stdout


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy at a multiple of 64 bytes, which every side gets alike."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start:start + array.nbytes].view(array.dtype)
    copy = copy.reshape(array.shape)
    copy[...] = array
    return copy


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "scalar"


class Compiled:
    """For this CPU and, if `specialize`, the sizes of the given arrays.

    `flags` are ref-compile's. If they name states, those grow to `capacity`,
    and are found in the attribute `results`, not in the given arrays.
    """

    def __init__(self, program: Path, inputs: Sequence[np.ndarray],
                 results: Sequence[np.ndarray], threads: int = 1,
                 specialize: bool = True, flags: Sequence[str] = (),
                 capacity: int = 0) -> None:
        with TemporaryDirectory() as folder:
            start = time.perf_counter()
            run_tool(TOOLS / "ref-compile", program, "--name=model",
                     f"--threads={threads}", *flags,
                     *(f"--input-shape={shape_text(array.shape)}"
                       for array in inputs if specialize),
                     "-o", f"{folder}/model.o", f"--header={folder}/model.h")
            self.compile_seconds = time.perf_counter() - start
            header = Path(folder, "model.h").read_text(errors="replace")
            self.results = list(results)
            self.arrays = self.place_states(header, inputs, capacity)
            count = len(self.arrays) + (1 if specialize else 2)
            buffers = ", ".join(f"buffers[{index}]" for index in range(count))
            run_tool("clang-22", "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic",
                     f"-I{folder}", f"-DBUFFERS={buffers}", HERE / "repeat.c",
                     f"{folder}/model.o", "-lm", *["-lomp"] * (threads > 1),
                     "-o", f"{folder}/model.so")
            self.library = ctypes.CDLL(f"{folder}/model.so")
        if specialize:
            self.library.model_workspace_size.restype = ctypes.c_size_t
            workspace_size = self.library.model_workspace_size()
        else:
            sizes = self.plan(header, inputs, results, capacity)
            self.arrays.insert(0, sizes)
            workspace_size = sizes["workspace_size"][0]
        self.arrays.append(np.zeros(workspace_size, np.uint8))
        self.buffers = (ctypes.c_void_p * count)(
            *(array.ctypes.data for array in self.arrays))

    def place_states(self, header: str, inputs: Sequence[np.ndarray],
                     capacity: int) -> list[np.ndarray]:
        """A call's arrays: each state's input moves into its result."""
        arguments = dict(enumerate(inputs))
        for state in STATE.findall(header):
            source, index, axis = map(int, state)
            past, present = arguments.pop(source), self.results[index]
            shape = [*past.shape[:axis], capacity, *past.shape[axis + 1:]]
            # NaNs, so that reading beyond the state's end spoils the result.
            buffer = aligned(np.full(shape, np.nan, past.dtype))
            buffer[tuple(map(slice, past.shape))] = past
            self.results[index] = buffer[tuple(map(slice, present.shape))]
        return [*arguments.values(), *self.results]

    def plan(self, header: str, inputs: Sequence[np.ndarray],
             results: Sequence[np.ndarray], capacity: int) -> np.ndarray:
        """The header's model_sizes, filled in for these arrays."""
        known = {f"{kind}{index}_dim{axis}": size
                 for kind, arrays in (("input", inputs), ("result", results))
                 for index, array in enumerate(arrays)
                 for axis, size in enumerate(array.shape)}
        known["capacity"] = capacity
        wanted = {field: known[field] for field in re.findall(
            r"int64_t (\w+_dim\d+|capacity);", header)}
        fields = ["fault0", "fault1", "workspace_size", *wanted]
        sizes = np.array([(0, 0, 0, *wanted.values())],
                         [(field, np.int64) for field in fields])
        if status := self.library.model_plan(sizes.ctypes):
            raise Failure(f"planning the sizes gave status {status}")
        if any(sizes[field][0] != size for field, size in wanted.items()):
            raise Failure("RefOps plans results of other shapes than expected")
        return sizes

    def repeat(self, calls: int) -> None:
        if status := self.library.repeat(ctypes.c_long(calls), self.buffers):
            raise Failure(f"the compiled program gave status {status}")
