"""Where a model comes from, so that it can be opened again.

A model keeps no copy of its weights but the packed one.
"""
import dataclasses
import os
from pathlib import Path

from refops import _core
from refops.errors import Error, InputError, checking
from refops.options import Flags, Location

Origin = Location | bytes | bytearray | memoryview


@dataclasses.dataclass(frozen=True)
class Metadata:
    """What an ONNX file says of itself; empty for other formats."""
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]
    #: For each result of a ZipMap, the keys of its columns. For one of
    #: strings, those that it may hold.
    labels: dict[str, list[int | str]]


class Source:
    def __init__(self, origin: Origin, folder: str = "") -> None:
        """The folder has the external data of a model that is bytes."""
        self._nameless = os.path.join(folder, "<memory>")
        self._content: bytes | None = None
        self._digest = ""
        self.path: Path | None = None
        if isinstance(origin, (bytes, bytearray, memoryview)):
            self._content = bytes(origin)
            return
        if not isinstance(origin, (str, os.PathLike)):
            raise InputError("a model is a path or bytes, not "
                             f"{type(origin).__name__}")
        with checking(f"the model {os.fspath(origin)!r}"):
            self.path = Path(origin).absolute()
            with self.path.open("rb") as file:
                if not file.seekable():  # A pipe is read once.
                    self._content = file.read()

    def open(self, flags: Flags) -> _core.Program:
        name = os.fsencode(self.path or self._nameless)
        program = _core.Program.open(name, self._content,
                                     flags | {"map-files": [b"1"]})
        self._digest = self._digest or program.digest
        if program.digest != self._digest:
            raise Error(f"{os.fsdecode(name)} has changed since it was "
                        "loaded; load it again")
        return program
