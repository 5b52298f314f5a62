"""The desk's pages and forms."""

import sqlite3
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, FastAPI, Form, Query, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import ChoiceLoader, PackageLoader
from starlette.exceptions import HTTPException

from mmic.desk import accounts, guard
from mmic.desk.checking import Checker
from mmic.desk.files import attachment
from mmic.desk.overview import overview, to_first_model
from mmic.desk.queue import PAGE, waiting_claims
from mmic.domain.verdicts import OUTCOME_BY_RATING
from mmic.errors import MmicError
from mmic.inference import page as queue_page
from mmic.presentation.history import describe_ruling_states
from mmic.project import Project
from mmic.services import rulings
from mmic.services.desk_sync import sync_desk
from mmic.services.ruling_export import export_rulings
from mmic.storage import desk_views
from mmic.storage.desk_database import connect_database, read_facts
from mmic.storage.desk_log import get_latest_number

Text = Annotated[str, Form()]
Number = Annotated[int, Form(ge=0, lt=2**62)]
Page = Annotated[int, Query(ge=1, lt=10**9)]
Reviewer = Annotated[str, Depends(guard.reviewer)]

HISTORY_PAGE_SIZE = 50
MAX_LISTED_CONFLICTS = 100

routes = APIRouter()
templates = queue_page.templates.overlay(
    loader=ChoiceLoader([PackageLoader("mmic.desk"), PackageLoader("mmic.inference")])
)


