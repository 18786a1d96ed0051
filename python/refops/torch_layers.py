"""The fused layers that torch.nn calls in inference, which ONNX lacks."""
import torch
from torch import Tensor
from torch.nn import functional


def _attention(query: Tensor, key: Tensor, value: Tensor, width: int,
               heads: int, weight: Tensor, bias: Tensor, out_weight: Tensor,
               out_bias: Tensor, mask: Tensor | None = None,
               need_weights: bool = True, average_attn_weights: bool = True,
               mask_type: int | None = None) -> tuple[Tensor, Tensor]:
    query, key, value = (
        functional.linear(*three).unflatten(-1, (heads, -1)).transpose(1, 2)
        for three in zip((query, key, value), weight.chunk(3), bias.chunk(3)))
    scores = query * (width // heads) ** -0.5 @ key.mT
    if mask is not None:
        # Type 1 hides keys, row by row of the batch.
        hidden = mask[:, None, None] if mask_type == 1 else mask
        scores = scores.masked_fill(hidden != 0, -torch.inf)
    shares = scores.softmax(-1)
    result = (shares @ value).transpose(1, 2).flatten(2)
    return functional.linear(result, out_weight, out_bias), (
        shares.new_empty(0) if not need_weights
        else shares.mean(1) if average_attn_weights else shares)


def _encoder(x: Tensor, width: int, heads: int, weight: Tensor, bias: Tensor,
             out_weight: Tensor, out_bias: Tensor, use_gelu: bool,
             norm_first: bool, epsilon: float, scale1: Tensor, shift1: Tensor,
             scale2: Tensor, shift2: Tensor, up: Tensor, up_bias: Tensor,
             down: Tensor, down_bias: Tensor, mask: Tensor | None = None,
             mask_type: int | None = None) -> Tensor:
    def attend(y: Tensor) -> Tensor:
        return _attention(y, y, y, width, heads, weight, bias, out_weight,
                          out_bias, mask, False, False, mask_type)[0]

    def feed(y: Tensor) -> Tensor:
        activate = functional.gelu if use_gelu else functional.relu
        return functional.linear(activate(functional.linear(y, up, up_bias)),
                                 down, down_bias)

    for step, scale, shift in (attend, scale1, shift1), (feed, scale2, shift2):
        norm = (width,), scale, shift, epsilon
        x = (x + step(functional.layer_norm(x, *norm)) if norm_first
             else functional.layer_norm(x + step(x), *norm))
    return x


DECOMPOSITIONS = {
    torch.ops.aten._native_multi_head_attention.default: _attention,
    torch.ops.aten._transformer_encoder_layer_fwd.default: _encoder,
}
