# RUN: rm -rf %t && mkdir %t && cd %t && %frontends %s %source/docs/frontends
"""Each page's commands run as written, and give the framework's results."""
import re
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import torch
from torch import nn


def follow(page, expected, **names):
    np.save("x.npy", np.asarray(names["x"]))
    Path("y.npy").unlink(missing_ok=True)
    for language, code in re.findall(
            r"(?s)```(\w+)\n(.*?)```", Path(sys.argv[1], page).read_text()):
        if language == "python":
            exec(code, names)
        else:
            subprocess.check_call(["bash", "-ec", code])
    result = names["y"] if "y" in names else np.load("y.npy")
    np.testing.assert_allclose(result, expected, atol=1e-5, rtol=1e-4)
    for program in Path().glob("*.mlir"):
        report = subprocess.check_output(
            ["ref-runner", program, "--profile"], text=True)
        assert "product" in report and "not the fast" not in report, report
        program.unlink()


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(50, 16)
        self.window = nn.Conv2d(16, 16, (1, 3), padding=(0, 1))
        self.norm = nn.LayerNorm(16)
        self.last = nn.Linear(16, 5)

    def forward(self, ids):
        x = self.window(self.words(ids).mT[:, :, None])[:, :, 0].mT
        x = x + nn.functional.scaled_dot_product_attention(x, x, x)
        return self.last(nn.functional.gelu(self.norm(x)))


torch.manual_seed(0)
model, ids = Network().requires_grad_(False), torch.randint(50, (2, 9))
follow("torch-mlir.md", model(ids), model=model, x=ids)
follow("torch-compile.md", model(ids), model=model, x=ids)

random = np.random.default_rng(0)
weights, x = (random.standard_normal(shape, "f") / 4
              for shape in ((16, 16), (1, 9, 16)))


def function(x):
    heads = (x / x.var(-1, keepdims=True) @ weights).reshape(1, 9, 2, 8) / 16
    y = jax.nn.dot_product_attention(heads, heads, heads, is_causal=True)
    return jax.lax.cond(y.sum() > 0, jax.nn.gelu, jax.nn.silu,
                        jax.lax.fori_loop(0, 3, lambda i, y: y * y + i, y))


follow("stablehlo.md", function(x), function=function, x=x)
