"""What every request must pass before it reaches a page, and what every answer carries."""

from collections.abc import Awaitable, Callable
from secrets import compare_digest
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, RedirectResponse

from mmic.desk.accounts import session_of
from mmic.media.images import MAX_FILE_BYTES

COOKIE = "mmic_desk"
SIGN_IN, UPLOADS = "/sign-in", "/check"
FORM_BYTES = 100_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; media-src 'self'; style-src 'self'; "
        "script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    token, path = request.cookies.get(COOKIE, ""), request.scope["path"]
    request.state.session = await run_in_threadpool(session_of, request.app.state.project, token)
    if not (request.state.session or path == SIGN_IN or path.startswith("/static/")):
        response: Response = RedirectResponse(SIGN_IN, 303)
    else:
        response = _refusal(request) or await proceed(request)
    response.headers.update(HEADERS)
    # The page is loaded anew after each ruling, but its pictures need not be.
    is_file = path.startswith("/files/") and response.status_code == 200
    response.headers["Cache-Control"] = "private, max-age=600" if is_file else "no-store"
    return response


def _refusal(request: Request) -> Response | None:
    """A body's stated length is also the most that the server reads of it."""
    if request.method in ("GET", "HEAD"):
        return None
    origin, length = request.headers.get("origin"), request.headers.get("content-length", "")
    if origin and urlsplit(origin).netloc != request.headers["host"]:
        return PlainTextResponse("That form came from another site.", 403)
    if "transfer-encoding" in request.headers or not length.isdecimal():
        return PlainTextResponse("A form must state its length.", 411)
    if int(length) > (MAX_FILE_BYTES if request.scope["path"] == UPLOADS else FORM_BYTES):
        return PlainTextResponse(
            f"That is too large. Files may have {MAX_FILE_BYTES // 10**6} MB.", 413
        )
    return None


def reviewer(request: Request, csrf: Annotated[str, Form()] = "") -> str:
    """The name behind a form, which must have come from one of their own pages."""
    if not compare_digest(csrf.encode(), request.state.session["csrf"].encode()):
        raise HTTPException(403, "That page is out of date. Load it again.")
    return str(request.state.session["reviewer"])
