"""The queue as one page that needs no server, and can load nothing from anywhere."""

import base64
import io
import json
import secrets
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from mmic.dataset.filter import NOT_ASSESSED
from mmic.domain.cards import Card, strip_assessment
from mmic.inference.evidence import is_debunked
from mmic.inference.matcher import NO_MODEL, Decoded, Matcher, extract_image_texts
from mmic.inference.queue import urgency, warnings
from mmic.media.attachments import CROP
from mmic.media.images import load_picture
from mmic.media.language import NAMES
from mmic.media.messages import detected_languages, messages
from mmic.media.text import COMPARED_WORDS, clean_text
from mmic.parallel import in_threads, progress
from mmic.sources.platforms import platform_name
from mmic.sources.posts import MISINFORMATION, picture_keys

PARTS = {"text_effect": "text", "picture_effect": "picture", "image_text_effect": "screenshot text"}
WIDTH, HEIGHT = 360, 16_000  # the most that WebP holds

templates = Environment(
    loader=PackageLoader("mmic.inference"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def cards(queue: pd.DataFrame, decoded: Decoded) -> list[Card]:
    """What a page shows of each post, as plain JSON."""
    headings = [heading(post) for post in queue.to_dict("records")]
    table = queue.assign(heading=headings, **_describe_content(decoded))
    return list(json.loads(table.to_json(orient="records")))


def build_unscored_cards(decoded: Decoded) -> list[Card]:
    """Return the cards of `decoded`, without a score or evidence."""
    posts = decoded.posts
    table = posts[["id", "text", "speech_text"]].assign(
        platform=posts["platform"].map(platform_name),
        image_text=extract_image_texts(posts),
        detected_language=detected_languages(posts),
        **_describe_content(decoded),
    )
    return [strip_assessment(card) for card in table.to_dict("records")]


def _describe_content(decoded: Decoded) -> dict[str, list[Any]]:
    is_recording = decoded.pictures["recording"].to_dict()
    posts = decoded.posts
    return {
        "message": messages(posts),
        "images": [[key for key in keys if CROP not in key] for keys in posts["images"]],
        "recordings": [list(filter(is_recording.get, keys)) for keys in posts["attachments"]],
    }


def queue_page(queue: pd.DataFrame, decoded: Decoded, detector: Matcher) -> str:
    posts, groups = cards(queue, decoded), dict[int, list[Card]]()
    for place in np.lexsort([-urgency(queue), queue["rank"]]):
        groups.setdefault(posts[place]["rank"], []).append(posts[place])
    filters = {
        "label": {post["label"] or NOT_ASSESSED for post in posts},
        "platform": {post["platform"] or "not stated" for post in posts},
        "language": {NAMES.get(post["detected_language"], "none") for post in posts},
    }
    return templates.get_template("queue.html").render(
        groups=groups,
        thumbnails=thumbnails(decoded),
        filters={name: sorted(values) for name, values in filters.items()},
        posts=len(posts),
        reviews=queue["needs_review"].sum(),
        model=detector.title,
        warnings=warnings(queue, detector),
        time=datetime.now().astimezone(),
        nonce=secrets.token_hex(16),
    )


def heading(post: Any) -> str:
    if post["needs_review"] and is_debunked(post["evidence"]):
        return "This claim has been found false"
    if not post["label"] and NO_MODEL not in post["reason"]:
        return "Not assessed"
    if post["needs_review"]:
        return "Cannot tell"
    if post["ruled_before"]:  # had it been another message, the post would need review
        return f"Ruled before: {post['label']}"
    return f"{'Looks' if post['label'] == MISINFORMATION else 'Does not look'} like misinformation"


def marked(text: str, post: str) -> Markup:
    """A near copy of a post, with the words marked that the post does not have there."""
    words, own = text.split(), post.split()[:COMPARED_WORDS]
    matcher = SequenceMatcher(None, list(map(clean_text, words)), list(map(clean_text, own)), False)
    if matcher.ratio() < 0.5:  # nearly all of it would be marked
        return escape(" ".join(words))
    pieces = (
        Markup("{}" if change == "equal" else "<mark>{}</mark>").format(" ".join(words[start:end]))
        for change, start, end, _, _ in matcher.get_opcodes()
        if end > start
    )
    return Markup(" ").join(pieces)


def thumbnails(decoded: Decoded) -> dict[str, str]:
    keys = [key for key in picture_keys(decoded.posts) if CROP not in key]
    drawn = in_threads(lambda key: thumbnail(decoded.read(key)), keys)
    return dict(zip(keys, progress(drawn, "Thumbnails", len(keys)), strict=True))


def thumbnail(data: bytes) -> str:
    return base64.b64encode(thumbnail_file(data)).decode()


def thumbnail_file(data: bytes) -> bytes:
    picture, file = load_picture(data, at_least=WIDTH), io.BytesIO()
    picture.thumbnail((WIDTH, HEIGHT))
    picture.save(file, "WEBP", quality=50, method=2)
    return file.getvalue()


templates.globals |= {"parts": PARTS, "language_names": NAMES, "marked": marked}
templates.tests["startswith"] = str.startswith
