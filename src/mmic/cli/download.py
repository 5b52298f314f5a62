"""Fetching a sample of Fakeddit or some fact-checks, and adding them."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmic.errors import MmicError
from mmic.files import write_text
from mmic.media.placeholders import placeholder_hashes
from mmic.project import Project
from mmic.services.add import add_file, build_source_entry, check_sample_size, stage_rows
from mmic.services.raw_store import change_raw_store
from mmic.settings import FACT_CHECKS, Layout
from mmic.sources.download import download_sample
from mmic.sources.google import search_claims


def download_fakeddit(project: Project, count: int, seed: int, tables: str | None) -> list[str]:
    source = build_source_entry(project.settings, "fakeddit", "fakeddit", Layout(), local=None)
    placeholders = placeholder_hashes(project.placeholders)
    rows = download_sample(tables, count, seed, project.work / "downloads", placeholders)
    warnings = check_sample_size(rows, count)
    with change_raw_store(project) as change:
        messages = stage_rows(change, "fakeddit", source, rows)
    return [*map(str, messages), *warnings]


def download_fact_checks(
    project: Project, query: str, language: str | None, publisher: str | None
) -> Iterator[str]:
    """What arrived before a failure is kept."""
    if not (query or publisher):
        raise MmicError("Say what to fetch: --query WORDS, or --publisher SITE.")
    claims: list[Any] = []
    try:
        claims.extend(search_claims(query, language, publisher))
        if not claims:
            yield "No fact-check matches."
    finally:
        if claims:
            with TemporaryDirectory() as scratch:
                write_text(file := Path(scratch, "answer.json"), json.dumps({"claims": claims}))
                yield from add_file(project, file, FACT_CHECKS, None, None, Layout(), None, None, 0)
