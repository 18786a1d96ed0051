"""Export one transformer to ONNX, at its published size, with seeded weights.

workloads.py runs this as a process of its own, so that PyTorch's threads and
memory are gone before anything is timed.
"""
import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import (
    MatMulNBitsQuantizer)

Tensors = tuple[torch.Tensor, ...]
# For each input, its type and its shape, in which a name is a size left open.
Signature = dict[str, tuple[torch.dtype, Sequence[int | str]]]

# To trace with. They differ and exceed 1, or the exporter would tie or fix
# them.
TRACED_SIZES = {"batch": 2, "tokens": 5, "past": 7, "total": 12}
TEXT: Signature = {"input_ids": (torch.int64, ["batch", "tokens"]),
                   "attention_mask": (torch.int64, ["batch", "tokens"])}


class Stateless(torch.nn.Module):
    """Takes a model's keyword arguments in order; gives its main result."""

    def __init__(self, model: torch.nn.Module, signature: Signature) -> None:
        super().__init__()
        self.model, self.signature, self.results = model, signature, ["result"]

    def forward(self, tensors: Tensors) -> Tensors:
        return self.model(**dict(zip(self.signature, tensors)))[:1]


class Cached(torch.nn.Module):
    """One step of generation, which takes and gives the keys and values."""

    def __init__(self, model: transformers.PreTrainedModel) -> None:
        super().__init__()
        config = model.config
        entries = [f"{kind}{layer}"
                   for layer in range(config.num_hidden_layers)
                   for kind in ("keys", "values")]
        shape = [1, config.num_key_value_heads, "past", config.head_dim]
        self.model = model
        self.signature: Signature = {
            "input_ids": (torch.int64, [1, "tokens"]),
            "attention_mask": (torch.int64, [1, "total"]),
            "position_ids": (torch.int64, [1, "tokens"]),
            **{f"past_{entry}": (torch.float32, shape) for entry in entries}}
        self.results = ["logits", *(f"present_{entry}" for entry in entries)]

    def forward(self, tensors: Tensors) -> Tensors:
        cache = transformers.DynamicCache()
        for index in range(3, len(tensors), 2):
            cache.update(*tensors[index:index + 2], (index - 3) // 2)
        results = [self.model(**dict(zip(self.signature, tensors[:3])),
                              past_key_values=cache).logits]
        for layer in cache.layers:
            results += [layer.keys, layer.values]
        return tuple(results)


Network = Stateless | Cached


def minilm() -> Network:
    config = transformers.BertConfig(
        num_hidden_layers=6, hidden_size=384, intermediate_size=1536,
        num_attention_heads=12)
    return Stateless(transformers.BertModel(config, add_pooling_layer=False),
                     TEXT)


def deit() -> Network:
    """Without a distillation token, DeiT is a ViT."""
    config = transformers.ViTConfig(
        num_hidden_layers=12, hidden_size=192, intermediate_size=768,
        num_attention_heads=3, num_labels=1000)
    return Stateless(transformers.ViTForImageClassification(config),
                     {"pixel_values": (torch.float32, [1, 3, 224, 224])})


def whisper() -> Network:
    config = transformers.WhisperConfig(
        encoder_layers=4, d_model=384, encoder_ffn_dim=1536,
        encoder_attention_heads=6)
    return Stateless(transformers.WhisperModel(config).get_encoder(),
                     {"input_features": (torch.float32, [1, 80, 3000])})


def distilgpt2() -> Network:
    config = transformers.GPT2Config(n_layer=6, n_embd=768, n_head=12,
                                     use_cache=False)
    return Stateless(transformers.GPT2LMHeadModel(config), TEXT)


def smollm() -> Network:
    config = transformers.LlamaConfig(
        num_hidden_layers=30, hidden_size=576, intermediate_size=1536,
        num_attention_heads=9, num_key_value_heads=3, vocab_size=49152,
        tie_word_embeddings=True)
    return Cached(transformers.LlamaForCausalLM(config))


NETWORKS: dict[str, Callable[[], Network]] = {
    build.__name__: build
    for build in (minilm, deit, whisper, distilgpt2, smollm)}


def export(build: Callable[[], Network]) -> onnx.ModelProto:
    torch.manual_seed(0)
    network = build().eval().requires_grad_(False)
    # Biases start as 0 and gains as 1, which an optimizer would fold away.
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter += 0.05 * torch.randn_like(parameter)
    examples, open_axes = [], []
    for dtype, shape in network.signature.values():
        examples.append(torch.ones(
            [TRACED_SIZES[size] if isinstance(size, str) else size
             for size in shape], dtype=dtype))
        open_axes.append({axis: size for axis, size in enumerate(shape)
                          if isinstance(size, str)})
    program = torch.onnx.export(
        network, (tuple(examples),), input_names=list(network.signature),
        output_names=network.results, dynamo=True, verbose=False,
        dynamic_shapes=(tuple(open_axes),) if any(open_axes) else None)
    return program.model_proto


def fold_transposes(graph: onnx.GraphProto) -> None:
    """The quantizers pass over a tied table, which a product reads transposed.

    Left in f32, it would be most of the bytes that a token reads.
    """
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "Transpose" and node.input[0] in weights:
            array = onnx.numpy_helper.to_array(weights[node.input[0]])
            order = node.attribute[0].ints if node.attribute else None
            graph.initializer.append(onnx.numpy_helper.from_array(
                array.transpose(order), node.output[0]))
            graph.node.remove(node)


def quantize(source: Path, target: Path, bits: int) -> None:
    """Weights in so many bits, and activations in int8 as each call goes."""
    model = onnx.load(source)
    # The quantizer infers shapes anew, and rejects those that it finds.
    model.graph.ClearField("value_info")
    fold_transposes(model.graph)
    if bits == 8:
        quantize_dynamic(model, target, ["MatMul"], per_channel=True)
        return
    quantizer = MatMulNBitsQuantizer(model, bits, block_size=32,
                                     is_symmetric=True, accuracy_level=4)
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--network", choices=NETWORKS)
    source.add_argument("--quantize", type=Path, metavar="ONNX")
    parser.add_argument("--bits", type=int, choices=[4, 8], default=8)
    options = parser.parse_args()
    # An interrupted export must not leave a file that passes for a model.
    with TemporaryDirectory(dir=options.target.parent) as folder:
        path = Path(folder, options.target.name)
        if options.quantize:
            quantize(options.quantize, path, options.bits)
        else:
            onnx.save(export(NETWORKS[options.network]), path)
        path.replace(options.target)


if __name__ == "__main__":
    main()
