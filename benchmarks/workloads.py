"""The transformers that are timed: their files, sizes and inputs."""
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import]

from compare import Arrays
from compiled import HERE, Failure, aligned, run_tool

# Every model's vocabulary is larger.
TOKEN_IDS = 30_000


@dataclass
class Workload:
    """`network` is one of architectures.py, and `sizes` settle its inputs."""
    network: str
    sizes: dict[str, int] = field(default_factory=dict)
    int8: bool = False
    specialize: bool = True

    def model(self, folder: Path) -> Path:
        """Exports it, unless the folder has it already."""
        floats = exported(folder / f"{self.network}.onnx",
                          f"--network={self.network}")
        if not self.int8:
            return floats
        return exported(folder / f"{self.network}-int8.onnx",
                        f"--quantize={floats}")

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


def exported(path: Path, source: str) -> Path:
    if not path.exists():
        print(f"Exporting {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        run_tool(sys.executable, HERE / "architectures.py", source, "--", path)
    return path


def text(tokens: int, batch: int = 1) -> dict[str, int]:
    return {"batch": batch, "tokens": tokens}


def generation(tokens: int, past: int) -> dict[str, int]:
    return {"tokens": tokens, "past": past, "total": past + tokens}


WORKLOADS = {
    "MiniLM, 16 tokens": Workload("minilm", text(16)),
    "MiniLM, 128 tokens": Workload("minilm", text(128)),
    "MiniLM, 512 tokens": Workload("minilm", text(512)),
    "MiniLM, 8x64, any size": Workload("minilm", text(64, batch=8),
                                       specialize=False),
    "MiniLM, 128 tokens, int8": Workload("minilm", text(128), int8=True),
    "DeiT tiny": Workload("deit"),
    "Whisper tiny's encoder": Workload("whisper"),
    "DistilGPT2, 64 tokens": Workload("distilgpt2", text(64)),
    "SmolLM 135M, prompt of 128": Workload("smollm", generation(128, 0)),
    "SmolLM 135M, 1 after 256": Workload("smollm", generation(1, 256)),
    "SmolLM 135M, 1 after 2,000": Workload("smollm", generation(1, 2000)),
}