def create_app(project: Project, hosts: list[str]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.project, app.state.checker = project, Checker(project)
    app.include_router(routes)
    folders = [("mmic.desk", "static"), ("mmic.inference", "templates")]
    app.mount("/static", StaticFiles(packages=[*folders]))
    app.middleware("http")(guard.guard)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    for kind in (MmicError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    for storage_error in (sqlite3.OperationalError, OSError):
        app.add_exception_handler(storage_error, _render_storage_error)
    return app


def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    return project


def _page(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    def local(time: str) -> str:
        return f"{datetime.fromisoformat(time).astimezone(_project(request).now().tzinfo):%F %R}"

    shared = {
        "session": request.state.session,
        "request": request,
        "local": local,
        "verdicts": OUTCOME_BY_RATING,
        "describe_ruling_states": describe_ruling_states,
    }
    return HTMLResponse(templates.get_template(f"{name}.html").render(shared | values), status)


def _problem(request: Request, error: Exception) -> Response:
    status = getattr(
        error, "status_code", 409 if isinstance(error, rulings.StalePageError) else 400
    )
    message = str(error) if isinstance(error, MmicError) else getattr(error, "detail", "")
    return _page(request, "problem", status, message=message or "That form cannot be read.")


def _render_storage_error(request: Request, error: Exception) -> Response:
    cause = getattr(error, "strerror", None) or error
    message = f"Nothing was saved: {cause}. Go back, and try again once that is resolved."
    return _page(request, "problem", 503, message=message)


def _back(query: str, **news: int) -> Response:
    """To the queue, as the reviewer had it."""
    kept = [
        pair for pair in parse_qsl(query) if pair[0] in ("order", "words", "everything", "page")
    ]
    return RedirectResponse("/?" + urlencode([*kept, *news.items()]), 303)


@routes.get(guard.SIGN_IN)
def sign_in_form(request: Request) -> Response:
    return _page(request, "sign-in")


@routes.post(guard.SIGN_IN)
def sign_in(request: Request, name: Text = "", password: Text = "") -> Response:
    try:
        token = accounts.sign_in(_project(request), name.strip(), password)
    except MmicError as refusal:
        return _page(request, "sign-in", 401, message=refusal)
    response, is_secure = RedirectResponse("/", 303), request.url.scheme == "https"
    response.set_cookie(guard.COOKIE, token, httponly=True, samesite="lax", secure=is_secure)
    return response


@routes.post("/sign-out")
def sign_out(request: Request, _: Reviewer) -> Response:
    accounts.sign_out(_project(request), request.cookies[guard.COOKIE])
    return RedirectResponse(guard.SIGN_IN, 303)


@routes.get("/")
def queue(
    request: Request,
    order: Literal["urgency", "teaching"] = "urgency",
    words: str = "",
    everything: bool = False,
    page: Page = 1,
    done: Annotated[int, Query(ge=0, lt=2**62)] = 0,
    kept: bool = False,
    claim: str | None = None,
) -> Response:
    with connect_database(project := _project(request)) as db:
        today, shows_all = project.now().date(), everything or bool(claim)
        claims, total = waiting_claims(db, today, order, words, shows_all, page, claim)
        values: dict[str, Any] = {"facts": read_facts(db), "to_first_model": to_first_model(db)}
        values["done"] = desk_views.find_history_item(db, done)
    values |= {"order": order, "words": words, "everything": everything, "page": page}
    values |= {"claims": claims, "total": total, "has_more": total > page * PAGE, "kept": kept}
    return _page(request, "claims", is_whole=bool(claim), **values)


@routes.post("/rule")
def rule(
    request: Request,
    reviewer: Reviewer,
    claim: Text,
    shown: Text,
    seen: Number,
    verdict: Text,
    note: Text = "",
    link: Text = "",
    back: Text = "",
) -> Response:
    form = rulings.RulingForm(reviewer, verdict, shown, seen, note.strip(), link.strip())
    return _back(back, done=rulings.rule_on_claim(_project(request), claim, form))


@routes.post("/settle")
def settle_verdict(
    request: Request,
    reviewer: Reviewer,
    key: Text,
    shown: Text,
    seen: Number,
    verdict: Text,
    note: Text = "",
) -> Response:
    form = rulings.RulingForm(reviewer, verdict, shown, seen, note.strip())
    rulings.settle_verdict(_project(request), key, form)
    return RedirectResponse("/history", 303)


@routes.post("/undo")
def undo(request: Request, reviewer: Reviewer, number: Number, back: Text = "") -> Response:
    return _back(back, done=rulings.undo_ruling(_project(request), reviewer, number))


@routes.post("/take-out")
def take_out(request: Request, reviewer: Reviewer, key: Text, back: Text = "") -> Response:
    rulings.take_out_post(_project(request), reviewer, key)
    return _back(back)


@routes.get("/why")
def why(request: Request, key: str) -> Response:
    return _page(request, "check", is_stored=True, **request.app.state.checker.explain(key))


@routes.get(guard.UPLOADS)
def check_form(request: Request) -> Response:
    return _page(request, "check")


@routes.post(guard.UPLOADS)
def check(
    request: Request, _: Reviewer, text: Text = "", files: list[UploadFile] | None = None
) -> Response:
    contents = [data for each in files or [] if (data := each.file.read())]
    return _page(request, "check", **request.app.state.checker.check(text, contents))


@routes.post("/keep")
def keep(request: Request, _: Reviewer, id: Text) -> Response:
    request.app.state.checker.keep(id)
    return _back("", kept=1)


@routes.get("/files/{key}")
def file(request: Request, key: str, small: bool = False) -> Response:
    return attachment(_project(request), key, small)


@routes.get("/history")
def show_history(request: Request, page: Page = 1) -> Response:
    sync_desk(_project(request))
    offset = (page - 1) * HISTORY_PAGE_SIZE
    with connect_database(_project(request)) as database:
        database.execute("BEGIN")  # so that the page and `latest_number` are of one moment
        items = desk_views.list_history(database, HISTORY_PAGE_SIZE, offset)
        values: dict[str, Any] = {
            "conflicts": desk_views.list_conflicts(database, MAX_LISTED_CONFLICTS),
            "latest_number": get_latest_number(database),
            "has_more": len(items) == HISTORY_PAGE_SIZE,
        }
    return _page(request, "history", rulings=items, page=page, **values)


@routes.get("/rulings.{kind}")
def export(request: Request, kind: Literal["csv", "json"]) -> Response:
    with TemporaryDirectory() as scratch:
        export_rulings(_project(request), path := Path(scratch, f"rulings.{kind}"))
        saved = {"Content-Disposition": f"attachment; filename={path.name}"}
        return Response(path.read_bytes(), headers=saved, media_type="application/octet-stream")


@routes.get("/overview")
def show_overview(request: Request) -> Response:
    with connect_database(project := _project(request)) as db:
        return _page(request, "overview", **overview(project, db))
