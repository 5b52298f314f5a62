"""Retrying a task after a failure of the network, a server, a lock or the GPU."""

import errno
import re
import socket
import sqlite3
from collections.abc import Iterator
from typing import Any

from prefect.states import State

from mmic.adapters.commands import ToolError

TRANSIENT_HTTP_STATUSES = {408, 425, 429, 500, 502, 503, 504}
TRANSIENT_ERRNOS = {errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ESTALE}
TRANSIENT_MLFLOW_CODES = {
    "TEMPORARILY_UNAVAILABLE",
    "RESOURCE_EXHAUSTED",
    "REQUEST_LIMIT_EXCEEDED",
    "DEADLINE_EXCEEDED",
}
# Matched by name: each HTTP client defines its own classes, and PyTorch takes seconds to import.
TRANSIENT_CLASS_NAMES = {
    "ConnectionError",
    "NetworkError",
    "TimeoutException",
    "RemoteProtocolError",
    "ChunkedEncodingError",
    "IncompleteRead",
    "ReadTimeout",
    "ConnectTimeout",
    "OutOfMemoryError",
}
_STATUSES = "|".join(map(str, sorted(TRANSIENT_HTTP_STATUSES)))
# DVC and git exit with the same code for every failure, so only their output tells them apart.
TRANSIENT_TOOL_OUTPUT = re.compile(
    rf"\b(?:{_STATUSES}), message=|(?:error|status|code)[ :(]+(?:{_STATUSES})\b"
    r"|cannot connect to host|could not connect to|server disconnected|broken pipe"
    r"|connection (?:reset|refused|aborted|closed|lost|timeout)|timed out|timeout on reading"
    r"|temporary failure in name resolution|network is unreachable|no route to host"
    r"|service ?unavailable|too many requests|\(SlowDown\)"
    r"|unable to acquire lock|index\.lock': file exists|database is locked",
    re.IGNORECASE,
)
# MLflow's client, hf_xet and CUDA report these with a generic exception type.
TRANSIENT_MLFLOW_MESSAGE = re.compile(rf"(?:error code|too many) (?:{_STATUSES})\b")
TRANSIENT_RUNTIME_MESSAGE = re.compile(
    r"CAS service error|CUDA.*(?:out of memory|busy or unavailable)|CUBLAS_STATUS_ALLOC_FAILED"
)
PROGRAMMING_ERRORS = (AssertionError, AttributeError, LookupError, NameError, TypeError)


def is_transient_error(task: Any, task_run: Any, state: State[Any]) -> bool:
    """Return whether the exception in the failed `state` may not recur on a retry."""
    chain = list(_iterate_causes(state.result(raise_on_failure=False)))
    if not chain or isinstance(chain[0], PROGRAMMING_ERRORS):
        return False
    if any("CERTIFICATE_VERIFY_FAILED" in str(error) for error in chain):
        return False
    for error in chain:
        status_code = getattr(getattr(error, "response", None), "status_code", None)
        if status_code is not None:
            return status_code in TRANSIENT_HTTP_STATUSES
        if _is_transient(error):
            return True
    return False


def _iterate_causes(error: object) -> Iterator[BaseException]:
    """Yield `error` and the exceptions that it wraps, including those hidden by `from None`."""
    visited = set()
    while isinstance(error, BaseException) and id(error) not in visited:
        visited.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_transient(error: BaseException) -> bool:
    class_names = {base.__name__ for base in type(error).__mro__}
    if isinstance(error, ToolError):
        return bool(TRANSIENT_TOOL_OUTPUT.search(str(error)))
    if isinstance(error, sqlite3.OperationalError):
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        is_locked = primary_code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
        return is_locked or "is locked" in str(error)
    if "MlflowException" in class_names:
        return _is_transient_mlflow_error(error)
    if "OfflineModeIsEnabled" in class_names:  # a ConnectionError that HF_HUB_OFFLINE causes
        return False
    if isinstance(error, TimeoutError | socket.gaierror):
        return True
    if isinstance(error, OSError) and error.errno in TRANSIENT_ERRNOS:
        return True
    if isinstance(error, RuntimeError) and TRANSIENT_RUNTIME_MESSAGE.search(str(error)):
        return True
    return bool(class_names & TRANSIENT_CLASS_NAMES)


def _is_transient_mlflow_error(error: BaseException) -> bool:
    # MLflow gives every SQLite OperationalError a transient code, even "no such table".
    if any(isinstance(cause, sqlite3.Error) for cause in _iterate_causes(error)):
        return False
    error_code = getattr(error, "error_code", "")
    if error_code in TRANSIENT_MLFLOW_CODES:
        return True
    # INTERNAL_ERROR is the default code, so it means HTTP 500 only in a server's response.
    if type(error).__name__ == "RestException" and error_code == "INTERNAL_ERROR":
        return True
    return bool(TRANSIENT_MLFLOW_MESSAGE.search(str(error)))


RETRIES: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": 5,
    "retry_condition_fn": is_transient_error,
}
