"""Real input for trained models: sentences, photographs and speech."""
import io
import subprocess

import numpy as np
import scipy.io.wavfile
import scipy.signal
import skimage.data

SENTENCES = [
    "The ferry leaves the harbour at seven, unless the fog has not lifted.",
    "What a dull film.",
    "I loved every minute of it, and would gladly see it again.",
    "Bread rises because yeast turns sugar into carbon dioxide, which the "
    "gluten traps in small bubbles until the oven sets the dough.",
    "The hotel was clean, but the staff could not have cared less.",
    "Paris is the capital of France, and lies on the Seine.",
    "Her second novel is slower than the first, and far more moving.",
    "Prices rose by 3.5% in 2019.",
]
QUESTION = "Why does bread rise?"
PASSAGE = (
    "The lighthouse stands on a rock two miles from the shore. For a hundred "
    "years, three keepers lived there in turns, and a boat brought them food "
    "and oil once a month. In winter the sea was often too rough for the boat "
    "to land, so the keepers had to wait. Today the light is automatic, and "
    "nobody lives on the rock. Visitors can climb the tower in the summer, "
    "when the weather is good and the sea is calm.")
SPEECH_HZ = 16_000


def photographs() -> list[np.ndarray]:
    return [skimage.data.chelsea(), skimage.data.coffee(),
            skimage.data.astronaut(), skimage.data.rocket()]


def espeak(text: str, *flags: str) -> bytes:
    return subprocess.check_output(["espeak-ng", "-v", "en-us", *flags, text])


def speech(text: str) -> np.ndarray:
    wave = io.BytesIO(espeak(text, "-s", "150", "--stdout"))
    hertz, steps = scipy.io.wavfile.read(wave)
    return scipy.signal.resample_poly(steps / 2**15, SPEECH_HZ, hertz)


def phonemes(text: str) -> str:
    return " ".join(espeak(text, "-q", "--ipa").decode().split())
