import enum
from collections.abc import Callable, Sequence
from typing import Any

from refops.arrays import Array, TensorInfo
from refops.source import Metadata

_Signature = tuple[tuple[TensorInfo, ...], tuple[TensorInfo, ...]]
_Kernel = tuple[tuple[tuple[str, str], ...], str, str, int, int]

version: str

def read_dlpack(value: object) -> tuple[Array, int, int]: ...
def write_dlpack(value: object) -> tuple[Array, int, int]: ...

def settle(general: Function | None, program: Program | None,
           options: CompileOptions,
           shapes: list[list[int]]) -> list[list[int]]: ...

class Precision(enum.Enum):
    as_given = 0
    bf16 = 1
    int8 = 2
    int4 = 3

class LoadOptions:
    results: list[str]
    sizes: dict[str, int]
    maps_files: bool
    traces_layers: bool

class CompileOptions:
    entry: str
    cpu: str
    features: str
    threads: int
    input_shapes: list[list[int]]
    profile: bool
    states: list[str]
    weights: Precision
    compute: Precision
    cache_bytes: int
    def __init__(self, other: CompileOptions = ...) -> None: ...
    def set_cache(self, folder: bytes) -> str: ...
    def asks_for_useless_bf16(self) -> bool: ...

class Inputs:
    def bind(self, positional: tuple[Any, ...],
             named: dict[str, Any]) -> list[Any]: ...

class Window:
    buffer: Array
    shape: list[int]
    def __init__(self, buffer: Array, shape: Sequence[int]) -> None: ...

class Function:
    def call(self, positional: tuple[Any, ...], named: dict[str, Any],
             out: dict[str, Any] | None, windows: list[Window] | None,
             capacity: int) -> dict[str, Array]: ...
    def signature(self) -> _Signature: ...
    def states(self) -> list[tuple[int, int | None, bool]]: ...
    def profile(self, call: Callable[[], object],
                seconds: float) -> tuple[list[_Kernel], str]: ...

class Program:
    @staticmethod
    def open(path: bytes, content: bytes | None,
             options: LoadOptions) -> Program: ...
    def metadata(self) -> Metadata: ...
    def digest(self) -> str: ...
    def signature(self, entry: str) -> _Signature: ...
    def needs_sizes(self, entry: str) -> bool: ...
    def wants_sizes(self, entry: str) -> bool: ...
    def inputs(self, options: CompileOptions) -> tuple[Inputs, list[int]]: ...
    def compile(self, options: CompileOptions) -> Function: ...
    def evaluate(self, entry: str, positional: tuple[Any, ...],
                 named: dict[str, Any],
                 with_tolerances: bool) -> tuple[list[Array], list[float]]: ...
    def emit(self, options: CompileOptions, triple: str, name: str,
             path: bytes, descriptor: int) -> str: ...
