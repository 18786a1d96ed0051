"""A compiled decoder, and the tokens whose keys and values it holds."""
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from refops.arrays import Array
from refops.model import load

#: Bounds the workspace, and the wait for Ctrl-C.
_MOST_AT_ONCE = 512


class Decoder:
    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self._model = load(path, state={"past_key_values.*": "present.*"},
                           result="logits[:, -1]", **options)
        self._types = {info.name: info.dtype for info in self._model.inputs}
        self._state = self._model.new_state()
        self._held: list[int] = []
        self._lock = threading.Lock()

    def logits_after(self, tokens: list[int]) -> Array:
        """Computes only what follows the start that they share with the last
        call's."""
        with self._lock:
            shared = min(len(self._held), len(tokens) - 1)
            if self._held[:shared] != tokens[:shared]:
                shared = next(at for at in range(shared)
                              if self._held[at] != tokens[at])
            del self._held[shared:]
            self._state.rewind(shared)
            for first in range(shared, len(tokens), _MOST_AT_ONCE):
                new = tokens[first:first + _MOST_AT_ONCE]
                logits = self._call(first, new)
                self._held += new
            return logits

    def _call(self, past: int, new: Sequence[int]) -> Array:
        total = past + len(new)
        offered = {"input_ids": [new], "attention_mask": np.ones((1, total)),
                   "position_ids": np.arange(past, total)[None],
                   "use_cache_branch": [past > 0]}
        results = self._model({name: np.asarray(value, self._types[name])
                               for name, value in offered.items()
                               if name in self._types}, state=self._state)
        return next(iter(results.values()))[0].astype(np.float32, copy=False)
