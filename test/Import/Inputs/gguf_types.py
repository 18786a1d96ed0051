"""Each type of GGUF, against the makers' own decoding of its blocks."""
import re
import subprocess

import numpy as np

import harness
from gguf_writer import HALVES, Decoder, generator
from harness import COMPILED, DYNAMIC, FOLDER, REFERENCE

# The embeddings are tied, so their rows are read back from what was packed.
for number, kind in enumerate(HALVES):
    model = Decoder(kind=kind, width=512, layers=1, vocabulary=139, heads=2,
                    head=128)
    path = model.save(FOLDER / f"{kind}.gguf")
    tokens, pasts = generator.integers(0, 139, (1, 5)), model.pasts(1, 0)
    rows = model.real("token_embd.weight")[tokens]
    harness.check(path, [tokens, *pasts], [np.float32(rows)], [REFERENCE],
                  atol=1e-7, flags=["--result=token_embd"])
    names = ["token_embd", "output_norm", "logits"]
    outputs = [FOLDER / f"{name}.npy" for name in names]
    done = harness.run(path, [tokens, *pasts], [
        *(DYNAMIC if number % 2 else COMPILED),
        *(f"--result={name}" for name in names),
        *(f"--output={output}" for output in outputs)])
    assert done.returncode == 0, done.stderr
    looked_up, x, logits = map(np.load, outputs)
    np.testing.assert_allclose(looked_up, rows, 1e-6, 1e-7, err_msg=kind)
    np.testing.assert_allclose(logits, model.project("token_embd", x), 0, 2e-5,
                               err_msg=kind)

# The weights take about as much as in the file, of which the table is most.
path = Decoder(kind="Q6_K", width=256, layers=1, vocabulary=9000, heads=2,
               head=128).save(FOLDER / "tied.gguf")
subprocess.run(["ref-compile", path, "-o", FOLDER / "tied.o"], check=True)
sizes = subprocess.check_output(["llvm-size", "-A", FOLDER / "tied.o"],
                                text=True)
held = sum(map(int, re.findall(r"^\.l?rodata\S* +(\d+)", sizes, re.MULTILINE)))
assert 0.95 < held / path.stat().st_size < 1.05, sizes
harness.finish()
