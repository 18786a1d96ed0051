"""Choosing the next token."""
import dataclasses
import math
import numbers
from collections.abc import Sequence

import numpy as np

from refops.arrays import Array
from refops.errors import Error, InputError

#: How many of the last tokens count as repeats.
_RECENT = 64


@dataclasses.dataclass(frozen=True)
class Sampling:
    temperature: float = 0.8
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    repeat_penalty: float = 1.0

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            kind = numbers.Integral if name == "top_k" else numbers.Real
            most = 1 if name.endswith("_p") else math.inf
            if not (isinstance(value, kind) and 0 <= float(value) <= most
                    and value != math.inf
                    and (value or name != "repeat_penalty")):
                raise InputError(f"{name}={value!r} is not valid")

    def choose(self, logits: Array, tokens: Sequence[int],
               random: np.random.Generator) -> int:
        """The temperature comes last, as in llama.cpp."""
        if self.repeat_penalty != 1:
            logits, recent = logits.copy(), list(tokens[-_RECENT:])
            logits[recent] *= np.where(logits[recent] > 0,
                                       1 / self.repeat_penalty,
                                       self.repeat_penalty)
        best = int(logits.argmax())
        if not np.isfinite(logits[best]):
            raise Error(f"the model gives a logit of {logits[best]}")
        if self.temperature == 0:
            return best
        ids = np.arange(logits.size)
        if 0 < self.top_k < logits.size:
            ids = np.argpartition(logits, -self.top_k)[-self.top_k:]
        ids = ids[np.argsort(-logits[ids], kind="stable")]
        below = logits[ids].astype(np.float64) - float(logits[best])
        odds = np.exp(below)
        count = min(
            int(np.searchsorted(odds.cumsum(), self.top_p * odds.sum())) + 1,
            np.count_nonzero(odds >= self.min_p))
        odds = np.exp(below[:count] / self.temperature)
        return int(random.choice(ids[:count], p=odds / odds.sum()))
