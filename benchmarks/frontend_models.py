"""Models as PyTorch and JAX write them, for each way into RefOps."""
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional
from torch_mlir import fx

Inputs = tuple[torch.Tensor, ...]
TOOLS = Path(sys.executable).parent
WIDTH, HEADS, TOKENS = 384, 6, 128


class Calling(torch.nn.Module):
    def __init__(self, call: Callable[..., Any], owner: Any = None) -> None:
        super().__init__()
        self.call, self.owner = call, owner

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.call(*inputs)


def trained(name: str) -> tuple[torch.nn.Module, Inputs]:
    torch.manual_seed(0)
    if name == "resnet18":
        model = torchvision.models.resnet18()
        model.load_state_dict(load_file(
            hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
        return model.eval(), (torch.randn(1, 3, 224, 224),)
    model = (transformers.AutoModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2") if name == "minilm"
        else transformers.AutoModelForCausalLM.from_pretrained(
            "openai-community/gpt2", use_cache=False))
    ids = torch.randint(1000, 20000, (1, TOKENS if name == "minilm" else 32))
    return Calling(lambda ids, mask: model(ids, attention_mask=mask)[0],
                   model).eval(), (ids, torch.ones_like(ids))


def seeded(name: str) -> tuple[Callable[..., Any], torch.nn.Module, Inputs]:
    """A function of JAX, and its twin in PyTorch for the export to ONNX."""
    random = np.random.default_rng(0)
    shapes = ([(WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)] if name == "jax_mlp"
              else [(WIDTH, WIDTH)] * 4)
    weights = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5
               for shape in shapes]
    twins = [torch.tensor(one) for one in weights]
    x = (torch.tensor(random.standard_normal((1, TOKENS, WIDTH), np.float32)),)
    if name == "jax_mlp":
        return (lambda x: jax.nn.gelu(x @ weights[0]) @ weights[1], Calling(
            lambda x: functional.gelu(x @ twins[0], approximate="tanh")
            @ twins[1]), x)

    def attention(x: Any) -> Any:
        normal = jax.nn.standardize(x)
        heads = ((normal @ one).reshape(1, TOKENS, HEADS, -1)
                 for one in weights[:3])
        return x + jax.nn.dot_product_attention(
            *heads, is_causal=True).reshape(x.shape) @ weights[3]

    def twin(x: torch.Tensor) -> torch.Tensor:
        normal = functional.layer_norm(x, (WIDTH,))
        heads = ((normal @ one).reshape(1, TOKENS, HEADS, -1).transpose(1, 2)
                 for one in twins[:3])
        return x + functional.scaled_dot_product_attention(
            *heads, is_causal=True).transpose(1, 2).flatten(2) @ twins[3]
    return attention, Calling(twin), x


def export(name: str, folder: Path) -> None:
    """Writes the programs, and last the inputs and the framework's result."""
    folder.mkdir(parents=True, exist_ok=True)
    if name.startswith("jax"):
        function, model, inputs = seeded(name)
        expected = function(inputs[0].numpy())
        exported = jax.export.export(jax.jit(function))(inputs[0].numpy())
        subprocess.run(
            [TOOLS / "torch-mlir-opt", "--stablehlo-legalize-to-linalg", "-o",
             folder / "linalg.mlir"], input=exported.mlir_module(), text=True,
            check=True)
    else:
        model, inputs = trained(name)
        expected = model.requires_grad_(False)(*inputs)
        for module in model.modules():
            module._non_persistent_buffers_set.clear()
        for kind in "linalg-on-tensors", *["tosa"] * (name != "gpt2"):
            (folder / f"{kind.split('-')[0]}.mlir").write_text(
                str(fx.export_and_import(model, *inputs, output_type=kind)))
    torch.onnx.export(model.eval(), inputs, folder / "model.onnx",
                      verbose=False)
    subprocess.run(["mlir-opt-22", folder / "linalg.mlir", "-o",
                    folder / "fused.mlir", "--allow-unregistered-dialect",
                    "--linalg-generalize-named-ops",
                    "--linalg-fuse-elementwise-ops"], check=True)
    np.savez(folder / "values.npz", *inputs, np.asarray(expected))
