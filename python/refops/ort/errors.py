"""ONNX Runtime's exceptions, each of which is also a refops.Error."""
from refops.errors import Error, InputError


class Status(Error, RuntimeError):
    """ONNX Runtime raises a plain RuntimeError in some places."""


class InvalidArgument(Status, InputError):
    pass


class Fail(Status):
    pass


class RuntimeException(Status):
    pass


class NoSuchFile(Status):
    pass


class InvalidProtobuf(Status):
    pass


class InvalidGraph(Status):
    pass


class NotImplemented(Status):
    pass


class ModelLoadCanceled(Status):
    pass


class Refusal(Fail, InvalidGraph, NotImplemented, InvalidArgument):
    """A model or an option that RefOps does not take.

    Which of these ONNX Runtime would raise depends on its insides.
    """


class CallFailure(InvalidArgument, Fail, RuntimeException):
    """Likewise, for a call."""
