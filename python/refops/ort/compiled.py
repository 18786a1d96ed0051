"""Runs a model in RefOps, by ONNX Runtime's rules for inputs and outputs."""
import contextlib
import functools
import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from refops.arrays import Array, TensorInfo
from refops.errors import Error, InputError, checking
from refops.model import Model, load
from refops.ort import environment, errors
from refops.ort.graph import Graph, NodeArg, edited
from refops.ort.options import RunOptions, SessionOptions
from refops.ort.pasts import Pasts
from refops.ort.values import ELEMENTS, number_of, unwrapped
from refops.source import Source

_DATA_FOLDER = "session.model_external_initializers_file_folder_path"


def _node_arg(info: TensorInfo, labels: list[int | str] | None,
              declared: NodeArg | None) -> NodeArg:
    element = f"tensor({ELEMENTS[number_of(info.dtype)][0]})"
    if labels is not None and info.dtype.kind == "i":
        element = "tensor(string)"
    elif labels is not None:
        key = "string" if labels and isinstance(labels[0], str) else "int64"
        return NodeArg(info.name, f"seq(map({key},{element}))", [])
    others = declared.shape if declared and declared.shape else info.dimensions
    if len(others) != len(info.shape):  # It repeats a file's mistake.
        return NodeArg(info.name, element, [*others])
    return NodeArg(info.name, element, [
        other if size is None else size
        for size, other in zip(info.shape, others) if info.has_rank])


def _graph_of(origin: str | bytes) -> Graph | None:
    """None for a pipe, and for the other formats that RefOps reads."""
    if isinstance(origin, str) and not os.path.exists(origin):
        raise errors.NoSuchFile(f"there is no file {origin!r}")
    with contextlib.suppress(ValueError, TypeError, OSError):
        if isinstance(origin, bytes):
            return Graph(io.BytesIO(origin))
        if os.path.isfile(origin):
            with open(origin, "rb") as file:
                return Graph(file)
    return None


