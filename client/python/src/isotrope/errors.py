"""What a call can raise: one class for each thing that the caller can do about it."""

from grpc import StatusCode


class IsotropeError(Exception):
    """The base of every error below. Its message names the cause."""

    code = StatusCode.UNKNOWN


class InvalidArgumentError(IsotropeError, ValueError):
    """The request is wrong, whatever the server's state."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(IsotropeError, LookupError):
    """It names a collection, version, job or record that does not exist."""

    code = StatusCode.NOT_FOUND


class AlreadyExistsError(IsotropeError):
    """The name is taken."""

    code = StatusCode.ALREADY_EXISTS


class FailedPreconditionError(IsotropeError):
    """It would work in another state, such as with more records."""

    code = StatusCode.FAILED_PRECONDITION


class UnauthenticatedError(IsotropeError):
    """The API key is missing or unknown."""

    code = StatusCode.UNAUTHENTICATED


class PermissionDeniedError(IsotropeError):
    """The API key may not do this."""

    code = StatusCode.PERMISSION_DENIED


class ResourceExhaustedError(IsotropeError):
    """It would pass one of the server's limits."""

    code = StatusCode.RESOURCE_EXHAUSTED


class UnavailableError(IsotropeError, ConnectionError):
    """The server cannot be reached or cannot answer yet. A write may have been applied."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceededError(IsotropeError, TimeoutError):
    """No answer came within the client's timeout. A write may have been applied."""

    code = StatusCode.DEADLINE_EXCEEDED


class AbortedError(IsotropeError):
    """Something else changed meanwhile. Try again."""

    code = StatusCode.ABORTED


class CancelledError(IsotropeError):
    """The job or the call was cancelled."""

    code = StatusCode.CANCELLED


class DataLossError(IsotropeError):
    """Stored data is damaged."""

    code = StatusCode.DATA_LOSS


_BY_NUMBER = {kind.code.value[0]: kind for kind in IsotropeError.__subclasses__()}
_CODES = {code.value[0]: code for code in StatusCode}


def error_for(number: int, message: str) -> IsotropeError:
    """The exception for a gRPC status."""
    error = _BY_NUMBER.get(number, IsotropeError)(message)
    error.code = _CODES[number]
    return error
