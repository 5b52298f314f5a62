"""Decoding and scoring the desk's complaints, with the champion and the present evidence."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import batched

import pandas as pd

from mmic import __version__
from mmic.dataset.filter import is_awaiting
from mmic.dataset.stored import desk_posts, fact_checks, rulings_to_first_model, stored_pictures
from mmic.dataset.verdicts import compute_content_key
from mmic.domain.desk_log import make_post_key
from mmic.experiments.champion import champion
from mmic.experiments.history import History
from mmic.files import digest, digest_json
from mmic.inference.detector import Detector
from mmic.inference.harms import describe_harms
from mmic.inference.matcher import Decoded, Matcher
from mmic.inference.page import build_unscored_cards, cards
from mmic.inference.pipeline import QUOTED_IDS, answer
from mmic.inference.queue import urgency, warnings
from mmic.models.languages import standing
from mmic.project import Project
from mmic.services.desk_sync import (
    POSTS_PER_TRANSACTION,
    compute_data_state,
    compute_post_states,
    sync_desk,
)
from mmic.storage import desk_cards
from mmic.storage.desk_cards import Assessment
from mmic.storage.desk_database import connect_database, open_transaction, record_facts
from mmic.storage.desk_log import get_latest_number

SCORED_POSTS_PER_CHUNK = 100


def refresh_desk(project: Project) -> None:
    """List the new complaints at once, then decode them, then score them a chunk at a time."""
    data_state = compute_data_state(project)
    project = Project(project.root)
    sync_desk(project)
    with connect_database(project) as database:
        latest_number = get_latest_number(database)
        evidence_version = desk_cards.get_evidence_version(database)
        undecoded_keys = desk_cards.list_undecoded_keys(database)
    record_facts(project, to_first_model=rulings_to_first_model(project), counted_at=latest_number)
    matcher = champion(project)
    _record_model_facts(project, matcher)
    posts = _read_keyed_posts(project)
    waiting_posts = posts[is_awaiting(posts)]
    if len(waiting_posts):
        decoded = matcher.decode(waiting_posts, stored_pictures(project), project.work / "desk")
        _save_decoded_cards(project, decoded)
        _score_complaints(project, matcher, decoded, compute_post_states([posts]), evidence_version)
    if undecoded_keys:
        decode_ruled_complaints(project, undecoded_keys)
    record_facts(project, refreshed_state=[data_state, evidence_version])


def decode_ruled_complaints(project: Project, post_keys: Collection[str]) -> None:
    """Read the attachments of `post_keys`, whose messages the history and the exports quote."""
    posts = _read_keyed_posts(project)
    ruled_posts = posts[posts["key"].isin(post_keys)]
    _save_decoded_cards(project, Matcher(project).decode(ruled_posts, stored_pictures(project)))


def _read_keyed_posts(project: Project) -> pd.DataFrame:
    posts = desk_posts(project)
    return posts.assign(
        key=list(map(make_post_key, posts["source"], posts["id"], strict=True)),
        content_key=list(map(compute_content_key, posts["text"], posts["images"], strict=True)),
    )


def _record_model_facts(project: Project, matcher: Matcher) -> None:
    info = matcher.info if isinstance(matcher, Detector) else None
    record_facts(
        project,
        model=info and matcher.title,
        warnings=warnings(pd.DataFrame({"reason": [""], "probability": 0}), matcher),
        languages=standing(info.review) if info else [],
        promised=info and info.settings["train"]["review"]["error_rate"],
    )


def _save_decoded_cards(project: Project, decoded: Decoded) -> None:
    keys = decoded.posts[["key", "content_key"]].to_numpy()
    for chunk in batched(
        zip(keys, build_unscored_cards(decoded), strict=True), POSTS_PER_TRANSACTION
    ):
        harms = [describe_harms(card["message"]) for _, card in chunk]
        with open_transaction(project) as database:
            for ((key, content_key), card), harm in zip(chunk, harms, strict=True):
                desk_cards.save_decoded_card(database, key, content_key, card=card, harm=harm)


def _score_complaints(
    project: Project,
    matcher: Matcher,
    decoded: Decoded,
    post_states: Mapping[str, str],
    evidence_version: int,
) -> None:
    audit_rate = project.settings.desk.audit
    champion_key = History(project.registry).champion
    fact_check_digest = digest(fact_checks(project).to_csv())
    scorer_key = digest_json([__version__, champion_key, fact_check_digest, audit_rate])
    with connect_database(project) as database:
        rows = database.execute("SELECT key FROM waiting WHERE scored_by != ?", [scorer_key])
        stale_keys = {row["key"] for row in rows}
    indexes = decoded.posts.index[decoded.posts["key"].isin(stale_keys)]
    for chunk in batched(indexes[::-1], SCORED_POSTS_PER_CHUNK):
        decoded_chunk = replace(
            decoded,
            posts=decoded.posts.loc[list(chunk)].reset_index(drop=True),
            inputs=decoded.inputs.loc[list(chunk)].reset_index(drop=True),
        )
        assessments = _assess_chunk(matcher, decoded_chunk, scorer_key, audit_rate, post_states)
        sync_desk(project)  # New data must not wait for a long run to end.
        with open_transaction(project) as database:
            # If the data has changed or a ruling was undone, the next refresh starts from that.
            is_evidence_current = desk_cards.get_evidence_version(database) == evidence_version
            for assessment in assessments:
                if is_evidence_current or not assessment.quoted_states:
                    desk_cards.save_assessment(database, assessment)
        if not is_evidence_current:
            return


def _assess_chunk(
    matcher: Matcher,
    decoded: Decoded,
    scorer_key: str,
    audit_rate: float,
    post_states: Mapping[str, str],
) -> list[Assessment]:
    queue = answer(matcher, decoded, explain=0)
    probabilities = queue["probability"].fillna(0.5)
    ranks = urgency(queue)
    risks = ranks.where(ranks > 2, probabilities).clip(0, 1.5)
    uncertainties = (1 - abs(2 * queue["probability"] - 1)).fillna(0.5)
    assessments = []
    for index, card in enumerate(cards(queue, decoded)):
        key = decoded.posts["key"][index]
        is_sampled = int(digest(key)[:8], 16) < audit_rate * 16**8
        quoted_ids = card.pop(QUOTED_IDS)
        assessment = Assessment(
            key=key,
            content_key=decoded.posts["content_key"][index],
            scored_by=scorer_key,
            label=card["label"],
            risk=float(risks[index]),
            uncertainty=float(uncertainties[index]),
            needs_review=card["needs_review"],
            audited=is_sampled and not card["needs_review"],
            card=card,
            quoted_states={post_id: post_states.get(post_id, "") for post_id in quoted_ids},
        )
        assessments.append(assessment)
    return assessments