class Compiled:
    def __init__(self, origin: str | bytes, options: SessionOptions) -> None:
        self._origin, self._options = origin, options.copy()
        self._seed = environment.seed
        self._graph = _graph_of(origin)
        if isinstance(origin, str):
            self._origin = os.path.abspath(origin)
        self._pasts: Pasts | None = None
        #: For calls that override initializers, or give a scalar some axes.
        self._variants: dict[Any, Model] = {}
        self._writes_in_place = True
        try:
            self._check_options()
            self._model = self._load_decoder() or self._load()
            if options.optimized_model_filepath:
                self._save(Path(options.optimized_model_filepath))
        except Error as error:
            raise (errors.Refusal if self._graph else errors.InvalidProtobuf)(
                str(error)) from None
        self._describe()

    def _check_options(self) -> None:
        if self._options._libraries:
            raise Error("RefOps cannot run the custom ops of "
                        + self._options._libraries[0])
        known = self._graph.initializers if self._graph else ()
        for name in self._options._external.keys() - known:
            raise Error(f"there is no initializer named {name!r}")

    @functools.cached_property
    def _data_in_memory(self) -> str:
        folder = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        for name, content in self._options._files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return folder

    def _source(self, overridden: Collection[str],
                shapes: Mapping[str, tuple[int, ...]]) -> Source:
        origin, options = self._origin, self._options
        folder = (os.path.dirname(origin) if isinstance(origin, str)
                  else options._entries.get(_DATA_FOLDER, ""))
        if options._files:
            folder = self._data_in_memory
        constants = options._shared | options._external
        if not (constants or overridden or shapes or options._files):
            return Source(origin, folder)
        if isinstance(origin, str):
            origin = Path(origin).read_bytes()
        return Source(edited(origin, constants, overridden, shapes), folder)

    def _load(self, overridden: Collection[str] = (),
              shapes: Mapping[str, tuple[int, ...]] = {},
              states: Mapping[str, str] = {}) -> Model:
        options, graph = self._options, self._graph
        named: dict[str, int] = {}
        denoted = {}
        # One SessionOptions may serve models with different dimensions.
        for arg in graph.inputs if graph else ():
            named |= {name: size for name, size in options.sizes.items()
                      if name in arg.shape}
            kinds = graph.denotations[arg.name] if graph else []
            sizes = [options._denoted.get(kind.lower()) for kind in kinds]
            if any(sizes):
                denoted[arg.name] = [own if isinstance(own, int) else size
                                     for own, size in zip(arg.shape, sizes)]
        return load(self._source(overridden, shapes), seed=self._seed,
                    threads=max(options.intra_op_num_threads, 0), state=states,
                    size=named if graph else options.sizes,
                    input_shape=denoted or ())

    def _load_decoder(self) -> Model | None:
        if self._graph and self._graph.presents:
            with contextlib.suppress(Error):
                model = self._load(states=self._graph.presents)
                self._pasts = Pasts(model._function, self._graph.presents)
                return model
        return None

    def _save(self, path: Path) -> None:
        """RefOps optimizes no graph into another, so this writes the same."""
        source = self._model._source
        if path.suffix == ".ort" or self._options._entries.get(
                "session.save_model_format", "").upper() == "ORT":
            raise Error("RefOps cannot write ONNX Runtime's own format")
        with checking(f"the optimized model {str(path)!r}"):
            content = source._content or Path(source.path or "").read_bytes()
            # As where the data files are not beside it.
            if Source(content, str(path.parent)).open({}).digest != (
                    source.open({}).digest):
                raise Error(f"RefOps cannot write external data for {path}")
            if not (path.exists() and path.read_bytes() == content):
                path.write_bytes(content)

    def plain_model(self) -> Model:
        return self._load() if self._pasts else self._model

    def _describe(self) -> None:
        model, graph = self._model, self._graph
        self.metadata = model.metadata
        declared = {arg.name: arg for arg in graph.outputs} if graph else {}
        self.outputs = [
            _node_arg(info, model.metadata.labels.get(info.name),
                      declared.get(info.name)) for info in model.results]
        read = {info.name: _node_arg(info, None, None)
                for info in model.inputs}
        self.inputs = [read.get(arg.name, arg) for arg in (
            graph.inputs if graph else read.values())]
        self.overridable = graph.overridable if graph else []
        self._maps = {arg.name: model.metadata.labels[arg.name]
                      for arg in self.outputs if arg.type.startswith("seq")}

    def run(self, feed: dict[str, Any], out: dict[str, Array] | None,
            options: RunOptions | None) -> dict[str, Any]:
        """May write results into the arrays of `out`."""
        ends = options._asks_to_end if options else None
        if out and self._writes_in_place and not self._pasts:
            try:
                return self._labelled(
                    self._model._function.call((), feed, out, None, ends))
            except InputError:
                # As where one buffer is a state's input and output.
                self._writes_in_place = False
        try:
            return self._labelled(self._call(feed, ends))
        except InputError:
            if not (adapted := self._adapt(feed)):
                raise
        variant, feed = adapted
        return self._labelled(
            variant._function.call((), feed, None, None, ends)
            if variant else self._call(feed, ends))

    def _labelled(self, results: dict[str, Any]) -> dict[str, Any]:
        for name, labels in self._maps.items():
            rows = results[name].reshape(-1, len(labels)).tolist()
            results[name] = [dict(zip(labels, row)) for row in rows]
        return self._model._with_texts(results)

    def _call(self, feed: dict[str, Any], ends: Any) -> dict[str, Array]:
        if self._pasts:
            return self._pasts.call(feed, ends)
        return self._model._function.call((), feed, None, None, ends)

    def _adapt(self, feed: dict[str, Any]
               ) -> tuple[Model | None, dict[str, Any]] | None:
        """For a feed that RefOps does not take, but ONNX Runtime does."""
        unread = ({arg.name for arg in self.inputs}
                  - {info.name for info in self._model.inputs})
        given = {name: value for name, value in feed.items()
                 if value is not None and name not in unread}
        overridden = tuple(arg.name for arg in self.overridable
                           if arg.name in given)
        # It checks no shape against a scalar's.
        shapes = {info.name: shape for info in self._model.inputs
                  if info.has_rank and not info.shape and self._graph
                  and (shape := np.shape(unwrapped(given.get(info.name))))}
        if not overridden and not shapes:
            return (None, given) if len(given) < len(feed) else None
        key = overridden, tuple(shapes.items())
        if key not in self._variants:
            self._model._source.open({})  # Fails if the file has changed.
            self._variants[key] = self._load(overridden, shapes)
        return self._variants[key], given
