"""Messages for exceptions, with the author's files and lines."""

import os
import re
import sys
import traceback
from collections.abc import Iterator

_SDK = os.path.dirname(__file__) + os.sep
_MAX_FRAMES = 12
_NETWORK_MODULES = {"socket", "ssl", "_ssl", "http.client", "urllib.request", "urllib3.connectionpool"}


class NativeCodeError(ModuleNotFoundError):
    """A module that exists only as machine code. A library may catch it and use its own fallback."""


def explain(error: BaseException) -> str:
    """Returns the exception, its frames from the innermost on, and what to do if the sandbox is the cause."""
    frames = list(traceback.walk_tb(error.__traceback__))
    places = [
        f"\n    at {frame.f_code.co_name} ({_shorten(file)}:{line})"
        for frame, line in reversed(frames)
        if not (file := frame.f_code.co_filename).startswith((_SDK, "<frozen"))
    ]
    if len(places) > _MAX_FRAMES:  # the author's own are likely to be the outermost
        places[_MAX_FRAMES // 2 : -_MAX_FRAMES // 2] = ["\n    ..."]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        text = error.msg
        places.insert(0, f"\n    at {_shorten(error.filename)}:{error.lineno}")
    message = f"{type(error).__name__}: {text}".removesuffix(": ") + "".join(places)

    if isinstance(error, NativeCodeError):
        return message
    for cause in _causes(error):
        if isinstance(cause, NativeCodeError):
            return f"{message}\n{cause}"
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    if _NETWORK_MODULES & {missing, *(frame.f_globals.get("__name__") for frame, _ in frames)}:
        return message + "\nThe sandbox has no sockets; make requests with wasmtool.http."
    if missing in sys.stdlib_module_names:
        return message + "\nPython for WebAssembly lacks that part of the standard library."
    if missing:
        return message + "\nList its package in requirements.txt, and import it at the top of a file."
    return message


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen = {id(error)}
    while (cause := error.__cause__ or error.__context__) and id(cause) not in seen:
        seen.add(id(cause))
        yield (error := cause)


def _shorten(file: str) -> str:
    # componentize-py mounts the standard library at /python, and each other directory at a number.
    return re.sub(r"^/(\d+|python)/", "", file)
