"""Recipes for the ops that compute."""
import numpy as np

from graph import Unfit, code_of
from recipes import (RANKED, axes_of, axis_of, beside, broadcastable, flags,
                     recipe)


@recipe(4)
def function(g):
    g.add(g.pick("""Acos Acosh Asin Asinh Atan Atanh Celu Cos Cosh Elu Erf Exp
        Gelu HardSigmoid HardSwish LeakyRelu Log Mish Reciprocal Selu Sigmoid
        Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh""".split()),
          g.some("f"))


@recipe(2)
def step_function(g):
    op = g.pick("""Abs BitwiseNot Ceil Floor Identity IsInf IsNaN Neg Not Relu
        Round Shrink Sign ThresholdedRelu""".split())
    kinds = {"Not": "b", "BitwiseNot": "iu"}.get(op, "fiu")
    g.add(op, g.some(kinds, exact=True), exact=True)


@recipe(6)
def arithmetic(g):
    op, x = g.pick("Add Add Max Min Mul Mul PRelu Sub".split()), g.some("fiu")
    operands = [x, beside(g, x)]
    g.add(op, *operands[::g.pick([1, -1])], exact=True)


@recipe(2)
def division(g):
    op = g.pick(["Div", "Div", "Mod"])
    x = g.some("fiu", exact=op == "Mod")
    y = g.numbers(broadcastable(g, x.shape), x.dtype)
    how = {"fmod": int(x.dtype.kind == "f" and g.opset < 28 or g.chance())}
    # ONNX Runtime takes this remainder in f64, and traps on a divisor of -1.
    if x.dtype.kind != "f" and abs(x.value.astype("d")).max(initial=0) > 2**30:
        raise Unfit
    g.add(op, x, g.given(np.where(y == 0, x.dtype.type(3), y)),
          **how if op == "Mod" else {})


@recipe()
def power(g):
    x = g.some("f")
    g.add("Pow", x, g.given(np.array(g.pick([2, 3, 0.5, -1, 0]),
                                     g.pick([x.dtype, np.int64]))))


@recipe()
def variadic(g):
    x = g.some("f")
    g.add(g.pick(["Max", "Mean", "Min", "Sum"]), x,
          *[beside(g, x) for _ in range(g.between(0, 3))])


@recipe(3)
def logic(g):
    ops, kinds = g.pick([
        ("Equal Greater GreaterOrEqual Less LessOrEqual", "fiu"),
        ("And Or Xor Equal", "b"), ("BitwiseAnd BitwiseOr BitwiseXor", "iu")])
    x = g.some(kinds, exact=True)
    g.add(g.pick(ops.split()), x, beside(g, x, exact=True))


@recipe()
def shift(g):
    x = g.some("iu" if g.opset >= 28 else "u")
    by = g.numbers(broadcastable(g, x.shape), x.dtype)
    if g.opset < 28:
        by = by % x.dtype.type(8)
    g.add("BitShift", x, g.given(by), direction=g.pick(["LEFT", "RIGHT"]))


@recipe(2)
def choice(g):
    x = g.some()
    if g.chance(0.6):
        g.add("Where", g.shaped(broadcastable(g, x.shape), bool), x,
              beside(g, x), exact=True)
    else:
        g.add("Clip", x, *[g.shaped([], x.dtype) if g.chance(0.8) else None
                           for _ in range(2)], exact=True)


@recipe(3)
def cast(g):
    to = np.dtype(g.pick("fffedlibBH?"))
    x = g.some(exact=True)
    # ONNX does not say what a float that does not fit becomes.
    if x.dtype.kind == "f" and to.kind in "iu" and x.value.size and (
            float(x.value.min()) < np.iinfo(to).min
            or float(x.value.max()) > np.iinfo(to).max):
        raise Unfit
    g.add("Cast", x, to=code_of(to), exact=True)


