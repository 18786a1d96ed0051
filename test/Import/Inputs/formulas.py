"""What layers mean, in NumPy."""
import math

import numpy as np


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def gelu(x):
    erf = np.vectorize(math.erf)(x / math.sqrt(2))
    return (x * 0.5 * (1 + erf)).astype(x.dtype)


def gelu_tanh(x):
    cubic = x + 0.044715 * x**3
    return x * 0.5 * (1 + np.tanh(math.sqrt(2 / math.pi) * cubic))


def quantize(x, scale, zero, dtype=np.int8):
    bounds = np.iinfo(dtype)
    return np.clip(np.rint(x / np.float32(scale)) + zero, bounds.min,
                   bounds.max).astype(dtype)


def dequantize(q, scale, zero):
    return (q.astype(np.int64) - zero).astype(np.float32) * np.float32(scale)


def requantize(sums, x_scale, w_scale, scale, zero, dtype=np.int8):
    multiplier = np.float32(x_scale) * np.float32(w_scale) / np.float32(scale)
    return quantize(sums.astype(np.float32) * multiplier, 1, zero, dtype)
