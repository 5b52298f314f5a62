"""Exporting the desk's rulings, as a table or as ClaimReview."""

from pathlib import Path
from typing import Any

import pandas as pd

from mmic.domain.desk_log import split_post_key
from mmic.domain.verdicts import OUTCOME_BY_RATING, Outcome
from mmic.errors import MmicError
from mmic.files import write_json
from mmic.project import Project
from mmic.services.desk_sync import sync_desk
from mmic.sources.tables.writing import write_csv
from mmic.storage.desk_cards import list_undecoded_keys
from mmic.storage.desk_database import connect_database
from mmic.storage.desk_views import ExportedRuling, list_rulings_in_force

CSV_COLUMNS = ["source", "id", "verdict", "rating", "time", "reviewer", "note", "link", "text"]


def export_rulings(project: Project, path: Path) -> int:
    """Write the rulings that are in force to `path`, and return how many were written.

    A .csv file has a row for each post. A .json file has a ClaimReview for each decided ruling.
    """
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".json"):
        raise MmicError(f"{path.name} must end in .csv, or in .json for ClaimReview.")
    sync_desk(project)
    with connect_database(project) as database:
        undecoded_keys = list_undecoded_keys(database)
    if undecoded_keys:
        from mmic.services.desk_scoring import decode_ruled_complaints  # slow to import

        decode_ruled_complaints(Project(project.root), undecoded_keys)
    with connect_database(project) as database:
        rulings = list_rulings_in_force(database)
    if suffix == ".csv":
        write_csv(pd.DataFrame(map(_build_row, rulings), columns=CSV_COLUMNS, dtype="str"), path)
        return len(rulings)
    reviews: dict[str, dict[str, Any]] = {}
    for ruling in rulings:
        if OUTCOME_BY_RATING[ruling.rating] != Outcome.UNDECIDED:
            reviews.setdefault(ruling.time, _build_claim_review(ruling, project.settings.desk.name))
    write_json(path, list(reviews.values()))
    return len(reviews)


def _build_row(ruling: ExportedRuling) -> dict[str, str]:
    source, post_id = split_post_key(ruling.key)
    verdict = str(OUTCOME_BY_RATING[ruling.rating])
    return vars(ruling) | {"source": source, "id": post_id, "verdict": verdict}


def _build_claim_review(ruling: ExportedRuling, desk_name: str) -> dict[str, Any]:
    """The result is for publishing, so it has neither the reviewer's name nor their note."""
    review = {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": ruling.link,
        "claimReviewed": ruling.text,
        "datePublished": ruling.time[:10],
        "author": desk_name and {"@type": "Organization", "name": desk_name},
        "reviewRating": {"@type": "Rating", "alternateName": ruling.rating.capitalize()},
    }
    return {field: value for field, value in review.items() if value}
