"""Products in f64, i32 and i64 against NumPy, for each kind of tile.

usage: wide_products.py FOLDER COMMAND...
"""
import subprocess
import sys
from pathlib import Path

import numpy as np

# M, K, N, and whether the weights are transposed, constant and dynamic.
LAYERS = [
    (19, 37, 45, False, False, False),
    (19, 37, 45, True, False, False),
    (7, 9, 21, False, True, False),
    (1, 70, 5, True, False, False),
    (30, 33, 1, False, True, False),
    (2, 2, 2, False, False, False),
    (9, 11, 13, True, False, True),
]

folder, command = Path(sys.argv[1]), sys.argv[2:]
folder.mkdir(parents=True, exist_ok=True)
random = np.random.default_rng(0)


def draw(element, *shape):
    """Floats whose sums are exact in f64 only; integers whose sums wrap."""
    if element == "f64":
        return random.integers(-(2**20), 2**20, shape) / 2**10
    limits = np.iinfo("int" + element[1:])
    return random.integers(limits.min, limits.max, shape, limits.dtype)


for element in ("f64", "i32", "i64"):
    arguments, lines, results, flags = [], [], [], []
    for i, (m, k, n, transposed, constant, dynamic) in enumerate(LAYERS):
        x, w, b = draw(element, m, k), draw(element, k, n), draw(element, n)
        types = {}
        for name, array in zip(
            "xwby", (x, w.T.copy() if transposed else w, b, x @ w + b)
        ):
            sizes = "".join(
                "?x" if dynamic else f"{size}x" for size in array.shape
            )
            types[name] = f"tensor<{sizes}{element}>"
            if name == "w" and constant:
                data = f'dense<"0x{array.tobytes().hex()}">'
                lines.append(f"%w{i} = arith.constant {data} : {types[name]}")
                continue
            np.save(folder / f"{name}{i}.npy", array)
            flags += [
                "--expect" if name == "y" else "--input",
                str(folder / f"{name}{i}.npy"),
            ]
            if name != "y":
                arguments.append(f"%{name}{i}: {types[name]}")
        lines.append(
            f"%y{i} = ref.fully_connected %x{i}, %w{i}, %b{i} "
            + "{transpose_weights} " * transposed
            + ": ({x}, {w}, {b}) -> {y}".format(**types)
        )
        results.append(types["y"])
    names = ", ".join(f"%y{i}" for i in range(len(LAYERS)))
    given = ", ".join(results)
    lines.append(f"return {names} : {given}")
    program = folder / f"{element}.mlir"
    program.write_text(
        f"func.func @main({', '.join(arguments)}) -> ({given}) {{\n"
        + "\n".join(lines)
        + "\n}\n"
    )
    subprocess.run(
        [
            *command,
            str(program),
            "--no-specialize",
            "--atol=0",
            "--rtol=0",
            *flags,
        ],
        check=True,
    )
