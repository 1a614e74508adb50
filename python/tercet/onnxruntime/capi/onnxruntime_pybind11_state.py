"""ONNX Runtime's exceptions. As there, they share no base but Exception."""


class Fail(Exception):
    """A run was terminated, or something else went wrong."""


class InvalidArgument(Exception):
    """An input's name, type or shape is wrong, or an option."""


class NoSuchFile(Exception):
    """The model's file is missing."""


class InvalidProtobuf(Exception):
    """The model's file is damaged, or is no valid model."""


class NotImplemented(Exception):
    """Tercet lacks an operator, or what an option asks for."""


class EPFail(Exception):
    """The device is absent or has failed, or `verify` found a wrong result."""


class RuntimeException(Exception):
    """There is too little memory."""


# Tercet raises none of the rest, but callers name them.
class InvalidGraph(Exception): ...


class EngineError(Exception): ...


class ModelLoaded(Exception): ...


class NoModel(Exception): ...


class NotFound(Exception): ...
