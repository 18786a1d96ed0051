"""Parts of a result are NumPy's, with sizes fixed and open."""
import subprocess
import sys

import numpy as np

program, prefix = sys.argv[1:]
x = np.arange(60, dtype=np.float32).reshape(3, 5, 4)
np.save(prefix + ".x.npy", x)
names = [f"y[{text}]" for text in [
    ":, -1", "1", "-3, 4, 0", "..., 2", "1, ..., 1:3", "...", "1:, :-2,",
    ":, -9:9", ":, ::2", ":, 1::3, ::-1", "::-2, 3:0:-1", ":, -2::-9",
    ":, 3:1", ":, 7:", ":, :-9:-1", ":, -9::-1", " : , -2 : "]]
for flags in [], ["--no-specialize"]:
    for number, name in enumerate(names):
        flags += ["--result", name, "--output", f"{prefix}.{number}.npy"]
    subprocess.run(["ref-runner", program, "--input", prefix + ".x.npy",
                    "--check", *flags], check=True)
    for number, name in enumerate(names):
        np.testing.assert_array_equal(np.load(f"{prefix}.{number}.npy"),
                                      eval(name, {"y": 2 * x}), name,
                                      strict=True)
