"""Fact-checks as publishers give them: schema.org's ClaimReview, and Google's API."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mmic.errors import MmicError
from mmic.files import digest
from mmic.sources.tables.delimited import read_text

PAGES = {".html", ".htm"}
SUFFIXES = {*PAGES, ".json", ".jsonld"}
ENTITY = re.compile(r"&#?\w+;")  # with its semicolon, or a link's "&copy=1" would change

Check = dict[str, str]


def read_checks(path: Path) -> list[Check]:
    import extruct  # slow to import

    text = read_text(path)
    try:
        if path.suffix.lower() in PAGES:
            syntaxes = ["json-ld", "microdata"]
            found = extruct.extract(text.encode(), syntaxes=syntaxes, uniform=True, errors="ignore")
        else:
            found = json.loads(text)
        return [_named(check) for check in _checks(found) if check["claim"]]
    except (ValueError, RecursionError) as error:
        raise MmicError(f"{path.name} cannot be read: {error}\nSave it again.") from None


def _checks(node: Any) -> Iterator[Check]:
    """Wherever they stand: in a graph, a feed or a list."""
    if isinstance(node, dict) and "claimReviewed" in node:
        yield _from_markup(node)
    elif isinstance(node, dict) and "claimReview" in node:
        yield from (_from_api(node, review) for review in _each(node["claimReview"]))
    elif isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _checks(inner)


def _from_markup(review: dict[str, Any]) -> Check:
    url = _text(review, "url") or _text(review, "mainEntityOfPage")
    # Some name the journalist as the author, with a page of their own.
    is_site = not urlsplit(_text(review, "author", "url")).path.strip("/")
    author = (
        _text(review, "author", "name")
        if is_site and _text(review, "author", "@type") != "Person"
        else ""
    )
    seen = (
        item if isinstance(item, str) else _text(item, "url")
        for claim in _each(review.get("itemReviewed"))
        if isinstance(claim, dict)
        for item in [claim, *_each(claim.get("firstAppearance")), *_each(claim.get("appearance"))]
    )
    return {
        "claim": _text(review, "claimReviewed"),
        "title": _text(review, "name") or _text(review, "headline"),
        "summary": _text(review, "reviewBody") or _text(review, "description"),
        # Never the number: publishers' scales run in both directions.
        "rating": _text(review, "reviewRating", "alternateName")
        or _text(review, "reviewRating", "name"),
        "url": url,
        "publisher": _text(review, "publisher", "name") or author,
        "date": _text(review, "datePublished"),
        "language": _text(review, "inLanguage"),
        "links": " ".join(link for link in seen if link and link != url),
    }


def _from_api(claim: dict[str, Any], review: Any) -> Check:
    return {
        "claim": _text(claim, "text"),
        "title": _text(review, "title"),
        "rating": _text(review, "textualRating"),
        "url": _text(review, "url"),
        "publisher": _text(review, "publisher", "name") or _text(review, "publisher", "site"),
        "date": _text(review, "reviewDate"),
        "language": _text(review, "languageCode"),
    }


def _named(check: Check) -> Check:
    """One page may check several claims. A publisher's odd date is no reason to refuse it."""
    url, date = check["url"], ""
    url = f"https://{url}" if url and ":" not in url.partition("/")[0] else url
    with suppress(ValueError):
        date = datetime.fromisoformat(check["date"]).isoformat()
    publisher = check["publisher"] or (urlsplit(url).hostname or "").removeprefix("www.")
    id = f"{url}#{digest(check['claim'])[:8]}"
    return check | {"id": id, "url": url, "date": date, "publisher": publisher}


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _text(node: Any, *keys: str) -> str:
    """Any property may be a list, of which the first counts."""
    for key in keys:
        # Microdata that states no type keeps its properties one level down.
        node = node.get("properties", node) if isinstance(node, dict) else node
        node = next(iter(_each(node.get(key))), None) if isinstance(node, dict) else None
    text = ENTITY.sub(lambda found: html.unescape(found[0]), node) if isinstance(node, str) else ""
    return " ".join(text.encode(errors="ignore").decode().split())
