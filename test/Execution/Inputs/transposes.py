"""Compares transpositions of fixed and `?` sizes with NumPy's."""
import itertools
import subprocess

import numpy as np

for (element, dtype), (rows, columns) in itertools.product(
        [("i8", "i1"), ("f16", "f2"), ("f32", "f4"), ("i64", "i8")],
        [(2, 37), (3, 32), (4, 21), (7, 35), (37, 3)]):
    x = (np.arange(rows * columns) % 127).astype(dtype).reshape(rows, columns)
    np.save("x.npy", x)
    np.save("y.npy", x.T)
    for first, second in (rows, columns), (rows, "?"), ("?", columns):
        given = f"tensor<{first}x{second}x{element}>"
        turned = f"tensor<{second}x{first}x{element}>"
        with open("turn.mlir", "w") as file:
            file.write(f"""
            func.func @main(%x: {given}, %y: {turned}) -> {turned} {{
              %t = linalg.transpose ins(%x : {given}) outs(%y : {turned})
                  permutation = [1, 0]
              return %t : {turned}
            }}""")
        np.save("room.npy", np.zeros_like(x.T))
        subprocess.run(["ref-runner", "turn.mlir", "--no-specialize",
                        "--input=x.npy", "--input=room.npy",
                        "--expect=y.npy"], check=True)
