"""ncnn as a peer, in f32, on what its converter makes of an ONNX file."""
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from compiled import Failure, run_tool


def converter() -> Path:
    """Importing its package would need PyTorch."""
    package = find_spec("pnnx")
    if not package or not package.origin:
        raise Failure("pnnx is not installed; see benchmarks/setup")
    return Path(package.origin).with_name("pnnx")


class Ncnn:
    """Each input is a batch of one, an axis that ncnn leaves out."""
    name = "ncnn"

    def __init__(self, model: Path, inputs: Sequence[np.ndarray],
                 threads: int = 1) -> None:
        import ncnn
        self.net = ncnn.Net()
        self.net.opt.num_threads = threads
        for option in ("vulkan_compute", "fp16_packed", "fp16_storage",
                       "fp16_arithmetic", "bf16_storage"):
            setattr(self.net.opt, f"use_{option}", False)
        # Without pools, it would ask the system for each layer's memory.
        self.pools = ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator()
        self.net.opt.blob_allocator = self.pools[0]
        self.net.opt.workspace_allocator = self.pools[1]
        with TemporaryDirectory() as folder:
            shapes = ",".join(str(list(array.shape)) for array in inputs)
            run_tool(converter(), shutil.copy(model, f"{folder}/model.onnx"),
                     "inputshape=" + shapes.replace(" ", ""), "fp16=0")
            if (self.net.load_param(f"{folder}/model.ncnn.param")
                    or self.net.load_model(f"{folder}/model.ncnn.bin")):
                raise Failure(f"ncnn cannot load {model}")
        self.inputs = [ncnn.Mat(array[0]).clone() for array in inputs]

    def call(self) -> list[object]:
        with self.net.create_extractor() as extractor:
            for name, array in zip(self.net.input_names(), self.inputs):
                extractor.input(name, array)
            return [extractor.extract(name)[1]
                    for name in self.net.output_names()]

    def results(self) -> list[np.ndarray]:
        return [np.array(result)[None] for result in self.call()]
