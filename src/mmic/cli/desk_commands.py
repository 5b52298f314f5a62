"""`mmic desk` and its sub-commands. Each imports what it needs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from mmic.project import Project

desk = typer.Typer(invoke_without_command=True, no_args_is_help=False)


@desk.callback()
def serve_desk(
    context: typer.Context,
    port: Annotated[int, Option(min=1, max=65535)] = 8411,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    public_name: Annotated[
        list[str] | None, Option(help="A name by which a proxy serves it.")
    ] = None,
) -> None:
    """Serve the queue, for reviewers to rule in."""
    if not context.invoked_subcommand:
        from mmic.cli.desk import serve
        from mmic.project import Project

        serve(Project.find(), host, port, public_name or [])


@desk.command()
def add_user(name: str) -> None:
    """Let a reviewer sign in, or give one a new password. It is asked for, or read from a pipe."""
    from mmic.desk.accounts import add_reviewer

    project = _find_project()
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    add_reviewer(project, name, password)
    print(f"{name} can sign in. Start the desk with `mmic desk`.")


@desk.command()
def remove_user(name: str) -> None:
    """Sign a reviewer out for good. Their rulings stay."""
    from mmic.desk.accounts import remove_reviewer

    remove_reviewer(_find_project(), name)
    print(f"{name} can no longer sign in.")


@desk.command("export")
def export_rulings(
    file: Annotated[Path, Argument(help="A .csv, or .json for ClaimReview.")],
) -> None:
    """Write the desk's rulings to a file."""
    from mmic.services.ruling_export import export_rulings

    print(f"Wrote {export_rulings(_find_project(), file):,} rulings to {file}.")


def _find_project() -> Project:
    from mmic.project import Project

    return Project.find()
