"""The commands and their options. Each imports what it needs, so that `--help` is instant."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from mmic import CHAMPION_URI
from mmic.cli.desk_commands import desk
from mmic.cli.restore import restore
from mmic.errors import MmicError, exit_on_error
from mmic.sources.formats import FORMATS
from mmic.startup import set_library_switches, tune_garbage_collection

if TYPE_CHECKING:
    from mmic.project import Project
    from mmic.settings import Layout

app = typer.Typer(
    help="Train and run models that flag misinformation in posts with text and images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Images = Annotated[
    Path | None, Option(help="The folder with the pictures, if not the table's own.", metavar="DIR")
]
Columns = Annotated[
    list[str] | None,
    Option(help="A column's heading, such as text=Message. Repeatable.", metavar="FIELD=HEADING"),
]
Chats = Annotated[
    list[str] | None,
    Option(
        help="A chat to read from a Telegram account's export. Repeatable.", metavar="NAME_OR_ID"
    ),
]
Posts = Annotated[Path | None, Argument(help="A table, a Real411 export or a folder of pictures.")]
Text = Annotated[str | None, Option(help="The text of one post.")]
Image = Annotated[list[Path] | None, Option(help="A picture of one post. Repeatable.")]
Seed = Annotated[int, Option(min=0, help="Decides which posts are in the sample.")]
ModelAddress = Annotated[str, Option(help="An MLflow address or a folder.")]
Words = list[str] | None
Misinformation = Annotated[Words, Option(help="A label that means misinformation.")]
NotMisinformation = Annotated[Words, Option(help="A label that means the opposite.")]


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    update: Annotated[
        bool, Option("--update", help="Refresh the flows, tasks and dvc.yaml, keeping your edits.")
    ] = False,
) -> None:
    """Lay out a new project, in git."""
    from mmic.cli import init

    say(init.update(folder) if update else init.create(folder))


@app.command()
def add(
    format: Annotated[str, Argument(help=f"One of {', '.join(FORMATS)}.")],
    path: Annotated[Path, Argument(help="The table; for Fakeddit and fact-checks, also a folder.")],
    name: Annotated[
        str | None,
        Option(help="The source to add to. By default the one that has its posts, if any."),
    ] = None,
    local: Annotated[
        bool | None, Option("--local/--non-local", help="Are these like the posts you will score?")
    ] = None,
    images: Images = None,
    column: Columns = None,
    chat: Chats = None,
    group: Annotated[
        str | None, Option(help="The column that names known groups.", metavar="COLUMN")
    ] = None,
    misinformation: Misinformation = None,
    not_misinformation: NotMisinformation = None,
    no_verdict: Annotated[Words, Option(help="A label that means neither.")] = None,
    month_first: Annotated[
        bool | None, Option("--month-first/--day-first", help="How to read 05/03/2024.")
    ] = None,
    posts: Annotated[int | None, Option(min=1, help="Add a sample of this many posts.")] = None,
    seed: Seed = 0,
) -> None:
    """Check and store a data set, a sheet that you have ruled in, or a file of id,verdict."""
    from mmic.services.add import add_file

    verdicts = {
        "misinformation": misinformation,
        "not misinformation": not_misinformation,
        "no verdict": no_verdict,
    }
    layout = _layout([*(column or []), *([f"group={group}"] if group else [])], verdicts, chat)
    if month_first is not None:
        layout = layout.model_copy(update={"month_first": month_first})
    say(add_file(_project(), path, format, name, local, layout, images, posts, seed))


@app.command()
def download(
    format: Literal["fakeddit", "fact-checks"],
    posts: Annotated[int, Option(min=1, help="Fakeddit: how many posts to fetch.")] = 6000,
    seed: Seed = 0,
    tables: Annotated[
        str | None, Option(help="Fakeddit: a folder or web address with its tables.")
    ] = None,
    query: Annotated[str, Option(help="Fact-checks: words to search for.")] = "",
    language: Annotated[str | None, Option(help="Fact-checks: a code, such as en.")] = None,
    publisher: Annotated[str | None, Option(help="Fact-checks: a publisher's site.")] = None,
) -> None:
    """Fetch a sample of Fakeddit, or fact-checks from Google's API, and add them."""
    from mmic.cli.download import download_fact_checks, download_fakeddit

    if format == "fakeddit":
        say(download_fakeddit(_project(), posts, seed, tables))
    else:
        say(download_fact_checks(_project(), query, language, publisher))


@app.command()
def remove(
    source: str,
    ids: Annotated[list[str] | None, Argument(help="Only these posts.", metavar="[ID]...")] = None,
    batch: Annotated[int | None, Option(help="Only this batch, by its number.")] = None,
) -> None:
    """Withdraw a source or some of its posts, for good."""
    from mmic.services.remove import remove

    say(remove(_project(), source, ids or [], batch))