@recipe(4)
def reduction(g):
    op = "Reduce" + g.pick("""L1 L2 LogSum LogSumExp Max Max Mean Mean Min Prod
        Sum Sum SumSquare""".split())
    orders = op in ("ReduceMax", "ReduceMin")
    x = g.some("fiub" if orders else "fi" if op == "ReduceSum" else "f",
               RANKED)
    axes, how = axes_of(g, x.rank), flags(g, "keepdims")
    how["exact"] = orders or op == "ReduceSum"
    if g.chance(0.15):
        g.add(op, x, **how)
    elif g.opset >= 18 or op == "ReduceSum":
        g.add(op, x, axes, **how)
    else:
        g.add(op, x, axes=axes, **how)


@recipe(3)
def ranking(g):
    x = g.some("fiu", RANKED, exact=True)
    axis = axis_of(g, x.rank)
    op = g.pick(["ArgMax", "ArgMin", "Hardmax", "TopK", "TopK"])
    if x.value.size == 0:
        raise Unfit
    if op == "TopK":
        g.add(op, x, [g.between(1, x.shape[axis])], axis=axis, outputs=2,
              exact=True, **flags(g, "largest"))
    elif op == "Hardmax":
        g.add(op, x, axis=axis, exact=True)
    else:
        g.add(op, x, axis=axis, **flags(g, "keepdims", "select_last_index"))


@recipe(2)
def running_sum(g):
    x = g.some("fi", RANKED)
    op = "CumProd" if g.opset >= 26 and g.chance() else "CumSum"
    g.add(op, x, axis_of(g, x.rank), exact=op == "CumSum",
          **flags(g, "exclusive", "reverse"))


@recipe(4)
def normalization(g):
    x = g.some("f", RANKED)
    axis = -1 if g.chance() else axis_of(g, x.rank)
    op = g.pick("""LayerNormalization LogSoftmax LpNormalization
        RMSNormalization Softmax Softmax""".split())
    count = {"LayerNormalization": g.between(1, 2), "RMSNormalization": 1}
    g.add(op, x, *[g.shaped(x.shape[axis:], x.dtype)
                   for _ in range(count.get(op, 0))], axis=axis)


@recipe()
def by_channel(g):
    x = g.some("f", [3, 4])
    scale, bias, mean = [g.shaped(x.shape[1:2], x.dtype) for _ in range(3)]
    op = g.pick("""BatchNormalization GlobalAveragePool GlobalMaxPool
        GroupNormalization InstanceNormalization""".split())
    if x.value.size == 0:
        raise Unfit
    if op == "BatchNormalization":
        g.add(op, x, scale, bias, mean, g.given(
            abs(g.numbers(x.shape[1:2], x.dtype)) + 1))
    elif op == "GroupNormalization":
        g.add(op, x, scale, bias, num_groups=g.pick(
            n for n in range(1, 9) if x.shape[1] % n == 0))
    else:
        g.add(op, x, *[] if "Pool" in op else [scale, bias])


@recipe(5)
def product(g):
    x = g.some("fi", RANKED)
    shape = [*broadcastable(g, x.shape[:-2]), x.shape[-1], g.size()]
    y = g.shaped(g.pick([shape, shape, shape[-2:], shape[-2:], shape[-2:-1]]),
                 x.dtype)
    y = g.add("MatMul", x, y, exact=True)
    if g.chance():
        y = g.add("Add", y, g.shaped(y.shape[-1:], y.dtype), exact=True)
    if g.chance(0.3):
        g.add("Relu", y, exact=True)


@recipe()
def gemm(g):
    x, n, a, b = g.some("f", [2]), g.size(), g.between(0, 1), g.between(0, 1)
    g.add("Gemm", x, g.shaped([x.shape[1 - a], n][::1 - 2 * b], x.dtype),
          g.shaped(broadcastable(g, [x.shape[a], n], False), x.dtype),
          transA=a, transB=b, alpha=g.pick([1.0, 0.5]),
          beta=g.pick([1.0, -2.0]))


@recipe(2)
def einsum(g):
    x = g.some("fi", RANKED)
    sizes = dict(zip("abcd", x.shape)) | {"x": g.size(), "y": g.size()}
    terms, operands = ["abcd"[:x.rank]], [x]
    for _ in range(g.between(0, 2)):
        terms.append("".join(g.pick(sizes) for _ in range(g.between(1, 3))))
        operands.append(g.shaped([sizes[c] for c in terms[-1]], x.dtype))
    if 0 in sizes.values():
        raise Unfit
    kept = [c for c in g.random.permutation(sorted(set("".join(terms))))
            if g.chance(0.6)]
    result = "->" + "".join(kept) if g.chance(0.8) else ""
    g.add("Einsum", *operands, equation=",".join(terms) + result, exact=True)


