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


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def rms_norm(x, axes, epsilon):
    return x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon)


def standardize(x, axes, epsilon):
    return rms_norm(x - x.mean(axes, keepdims=True), axes, epsilon)


def convolve(x, w, bias, strides=1, dilations=1, pads=0, group=1):
    """The arguments are ONNX's."""
    rank = x.ndim - 2
    pads = np.broadcast_to(pads, 2 * rank).reshape(2, rank).T
    x = np.pad(x, [(0, 0), (0, 0), *pads]).astype("d")
    reach = (np.array(w.shape[2:]) - 1) * dilations + 1
    sizes = (x.shape[2:] - reach) // strides + 1
    sums = np.zeros((len(x), len(w), *sizes))
    for output, channel, *tap in np.ndindex(w.shape):
        source = output // (len(w) // group) * w.shape[1] + channel
        first = np.multiply(tap, dilations)
        window = map(slice, first, first + (sizes - 1) * strides + 1,
                     np.broadcast_to(strides, rank))
        sums[:, output] += (x[(slice(None), source, *window)]
                            * w[(output, channel, *tap)])
    return (sums + np.reshape(bias, [-1] + [1] * rank)).astype(w.dtype)


def spread(x, w, strides, pads, extra=0, group=1):
    """A transposed convolution. The arguments are ONNX's."""
    sizes = np.multiply(np.subtract(x.shape[2:], 1), strides) + 1
    apart = np.zeros((*x.shape[:2], *sizes), x.dtype)
    apart[(..., *(slice(None, None, n) for n in strides))] = x
    w = np.concatenate([part.swapaxes(0, 1) for part in np.split(w, group)])
    reach = np.array(w.shape[2:]) - 1
    sums = convolve(apart, np.flip(w, tuple(range(2, w.ndim))), 0, group=group,
                    pads=[*reach, *reach + extra])
    return sums[(..., *(slice(first, -last or None) for first, last
                        in np.reshape(pads, (2, -1)).T))]


def pool(x, reduce, window, strides, pads):
    """The padding is NaN, which `reduce` is to skip."""
    x = np.pad(x, [(0, 0), (0, 0), *np.reshape(pads, (2, -1)).T],
               constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(x, (1, 1, *window))
    windows = windows[(slice(None), slice(None),
                       *(slice(None, None, n) for n in strides))]
    return reduce(windows, axis=tuple(range(x.ndim, windows.ndim)))


def lstm_step(sums, cell):
    """`sums` are of the input, forget, cell and output gates."""
    cell = sigmoid(sums[1]) * cell + sigmoid(sums[0]) * np.tanh(sums[2])
    return sigmoid(sums[3]) * np.tanh(cell), cell


def recur(step, x, state, lengths=None, backwards=False):
    """The outputs, which are zeros past a length, and the last state."""
    outputs = np.zeros((len(x), *state[0].shape), x.dtype)
    for time in range(len(x))[::-1 if backwards else 1]:
        goes_on = True if lengths is None else time < lengths[:, None]
        state = [np.where(goes_on, new, old)
                 for new, old in zip(step(x[time], *state), state)]
        outputs[time] = state[0] * goes_on
    return outputs, *state


def split_heads(x, heads):
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def merge_heads(x):
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], -1)


def attend(q, k, v, bias=0, scale=None):
    k, v = (part.repeat(q.shape[1] // part.shape[1], 1) for part in (k, v))
    scores = q @ k.swapaxes(2, 3) * (scale or q.shape[3] ** -0.5)
    return (softmax(scores + bias) @ v).astype(q.dtype)


def hidden_unless(mask):
    return np.where(mask, 0, -np.inf)


def rotate(x, cosines, sines, interleaved=False):
    pairs = np.arange(cosines.shape[-1])
    first, second = ((2 * pairs, 2 * pairs + 1) if interleaved
                     else (pairs, pairs + len(pairs)))
    turned = (x[..., first] + 1j * x[..., second]) * (cosines + 1j * sines)
    x = x.copy()
    x[..., first], x[..., second] = turned.real, turned.imag
    return x


def dequantize_blocks(q, scales, zeros, size, axis=-1):
    """The last block along the axis may be short."""
    blocks = np.arange(q.shape[axis]) // size
    zeros = np.broadcast_to(zeros, scales.shape)
    return dequantize(q, scales.take(blocks, axis),
                      np.float64(zeros.take(blocks, axis)))


def pack(q, bits=4):
    """Each row starts on a byte, whose low bits are filled first."""
    count = 8 // bits
    q = np.pad(q, [(0, 0)] * (q.ndim - 1) + [(0, -q.shape[-1] % count)])
    fields = q.reshape(*q.shape[:-1], -1, count).astype(int) % 2**bits
    return np.uint8((fields << np.arange(0, 8, bits)).sum(-1))
