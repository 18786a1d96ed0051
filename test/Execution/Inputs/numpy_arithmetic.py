"""Prints a quantized layer, and saves its inputs and documented results."""
import numpy as np
from numerics import accumulate, dcast, qcast, requantize, rescale_bias

M, K, N = 50, 37, 19
random = np.random.default_rng(0)
real = random.normal(size=(M, K)).astype(np.float32)
real[0, :3] = np.nan, np.inf, -np.inf
w = random.integers(-128, 128, (K, N), dtype=np.int8)
b = random.integers(-9000, 9000, N, dtype=np.int32)
w_scale = random.uniform(0.002, 0.01, N)
w_zero = random.integers(-20, 20, N)

x = qcast(real, 0.017, 131, 0, 255)
acc = accumulate(x, 131, w, w_zero, rescale_bias(b, 0.0003, 0.017, w_scale))
q = requantize(acc, 0.017, w_scale, 0.03, -101, -128, 127, (0, 6))
assert len(np.unique(q)) > 150
for name, array in dict(real=real, w=w, b=b, y=dcast(q, 0.03, -101),
                        acc=acc.astype(np.int32)).items():
    np.save(name, array)

columns = ", ".join(f"{s:.17f}:{z}" for s, z in zip(w_scale, w_zero))
print(f"""
!real = tensor<{M}x{K}xf32>
!x = tensor<{M}x{K}x!quant.uniform<u8:f32, 0.017:131>>
!w = tensor<{K}x{N}x!quant.uniform<i8:f32:1, {{{columns}}}>>
!b = tensor<{N}x!quant.uniform<i32:f32, 0.0003>>
!q = tensor<{M}x{N}x!quant.uniform<i8:f32, 0.03:-101>>
!y = tensor<{M}x{N}xf32>
!acc = tensor<{M}x{N}xi32>
func.func @main(%real: !real, %w: !w, %b: !b) -> (!y, !acc) {{
  %x = quant.qcast %real : !real to !x
  %q = ref.fully_connected %x, %w, %b {{activation = #ref.activation<relu6>}}
      : (!x, !w, !b) -> !q
  %y = quant.dcast %q : !q to !y
  %acc = ref.fully_connected %x, %w, %b : (!x, !w, !b) -> !acc
  return %y, %acc : !y, !acc
}}""")
