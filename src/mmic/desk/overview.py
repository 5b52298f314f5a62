"""How the desk and its model are doing."""

from collections import Counter
from datetime import timedelta
from typing import Any

from mmic.desk.queue import waiting_claims
from mmic.domain.verdicts import LABEL_BY_OUTCOME, OUTCOME_BY_RATING
from mmic.evaluation.metrics import rate_with_interval
from mmic.project import Project
from mmic.storage.desk_database import Database, read_facts
from mmic.storage.desk_views import count_conflicts
from mmic.tracking.address import prefect_page, registry_address

GROWING = 5


def overview(project: Project, db: Database) -> dict[str, Any]:
    today, known = project.now().date(), read_facts(db)
    days = [str(today - timedelta(n)) for n in range(6, -1, -1)]
    claims, backlog = waiting_claims(db, today, "growth")
    oldest = db.execute("SELECT min(date) FROM waiting WHERE needs_review").fetchone()[0]
    skipped = db.execute("SELECT 1 - avg(needs_review) FROM complaints").fetchone()[0] or 0
    # A ruling on many copies is one test of the model.
    tests = db.execute(
        "SELECT DISTINCT number, action, model_label, is_spot_check FROM complaints"
        " JOIN rulings ON time = ruling_time JOIN covered_posts USING (number, key)"
        " WHERE is_ruling_in_force AND model_label != ''"
    ).fetchall()
    outcomes = [
        (OUTCOME_BY_RATING[row["action"]] != row["model_label"], row["is_spot_check"])
        for row in tests
        if OUTCOME_BY_RATING[row["action"]] in LABEL_BY_OUTCOME
    ]
    return known | {
        "volume": [(day, known.get("volume", {}).get(day, 0)) for day in days],
        "backlog": backlog,
        "oldest": oldest,
        "conflict_count": count_conflicts(db),
        "growing": [claim for claim in claims if claim["is_growing"]][:GROWING],
        "overruled": _rate([wrong for wrong, _ in outcomes]),
        "audit": _rate([wrong for wrong, audited in outcomes if audited]),
        "skipped": skipped,
        "mlflow": registry_address(project),
        "prefect": prefect_page(project),
    }


def _rate(wrong: list[bool]) -> dict[str, float] | None:
    counts = {"wrong": sum(wrong), "all": len(wrong)}
    return rate_with_interval(sum(wrong) / len(wrong), len(wrong)) | counts if wrong else None


def to_first_model(db: Database) -> dict[str, int]:
    """As last counted in the data, less the rulings since."""
    known = read_facts(db)
    if known.get("model"):
        return {}
    rows = db.execute(
        "SELECT outcome FROM complaints JOIN rulings ON time = ruling_time"
        " WHERE is_ruling_in_force AND number > ? GROUP BY copy_key",
        [known.get("counted_at", 0)],
    )
    since = Counter(row["outcome"] for row in rows)
    return {name: max(n - since[name], 0) for name, n in known.get("to_first_model", {}).items()}
