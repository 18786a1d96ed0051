"""ONNX Runtime's InferenceSession, as far as inference on a CPU needs it."""
import functools
import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from refops.arrays import Array
from refops.errors import Error, InputError, checking
from refops.model import Model
from refops.ort import environment, errors, real
from refops.ort.binding import IOBinding
from refops.ort.compiled import Compiled
from refops.ort.environment import CPU
from refops.ort.graph import NodeArg
from refops.ort.options import RunOptions, SessionOptions
from refops.ort.values import OrtValue, unwrapped
from refops.source import Metadata, Origin

Providers = Sequence[str | tuple[str, Mapping[str, Any]]]


def _caught(error: Exception) -> Exception:
    """An error of the real one's, as the class of that name here."""
    kind = getattr(errors, type(error).__name__, None)
    return kind(str(error)) if kind else error


class InferenceSession:
    """Libraries read the attributes that ONNX Runtime keeps private, too."""

    def __init__(self, path_or_bytes: Origin,
                 sess_options: SessionOptions | None = None,
                 providers: Providers | None = None,
                 provider_options: Sequence[Mapping[str, Any]] | None = None,
                 **ignored: Any) -> None:
        origin: str | bytes
        if isinstance(path_or_bytes, (bytes, bytearray, memoryview)):
            origin = bytes(path_or_bytes)
        else:
            with checking("a model that is neither a path nor bytes"):
                origin = os.fsdecode(path_or_bytes)
        self._origin = origin
        self._model_path = origin if isinstance(origin, str) else None
        self._model_bytes = origin if isinstance(origin, bytes) else None
        self._sess_options = options = (
            sess_options or SessionOptions()).copy()
        self._providers = [CPU]
        self._provider_options: dict[str, dict[str, str]] = {CPU: {}}
        self.set_providers(providers, provider_options)
        self._profiling_start_time_ns = time.time_ns()
        self._events: list[dict[str, Any]] | None = (
            [] if options.enable_profiling else None)
        self._falls_back = environment.falls_back()
        try:
            self._use(Compiled(origin, options))
        except (errors.Refusal, errors.InvalidProtobuf) as refusal:
            if not self._falls_back:
                raise
            self._fall_back(refusal, lambda _: None)
        if sess_options and sess_options._cancels_load:
            raise errors.ModelLoadCanceled("loading was cancelled")

    def _use(self, engine: Compiled | real.Fallback) -> None:
        self._engine = engine
        self._inputs_meta, self._outputs_meta = engine.inputs, engine.outputs
        self._overridable_initializers = engine.overridable
        self._model_meta = engine.metadata
        self._names = [arg.name for arg in engine.outputs]

    def _fall_back(self, refusal: Error,
                   attempt: Callable[[real.Fallback], Any]) -> Any:
        """For good, if the real one can do what RefOps could not."""
        try:
            engine = real.Fallback(self._origin, self._sess_options)
            results = attempt(engine)
        except Exception as error:
            raise refusal from error
        warnings.warn("this model runs in ONNX Runtime, since RefOps refuses "
                      f"it: {refusal}", RuntimeWarning, stacklevel=3)
        self._use(engine)
        return results

    @functools.cached_property
    def model(self) -> Model:
        """The same model, with all that refops.load gives."""
        if not isinstance(self._engine, Compiled):
            raise Error("the model runs in ONNX Runtime")
        return self._engine.plain_model()

    @property
    def _sess(self) -> "InferenceSession":
        """There is no inner session, to which some libraries go directly."""
        return self

    def _call(self, names: Sequence[str] | None, feed: dict[str, Any],
              out: dict[str, Array] | None,
              options: RunOptions | None) -> list[Any]:
        start = time.time_ns() if self._events is not None else 0
        try:
            if not (options and options.terminate):
                results = self._engine.run(feed, out, options)
        except Error as error:
            missing = [arg.name for arg in self._inputs_meta
                       if arg.name not in feed]
            # Libraries look for these words.
            failure = errors.CallFailure(
                f"Required inputs ({missing}) are missing from input feed "
                f"({[*feed]}).\n" * bool(missing) + str(error))
            if not self._falls_back or (options and options.terminate):
                raise failure from None
            results = self._fall_back(
                failure, lambda engine: engine.run(feed, out, options))
        except Exception as error:
            raise _caught(error)
        if options and options.terminate:
            raise errors.Fail("the run's options ask to terminate it")
        if self._events is not None:
            self._events.append({
                "cat": "Session", "name": "model_run", "ph": "X", "args": {},
                "pid": os.getpid(), "tid": threading.get_native_id(),
                "ts": (start - self._profiling_start_time_ns) // 1000,
                "dur": (time.time_ns() - start) // 1000})
        try:
            return [results[name] for name in names or self._names]
        except KeyError as name:
            raise errors.InvalidArgument(
                f"there is no output named {name}; the outputs are "
                f"{self._names}") from None

    def run(self, output_names: Sequence[str] | None,
            input_feed: Mapping[str, Any],
            run_options: RunOptions | None = None) -> list[Any]:
        if type(input_feed) is not dict:
            with checking("a feed that is no mapping"):
                input_feed = dict(input_feed)
        return self._call(output_names, input_feed, None, run_options)

    def run_with_ort_values(self, output_names: Sequence[str] | None,
                            input_dict_ort_values: Mapping[str, OrtValue],
                            run_options: RunOptions | None = None
                            ) -> list[OrtValue]:
        feed = {name: unwrapped(value)
                for name, value in input_dict_ort_values.items()}
        return [*map(OrtValue,
                     self._call(output_names, feed, None, run_options))]

    def run_with_iobinding(self, iobinding: IOBinding,
                           run_options: RunOptions | None = None) -> None:
        out = iobinding._buffers()
        feed = {name: unwrapped(value)
                for name, value in iobinding._inputs.items()}
        iobinding._take(
            self._call([*iobinding._bound], feed, out, run_options))

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    @functools.cached_property
    def _workers(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(os.cpu_count(), "refops")

    def run_async(self, output_names: Sequence[str] | None,
                  input_feed: Mapping[str, Any],
                  callback: Callable[[list[Any], Any, str], object],
                  user_data: Any,
                  run_options: RunOptions | None = None) -> None:
        def work(feed: dict[str, Any]) -> None:
            try:
                results = self._call(output_names, feed, None, run_options)
                complaint = ""
            except Exception as error:
                results, complaint = [], str(error)
            try:
                callback(results, user_data, complaint)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
        self._workers.submit(work, dict(input_feed))

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs_meta

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs_meta

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._overridable_initializers

    def get_modelmeta(self) -> Metadata:
        return self._model_meta

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(self, providers: Providers | None = None,
                      provider_options: Any = None) -> None:
        """As in ONNX Runtime, the CPU stands in for one that is missing."""
        if isinstance(providers, str) or (
                providers and provider_options is not None
                and len(providers) != len(provider_options)):
            raise InputError("providers must be a list, as long as that of "
                             "their options")
        for provider in providers or ():
            name = provider if isinstance(provider, str) else provider[0]
            if name != CPU:
                warnings.warn(f"{name} is not available; RefOps runs on the "
                              "CPU", stacklevel=3)

    def get_profiling_start_time_ns(self) -> int:
        return self._profiling_start_time_ns

    def end_profiling(self) -> str:
        """The trace has whole calls. For kernels, see Model.profile."""
        events, self._events = self._events, None
        if events is None:
            return ""
        path = (f"{self._sess_options.profile_file_prefix}_"
                f"{self._profiling_start_time_ns}.json")
        Path(path).write_text(
            "[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n")
        return path

    def disable_fallback(self) -> None:
        """There is no other provider to fall back on."""

    enable_fallback = disable_fallback