@app.command()
def purge(
    words: Annotated[str, Argument(help="Some of the post's words, or its id.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a post from the data, its older versions, the inbox and DVC's remotes."""
    from mmic.services.purge import purge

    def confirm(lines: list[str]) -> None:
        say(lines)
        if not yes:
            typer.confirm("Go on?", abort=True)

    say(purge(_project(), words, confirm))


@app.command()
def run(flow: Annotated[Literal["pipeline", "nightly", "weekly"], Argument()] = "pipeline") -> None:
    """Run the pipeline, or a scheduled flow now, as one Prefect run with the stages as children."""
    from mmic.cli.run import run_flow

    run_flow(_project(), flow)


@app.command()
def schedule(port: Annotated[int, Option(min=1, max=65535)] = 4200) -> None:
    """Run the nightly and weekly deployments until stopped."""
    from mmic.cli.schedule import schedule

    schedule(_project(), port)


@app.command()
def rollback(
    version: Annotated[int | None, Argument(help="By default, the previous champion.")] = None,
) -> None:
    """Make an earlier model champion, and promote no other until `mmic release`."""
    from mmic.cli.champion import roll_back

    say(roll_back(_project(), version))


@app.command()
def release() -> None:
    """Vouch for a held batch or model, or let models be promoted after a rollback."""
    from mmic.cli.champion import release

    say(release(_project()))


@app.command()
def preset(name: Literal["fast", "paper", "all-models", "original-encoders"]) -> None:
    """Write a set of settings into params.yaml."""
    from mmic.settings import read_yaml
    from mmic.storage.params import editing, merge

    with editing(_project().params) as params:
        merge(params, read_yaml(Path(__file__).parents[1] / f"presets/{name}.yaml"), overwrite=True)
    say(["params.yaml is changed: `git diff` shows how. Now run `dvc repro`."])


@app.command()
def predict(
    posts: Posts = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .html, .csv, .xlsx or .jsonl file to write.")
    ] = None,
    text: Text = None,
    image: Image = None,
    model: ModelAddress = CHAMPION_URI,
    explain: Annotated[
        int | None, Option(min=0, help="Find the key words of so many top posts.", metavar="N")
    ] = None,
    images: Images = None,
    column: Columns = None,
    chat: Chats = None,
) -> None:
    """Score and rank posts, with any fact-checks and rulings on their claims."""
    from mmic.cli.predict import predict

    layout = _layout(column or [], {}, chat)
    say(predict(posts, text, image or [], output, model, explain, layout, images))


@app.command()
def search(
    posts: Posts = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv, .xlsx or .jsonl file to write.")
    ] = None,
    text: Text = None,
    image: Image = None,
    images: Images = None,
    column: Columns = None,
    chat: Chats = None,
) -> None:
    """Find the five closest fact-checks and rulings for each post. It needs no model."""
    from mmic.cli.search import search

    layout = _layout(column or [], {}, chat)
    say(search(_project(), posts, text, image or [], output, layout, images))


@app.command()
def evaluate(
    posts: Annotated[Path, Argument(help="A table or an export, with verdicts.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv file to write; a page goes beside it.")
    ] = None,
    model: ModelAddress = CHAMPION_URI,
    images: Images = None,
    column: Columns = None,
    misinformation: Misinformation = None,
    not_misinformation: NotMisinformation = None,
) -> None:
    """Score a model on labelled posts that it was not trained on, and show its worst errors."""
    from mmic.cli.evaluate import evaluate

    verdicts = {"misinformation": misinformation, "not misinformation": not_misinformation}
    say(evaluate(posts, output, model, _layout(column or [], verdicts), images))


@app.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR")], model: ModelAddress = CHAMPION_URI
) -> None:
    """Copy a model with its encoders, for a machine with no network."""
    from mmic.cli.export import export

    say(export(model, folder))


@app.command()
def ui(
    port: Annotated[int, Option(min=1, max=65535)] = 5000,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open MLflow on the training runs."""
    from mmic.cli.ui import open_ui

    open_ui(_project(), port, browser)


app.command()(restore)
app.add_typer(desk, name="desk")


def _project() -> Project:
    from mmic.project import Project

    return Project.find()


def _layout(columns: list[str], words: dict[str, Words], chats: Words = None) -> Layout:
    from mmic.settings import Layout

    if odd := [pair for pair in columns if "=" not in pair]:
        raise MmicError(f'--column takes FIELD=HEADING, such as text=Message, not "{odd[0]}".')
    return Layout.model_validate(
        {
            "columns": dict(pair.split("=", 1) for pair in columns),
            "verdicts": {word: verdict for verdict, given in words.items() for word in given or []},
            "chats": chats or [],
        }
    )


def main() -> None:
    set_library_switches()
    tune_garbage_collection()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with exit_on_error():
        app()
