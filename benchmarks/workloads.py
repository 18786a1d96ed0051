"""The transformers that are timed: their files, sizes and inputs."""
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import]

from compare import Arrays
from compiled import HERE, Failure, aligned, run_tool

# Every model's vocabulary is larger.
TOKEN_IDS = 30_000
# SmolLM's longest text, which a generator would make room for.
CONTEXT = 2048
# Shares of a result's largest magnitude. Rounding activations turns a
# difference in the last bit into a whole step, and each later layer rounds
# that again: MiniLM has 6 layers, and SmolLM 30.
F32_TOLERANCE, SHALLOW_TOLERANCE, DEEP_TOLERANCE = 1e-4, 0.05, 0.15


@dataclass
class Workload:
    """`network` is one of architectures.py, and `sizes` settle its inputs.

    With `bits`, ONNX Runtime quantizes it. The last three are Compiled's.
    """
    network: str
    sizes: dict[str, int] = field(default_factory=dict)
    bits: int | None = None
    tolerance: float = F32_TOLERANCE
    specialize: bool = True
    flags: Sequence[str] = ()
    capacity: int = 0

    def model(self, folder: Path) -> Path:
        """Exports it, unless the folder has it already."""
        floats = exported(folder / f"{self.network}.onnx",
                          f"--network={self.network}")
        if not self.bits:
            return floats
        return exported(folder / f"{self.network}-int{self.bits}.onnx",
                        f"--quantize={floats}", f"--bits={self.bits}")

    def inputs(self, model: Path) -> Arrays:
        try:
            shapes = {
                value.name: [axis.dim_value or self.sizes[axis.dim_param]
                             for axis in value.type.tensor_type.shape.dim]
                for value in onnx.load(model).graph.input}
        except (DecodeError, KeyError) as error:
            raise Failure(f"{model} is damaged or out of date; delete it, and "
                          "it is exported anew") from error
        arrays = []
        random = np.random.default_rng(0)
        for name, shape in shapes.items():
            values: np.ndarray
            if name == "input_ids":
                values = random.integers(TOKEN_IDS, size=shape)
            elif name == "attention_mask":
                values = np.ones(shape, np.int64)
            elif name == "position_ids":
                values = self.sizes["past"] + np.indices(shape)[-1]
            else:
                values = random.standard_normal(shape, np.float32)
            arrays.append(aligned(values))
        return arrays


def exported(path: Path, *flags: str) -> Path:
    if not path.exists():
        print(f"Exporting {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        run_tool(sys.executable, HERE / "architectures.py", *flags, "--", path)
    return path


def text(tokens: int, batch: int = 1) -> dict[str, int]:
    return {"batch": batch, "tokens": tokens}


def generation(tokens: int, past: int) -> dict[str, int]:
    return {"tokens": tokens, "past": past, "total": past + tokens}


def decoding(past: int, bits: int | None) -> Workload:
    """Compiled for any past, since each token of a real text has another."""
    return Workload("smollm", generation(1, past), bits,
                    DEEP_TOLERANCE if bits else F32_TOLERANCE,
                    specialize=False,
                    flags=["--size=tokens=1", "--state=past_*=present_*"],
                    capacity=CONTEXT)


WORKLOADS = {
    "MiniLM, 16 tokens": Workload("minilm", text(16)),
    "MiniLM, 128 tokens": Workload("minilm", text(128)),
    "MiniLM, 512 tokens": Workload("minilm", text(512)),
    "MiniLM, 8x64, any size": Workload("minilm", text(64, batch=8),
                                       specialize=False),
    "MiniLM, 128 tokens, int8": Workload("minilm", text(128), bits=8,
                                         tolerance=SHALLOW_TOLERANCE),
    "DeiT tiny": Workload("deit"),
    "Whisper tiny's encoder": Workload("whisper"),
    "DistilGPT2, 64 tokens": Workload("distilgpt2", text(64)),
    "SmolLM 135M, prompt of 128": Workload("smollm", generation(128, 0)),
    "SmolLM 135M, 1 after 256": Workload("smollm", generation(1, 256)),
    "SmolLM 135M, 1 after 2,000": Workload("smollm", generation(1, 2000)),
}
DECODING = {f"{kind}, after {past:,}": decoding(past, bits)
            for kind, bits in (("f32", None), ("int8", 8), ("4 bits", 4))
            for past in (256, 2000)}
