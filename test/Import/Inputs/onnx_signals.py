"""ONNX's transforms of signals, against NumPy."""
import numpy as np

import harness
from harness import floats
from onnx_writer import Model


def joined(x):
    return x[..., 0] + (1j * x[..., 1] if x.shape[-1] == 2 else 0)


def parts(z, dtype=np.float32):
    return np.stack([z.real, z.imag], -1).astype(dtype)


def transforms(m, length, dynamic=(), dtype=np.float32):
    """Each form, along the middle of three axes."""
    real, both = (floats(2, length, 3, n, dtype=dtype) for n in (1, 2))
    v, w = m.input(real, dynamic), m.input(both, dynamic)
    whole = np.fft.irfft(joined(both), 2 * length - 1, 1)
    return [
        (m.DFT(v, onesided=1),
         parts(np.fft.rfft(real[..., 0], axis=1), dtype)),
        (m.DFT(w, inverse=1), parts(np.fft.ifft(joined(both), axis=1), dtype)),
        (m.DFT(w, 2 * length - 1, inverse=1, onesided=1),
         whole[..., None].astype(dtype))]


# One product; two, of which the last is odd; three; and a convolution.
for length in (1, 20, 400, 3 * 47, 8192, 1031):
    m = Model(f"dft_{length}")
    m.check(*transforms(m, length), atol=2e-6 * length**0.5 + 1e-5)
for length in (12, 301):
    m = Model(f"dft_open_{length}")
    m.check(*transforms(m, length, [0, 1])[::2], atol=1e-4)
m = Model("dft_f64")
m.check(*transforms(m, 200, dtype=np.float64), atol=1e-12, rtol=0)

m, x = Model("dft_lengths", opset=20), floats(5, 9, 2)
m.check(*[(m.DFT(m.input(x), length, axis),
           parts(np.fft.fft(joined(x), length, axis + (axis < 0))))
          for length, axis in [(4, -2), (16, 0), (200, 1)]], atol=2e-5)

m, pairs = Model("stft"), []
for length, step, shape in [(20, 5, (2, 83)), (512, 160, (1, 1000, 1))]:
    x, window = floats(*shape), np.hanning(length + 1)[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(
        x.reshape(shape[:2]), length, 1)[:, ::step]
    pairs.append((m.STFT(m.input(x, [1]), step, m.HannWindow(length)),
                  parts(np.fft.rfft(frames * window))))
m.check(*pairs, atol=1e-4)

m = Model("windows", opset=29)
m.check((m.HammingWindow(70, periodic=0), np.float32(np.hamming(70))),
        (m.BlackmanWindow(9, periodic=0, output_datatype=11), np.blackman(9)))

m = Model("mel")
m.check_as_runtime(*[
    m.MelWeightMatrix(bands, length, 16000, np.float32(20), np.float32(7600))
    for bands, length in [(80, 400), (40, 64)]])

m = Model("short_signal")
m.fails(m.STFT(m.input(floats(1, 7, 1), [1]), 2, "", 8),
        "a frame of 8 does not fit a signal of 7")
m = Model("one_sided_complex")
m.refused(m.DFT(m.input(floats(1, 8, 2)), onesided=1), "only a real signal")


# Kokoro divides the parts of each bin, and one 0 / 0 spoils all its speech.
m = Model("steady")
pairs = []
# Without a taper, 4 samples cancel in any order of the sums.
for window in np.hanning(21)[:20], np.ones(4), np.hanning(129)[:128]:
    steady = m.input(np.repeat(floats(1, 2000), len(window), 1))
    bins = m.STFT(steady, len(window), np.float32(window))
    least = m.ReduceMin(m.ReduceL1(bins, axes=[3]), keepdims=0)
    pairs.append((m.Greater(least, np.float32(0)), True))
silence = np.zeros((1, 8), np.float32)
pairs.append((m.STFT(m.input(silence), 4, "", 4),
              np.zeros((1, 2, 3, 2), np.float32)))
m.check(*pairs, atol=0)
harness.finish()
