"""The posts that `predict` and `search` are given: a file, a folder or one post."""

from pathlib import Path

import pandas as pd

from mmic.errors import MmicError
from mmic.settings import FACT_CHECKS, Layout, Settings
from mmic.sources.formats import FORMATS
from mmic.sources.objects import read_objects
from mmic.sources.reading import read_unlabelled


def read_input(
    settings: Settings,
    source: Path | None,
    text: str | None,
    pictures: list[Path],
    layout: Layout,
    images: Path | None,
) -> pd.DataFrame:
    if bool(source) == bool(text is not None or pictures):
        raise MmicError("Give either a file or folder of posts, or one post's --text and --image.")
    if absent := [path for path in pictures if not path.is_file()]:
        raise MmicError(f"{absent[0]} is not a file.")
    if not source:
        return read_objects([{"id": "post", "text": text, "images": pictures}])
    return read_unlabelled(source, known_layouts(settings, layout), images)


def known_layouts(settings: Settings, stated: Layout) -> list[tuple[str, Layout]]:
    """A file may be laid out as a format's default, or as an added source."""
    added = [(each.format, name) for name, each in settings.ingest.sources.items()]
    known = [(f, name) for f, name in [*((f, None) for f in FORMATS), *added] if f != FACT_CHECKS]
    return [(f, settings.layout(f, name).overlaid(stated)) for f, name in known]


def check_output(output: Path | None, source: Path | None, suffixes: list[str]) -> None:
    if source and not output:
        raise MmicError(f"Say where the answers go, such as: --output answers{suffixes[0]}")
    if output and (output.suffix.lower() not in suffixes or output.is_dir()):
        raise MmicError(f"The output must be a file that ends in {', '.join(suffixes)}: {output}")
    if output and source and output.resolve() == source.resolve():
        raise MmicError(f"The output would overwrite {source}. Choose another name.")
