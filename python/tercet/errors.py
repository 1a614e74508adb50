"""What Tercet raises. Each is also the built-in exception that fits."""


class Error(Exception):
    """The base of them all."""


class InvalidArgumentError(Error, ValueError):
    """A shape, axis, name, value or option is wrong."""


class InvalidTypeError(Error, TypeError):
    """An operator does not take this element type."""


class InvalidFileError(Error, OSError):
    """A file is missing, damaged or cannot be written."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but Tercet or the device cannot do it."""


class DeviceNotFoundError(Error, RuntimeError):
    """The named device or its driver is absent."""


class DeviceFailureError(Error, RuntimeError):
    """A driver call failed, or a device limit was breached."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little."""


class ResultsDifferError(Error, ArithmeticError):
    """Verification found that a GPU and the CPU disagree."""