@recipe(6)
def attention(g):
    if g.opset < 23:
        raise Unfit
    q = g.some("f", [4])
    batch, heads, length, width = q.shape
    shared = g.pick(n for n in (1, 2, heads) if n and heads % n == 0)
    keys, past, wide = g.size(), g.pick([0, g.size()]), g.size()
    if 0 in (*q.shape, keys, wide):
        raise Unfit
    k, v, old_k, old_v = [g.shaped([batch, shared, n, size], q.dtype)
                          for n in (keys, past) for size in (width, wide)]
    mask = g.pick([None, g.shaped(
        [*g.pick([[], [batch, 1], [batch, heads]]), length, past + keys],
        g.pick([q.dtype, np.dtype(bool)]))])
    how = flags(g, "is_causal")
    choices = {"scale": [0.25, 1.0], "softcap": [0.5, 4.0]}
    if g.opset >= 25:
        choices["left_window_size"] = [-1, 0, 1, 3]
        choices["right_window_size"] = [-1, 0, 2 * (not how.get("is_causal"))]
    how |= {name: g.pick(values) for name, values in choices.items()
            if g.chance(0.4)}
    if past:
        g.add("Attention", q, k, v, mask, old_k, old_v, outputs=g.pick([3, 4]),
              qk_matmul_output_mode=g.between(0, 3), **how)
    elif g.opset >= 24 and g.chance():
        g.add("Attention", q, k, v, mask, None, None,
              g.given(g.random.integers(0, keys + 1, batch)), **how)
    else:
        g.add("Attention", q, k, v, mask, **how)


@recipe()
def rotary(g):
    x = g.some("f", [4])
    pairs = g.between(1, x.shape[3] // 2)
    if x.value.size == 0:
        raise Unfit
    g.add("RotaryEmbedding", x, *[g.shaped([7, pairs], x.dtype) for _ in "cs"],
          g.given(g.random.integers(0, 7, x.shape[::2])), exact=True,
          rotary_embedding_dim=2 * pairs, **flags(g, "interleaved"))


@recipe(2)
def fused(g):
    x = g.some("f", [3])
    if x.value.size == 0:
        raise Unfit
    row = [g.shaped(x.shape[-1:], x.dtype) for _ in range(3)]
    skip = g.shaped(x.shape, x.dtype)
    op, operands, how = g.pick([
        ("BiasGelu", row[:1], {}), ("FastGelu", row[:1], {}),
        ("QuickGelu", [], {}),
        ("FusedMatMul", [skip], {g.pick(["transA", "transB"]): 1,
                                 "alpha": 0.5}),
        ("SkipLayerNormalization", [skip, *row], {"epsilon": 1e-3}),
        ("SkipSimplifiedLayerNormalization", [skip, *row[:2]],
         {"epsilon": 1e-3}),
        ("MultiHeadAttention", [skip, x], {"num_heads": g.pick(
            n for n in (1, 2, 3) if x.shape[2] % n == 0)})])
    g.add(op, x, *operands, domain="com.microsoft", **how)


@recipe(2)
def quantization(g):
    x, dtype = g.some("f", RANKED, exact=True), g.pick("bB")
    axis = axis_of(g, x.rank)
    shape = [x.shape[axis]] if g.chance(0.3) else []
    scale = g.given(np.asarray(2.0 ** g.random.integers(-6, 1, shape),
                               x.dtype))
    zero = g.given(g.numbers(shape, dtype))
    q = g.add("QuantizeLinear", x, scale, zero, axis=axis)
    if shape or g.chance():
        g.add("DequantizeLinear", q, scale, zero, axis=axis, exact=True)
    else:
        g.add("MatMulInteger", q, g.shaped([x.shape[-1], g.size()], dtype),
              zero, g.shaped([], dtype))
