"""The claims that wait for a verdict, in order."""

import math
from datetime import date, timedelta
from typing import Any

import regex

from mmic.domain.cards import normalize_search_text
from mmic.storage.desk_cards import read_card
from mmic.storage.desk_database import Database
from mmic.storage.desk_log import get_latest_number
from mmic.storage.desk_views import compute_card_version

PAGE = 20
HARM, GROWTH = 3, 1.5  # how many times more urgent each makes a claim
ORDERS = {
    "urgency": "priority DESC",
    "teaching": "uncertainty DESC, count DESC",
    "growth": "this_week - last_week DESC, count DESC",
}
CLAIMS = """
    SELECT claim, count(*) AS count, min(date) AS since, max(harm) AS harm,
        sum(date > :week) AS this_week, sum(date > :fortnight AND date <= :week) AS last_week,
        max(uncertainty) AS uncertainty, max(risk) AS risk,
        max(needs_review) AS needs_review, max(audited) AS audited
    FROM waiting GROUP BY claim
"""


def waiting_claims(
    db: Database,
    today: date,
    order: str = "urgency",
    words: str = "",
    everything: bool = False,
    page: int = 1,
    claim: str | None = None,
) -> tuple[list[dict[str, Any]], int]:
    """One page of them, and how many there are. Those that skip review need `everything`."""
    matches = regex.findall(r'["“]([^"“”]+)["”]|([^\s"“”]+)', normalize_search_text(words))
    terms = [phrase or word for phrase, word in matches]
    values: dict[str, Any] = {f"term{n}": term for n, term in enumerate(terms[:20])}
    conditions = ["1" if everything else "(needs_review OR audited)"]
    if values:
        found = " AND ".join(f"instr(words, :{name})" for name in values)
        conditions.append(
            f"claim IN (SELECT claim FROM details JOIN waiting USING (key) WHERE {found})"
        )
    if claim:
        conditions.append("claim = :claim")
    values |= {"claim": claim, "skip": (page - 1) * PAGE}
    values |= {"week": str(today - timedelta(7)), "fortnight": str(today - timedelta(14))}
    db.create_function("priority", 4, _priority, deterministic=True)
    query = f"""
        SELECT *, count(*) OVER () AS total, this_week > max(last_week, 1) AS is_growing,
            priority(risk, count, harm != '', this_week > max(last_week, 1)) AS priority
        FROM ({CLAIMS}) WHERE {" AND ".join(conditions)}
        ORDER BY {ORDERS[order]}, claim LIMIT {PAGE} OFFSET :skip
    """
    db.execute("BEGIN")  # so that the cards and `seen` are of one moment
    rows, seen = db.execute(query, values).fetchall(), get_latest_number(db)
    claims = [dict(row) | _members(db, row["claim"]) | {"seen": seen} for row in rows]
    db.execute("COMMIT")
    return claims, rows[0]["total"] if rows else 0


def _priority(risk: float, count: int, is_harmful: bool, is_growing: bool) -> float:
    return float((risk + 0.1) * (1 + math.log(count)) * HARM**is_harmful * GROWTH**is_growing)


def _members(db: Database, claim: str) -> dict[str, Any]:
    """The posts on a card are copies, so it shows the one that most needs a reviewer."""
    query = "SELECT * FROM waiting WHERE claim = ? ORDER BY needs_review DESC, audited DESC, key"
    rows = db.execute(query, [claim]).fetchall()
    return {
        "post": read_card(db, rows[0]["key"]) | {"key": rows[0]["key"]},
        "copies": rows[1:],
        "languages": sorted({row["language"] for row in rows} - {""}),
        "platforms": sorted({row["platform"] for row in rows} - {""}),
        "shown": compute_card_version(rows),
    }
