"""What an op's import does not read is refused by name."""
import numpy as np
from onnx import helper

import harness
from harness import floats, integers
from onnx_writer import Model

MICROSOFT = "com.microsoft"
f32, x = np.float32, floats(2, 3, 32)
grouped = {"num_heads": 2, "kv_num_heads": 2, "domain": MICROSOFT}

for name, build, words in [
    ("relu", lambda m, v: m.Relu(v, v, "", v, made_up=3),
     ["the attribute 'made_up=3', input 1, input 3"]),
    ("widened", lambda m, v: m.Mean(m.Cast(v, to=10), axes=[0]), ["'axes'"]),
    ("inner_op", lambda m, v: m.FusedGemm(
        x[0], x[0].T, activation="Relu", activation_alpha=0.5,
        domain=MICROSOFT), ["'activation_alpha=0.5'"]),
    ("quantized", lambda m, v: m.QLinearSigmoid(
        integers(2), f32(1), "", f32(1), "", v, domain=MICROSOFT),
     ["input 5"]),
    ("both_ways", lambda m, v: m.ReduceSum(v, [0], axes=[1]), ["input 1"]),
    ("flag", lambda m, v: m.ReduceSum(v, keepdims=2), ["must be 0 or 1"]),
    ("prepacked", lambda m, v: m.MatMulNBits(
        v, integers(1, 1, 16, dtype="B"), f32([1]), K=32, N=1, block_size=32,
        weight_prepacked=1, domain=MICROSOFT), ["'weight_prepacked=1'"]),
    ("cache", lambda m, v: m.GroupQueryAttention(
        v, v, v, "", "", np.int32([2, 2]), np.int32(3), *[""] * 5, f32(1),
        k_quant_type="PER_TENSOR", v_quant_type="NONE", **grouped),
     ["'k_quant_type=PER_TENSOR'"]),
    ("precision", lambda m, v: m.QuantizeLinear(v, f32(1), precision=16),
     ["its precision"]),
    ("call", lambda m, v: m.Twice(v, v, domain="local"), ["input 1"]),
]:
    m = Model(name, 25)
    m.functions = [helper.make_function(
        "local", "Twice", ["a"], ["b"],
        [helper.make_node("Add", ["a", "a"], ["b"])],
        [helper.make_opsetid("", 25)])]
    m.refused(build(m, m.input(x)), *words)

m = Model("given_twice")
y = m.Softmax(m.input(x), axis=0)
m.graph.node[0].attribute.append(helper.make_attribute("axis", 1))
m.refused(y, "'axis' is given twice")

m = Model("harmless", 25)
v = m.input(x)
m.check_as_runtime(
    m.Relu(v, __note="of a tool"), m.Dropout(v, f32(0.5), seed=1),
    m.Cast(v, to=11, saturate=1), m.TopK(v, [2], sorted=1, outputs=2)[0],
    m.ReduceSum(v, [1], noop_with_empty_axes=1),
    m.Gemm(m.input(x[0]), x[1].T, floats(3), beta=0.0))

m = Model("no_steps")
m.check((m.LSTM(m.input(floats(0, 1, 3)), floats(1, 8, 3), floats(1, 8, 2),
                hidden_size=2, clip=3.0, input_forget=0),
         floats(0, 1, 1, 2)))

m = Model("early_attributes", 8)
v = m.input(floats(2, 3, 4, 5), [0])
m.check_as_runtime(*[
    m.MeanVarianceNormalization(v, across_channels=across,
                                normalize_variance=divides)
    for across in (0, 1) for divides in (0, 1)])

# Each op is named, in a message of a few lines.
m = Model("many_layers")
v = m.input(x)
for index in range(3000):
    v = m.Unheard(m.Relu(m.input(x) if index < 9 else x, v, name="n" * 900),
                  name=f"layer{index}")
outputs = [m.Relu(x, **{f"new{index}": 1}) for index in range(500)]
said = harness.run(m.save(*outputs, m.Unseen(v)), [], []).stderr
if len(said) > 2000 or not all(word in said for word in (
        "Unheard 'layer0', 'layer1', 'layer2' and 2997 more", "Unseen",
        "new0")):
    harness.faults.append(f"many layers: {said[:3000]}")

m = Model("many_inputs")
m.save(m.Sum(*[m.input(x) for _ in range(500)]))
said = harness.run(m.path, [x], []).stderr
if len(said) > 2000 or "and 468 more" not in said:
    harness.faults.append(f"many inputs: {said[:3000]}")
harness.finish()
