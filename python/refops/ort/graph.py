"""What an ONNX file declares, and the edits that options and calls ask for.

This skips over the weights. The numbers of fields are those of onnx.proto.
"""
import dataclasses
import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import IO, Any

from refops.ort.values import ELEMENTS, OrtValue

_GRAPH, _NODE, _INITIALIZER, _INPUT, _OUTPUT = 7, 1, 5, 11, 12
#: For an op, each input that one of its outputs begins with.
_APPENDING = {b"Concat": {0: 0}, b"GroupQueryAttention": {3: 1, 4: 2},
              b"Attention": {4: 1, 5: 2}, b"MultiHeadAttention": {6: 1, 7: 2}}
#: A node with more bytes holds weights or a graph.
_LARGEST_APPENDING = 1 << 14


@dataclasses.dataclass
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


def _number(file: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        [byte] = file.read(1)
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number


def _fields(file: IO[bytes], end: int) -> Iterator[tuple[int, int, bool]]:
    """Gives a field's number, its value or else the length of what the file
    is at, and whether that is a length."""
    while file.tell() < end:
        field, kind = divmod(_number(file), 8)
        if kind not in (0, 1, 2, 5):
            raise ValueError("this is no protobuf")
        value = {1: 8, 5: 4}.get(kind) or _number(file)
        after = file.tell() + (value if kind else 0)
        if after > end:
            raise ValueError("the protobuf is cut short")
        yield field, value, kind != 0
        file.seek(after)


def _parts(file: IO[bytes], length: int) -> Iterator[tuple[int, int]]:
    """Of the message that the file is at, the fields that have a length."""
    return ((field, size) for field, size, is_length
            in _fields(file, file.tell() + length) if is_length)


def _parse(*parts: bytes) -> dict[int, list[Any]]:
    message = b"".join(parts)
    file, found = io.BytesIO(message), defaultdict(list)
    for field, value, is_length in _fields(file, len(message)):
        found[field].append(file.read(value) if is_length else value)
    return found


def _text(parts: list[bytes]) -> str:
    return b"".join(parts[-1:]).decode(errors="replace")


def _tensor_name(file: IO[bytes], length: int) -> str:
    return _text([file.read(size) for field, size in _parts(file, length)
                  if field == 8])


def _encode(field: int, value: int | bytes) -> bytes:
    def number(whole: int) -> bytes:
        return (bytes([whole]) if whole < 128
                else bytes([whole & 127 | 128]) + number(whole >> 7))
    if isinstance(value, int):
        return number(field * 8) + number(value)
    return number(field * 8 + 2) + number(len(value)) + value


class Graph:
    """Raises a ValueError for what is no ONNX model."""

    def __init__(self, file: IO[bytes]) -> None:
        self.inputs: list[NodeArg] = []
        self.outputs: list[NodeArg] = []
        #: Of each axis of each input or output.
        self.denotations: dict[str, list[str]] = {}
        self.initializers: set[str] = set()
        #: For an input, the output that is it with more after it.
        self.presents: dict[str, str] = {}
        self._nodes: list[bytes] = []
        end, version = file.seek(0, io.SEEK_END), 0
        file.seek(0)
        for field, value, is_length in _fields(file, end):
            if field == _GRAPH and is_length:
                self._read(file, value)
            version = value if field == 1 else version
        if not self.outputs:
            raise ValueError("the model has no outputs")
        #: Before IR version 4, every initializer had to be listed.
        self.overridable = [arg for arg in self.inputs
                            if arg.name in self.initializers and version >= 4]
        self.inputs = [arg for arg in self.inputs
                       if arg.name not in self.initializers]
        self._find_presents()

    def _read(self, file: IO[bytes], length: int) -> None:
        for field, size in _parts(file, length):
            if field == _NODE and size < _LARGEST_APPENDING:
                self._nodes.append(file.read(size))
            elif field == _INITIALIZER:
                self.initializers.add(_tensor_name(file, size))
            elif field in (_INPUT, _OUTPUT):
                side = self.inputs if field == _INPUT else self.outputs
                side.append(self._declare(_parse(file.read(size))))

    def _declare(self, info: dict[int, list[Any]]) -> NodeArg:
        tensor = _parse(*_parse(*info[2])[1])
        axes = [_parse(axis) for axis in _parse(*tensor[2])[1]]
        name, element = _text(info[1]), ELEMENTS.get(sum(tensor[1]))
        self.denotations[name] = [_text(axis[3]) for axis in axes]
        # Some exporters write -1 for a size that they do not know.
        return NodeArg(name, f"tensor({element[0]})" if element else "", [
            axis[1][-1] if axis[1] and axis[1][-1] < 2**63
            else _text(axis[2]) or None for axis in axes])

    def _find_presents(self) -> None:
        pasts = {arg.name for arg in self.inputs
                 if arg.type in ("tensor(float)", "tensor(float16)")
                 and not all(isinstance(size, int) for size in arg.shape)}
        outputs = {arg.name for arg in self.outputs}
        nodes, self._nodes = self._nodes, []
        for message in nodes if pasts and len(outputs) > 1 else ():
            if not any(op in message for op in _APPENDING):
                continue
            node = _parse(message)
            for given, made in _APPENDING.get(b"".join(node[4]), {}).items():
                past = _text(node[1][given:given + 1])
                present = _text(node[2][made:made + 1])
                if past in pasts and present in outputs:
                    self.presents[past] = present


def edited(model: bytes, constants: Mapping[str, OrtValue],
           overridden: Collection[str],
           shapes: Mapping[str, tuple[int, ...]]) -> bytes:
    """With other values for some initializers, without those that are
    overridden, and with other shapes for some inputs."""
    def edit(field: int, message: bytes) -> bytes:
        if field == _INITIALIZER:
            name = _tensor_name(io.BytesIO(message), len(message))
            if name in overridden:
                return b""
            if value := constants.get(name):
                message = b"".join([
                    *(_encode(1, size) for size in value.shape()),
                    _encode(2, value.element_type()),
                    _encode(8, name.encode()),
                    _encode(9, value.numpy().tobytes())])
        elif field == _INPUT and (
                name := _text((info := _parse(message))[1])) in shapes:
            [element] = _parse(*_parse(*info[2])[1])[1]
            axes = b"".join(_encode(1, _encode(1, size))
                            for size in shapes[name])
            message = _encode(1, name.encode()) + _encode(
                2, _encode(1, _encode(1, element) + _encode(2, axes)))
        return _encode(field, message)

    def graph(message: bytes) -> bytes:
        return b"".join(edit(field, value) for field, values
                        in _parse(message).items() for value in values)
    return b"".join(
        _encode(field, graph(value) if field == _GRAPH else value)
        for field, values in _parse(model).items() for value in values)
