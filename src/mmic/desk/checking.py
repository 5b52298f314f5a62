"""Answering for one post now, with the champion and the rulings of this moment."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mmic.dataset.stored import desk_posts, stored_pictures
from mmic.domain.desk_log import get_timestamp
from mmic.errors import MmicError
from mmic.experiments.champion import champion
from mmic.inference.matcher import Matcher
from mmic.inference.page import cards, thumbnails
from mmic.inference.pipeline import answer
from mmic.media.images import ReadPicture
from mmic.project import Project
from mmic.services.desk_sync import compute_data_state
from mmic.sources.objects import read_objects
from mmic.sources.posts import MAX_ATTACHMENTS, MAX_TEXT_LENGTH, TOO_LONG
from mmic.storage.desk_database import connect_database, open_transaction
from mmic.storage.desk_log import get_latest_number

REMEMBERED = 8


@dataclass
class Checker:
    project: Project
    _turn: threading.Lock = field(default_factory=threading.Lock)
    _loaded: tuple[object, Matcher] | None = None
    _checked: dict[str, tuple[str, list[bytes]]] = field(default_factory=dict)

    def check(self, text: str, files: list[bytes]) -> dict[str, Any]:
        """Nothing is stored unless it is then kept, by its `id`."""
        if not (text.strip() or files):
            raise MmicError("Paste a message, or choose a file.")
        if len(text) > MAX_TEXT_LENGTH or len(files) > MAX_ATTACHMENTS:
            raise MmicError(f"Either {TOO_LONG}, or it has over {MAX_ATTACHMENTS} files.")
        id = secrets.token_hex(6)
        self._checked = dict([*self._checked.items(), (id, (text, files))][-REMEMBERED:])
        return self._answer(read_objects([{"id": id, "text": text, "images": files}]))

    def explain(self, key: str) -> dict[str, Any]:
        posts = desk_posts(project := Project(self.project.root))
        if (own := posts[posts["source"] + "/" + posts["id"] == key]).empty:
            raise MmicError("That complaint has been withdrawn.")
        return self._answer(own, stored_pictures(project))

    def keep(self, id: str) -> None:
        if id not in self._checked:
            raise MmicError("That check is too old to keep. Check the post again.")
        text, files = self._checked.pop(id)
        with open_transaction(self.project) as db:
            db.execute("INSERT INTO kept VALUES (?, ?, ?)", [id, get_timestamp(), text])
            db.executemany("INSERT INTO kept_files VALUES (?, ?)", [(id, data) for data in files])

    def _answer(self, posts: pd.DataFrame, read: ReadPicture | None = None) -> dict[str, Any]:
        with self._turn:
            with connect_database(self.project) as db:
                state = compute_data_state(self.project), get_latest_number(db)
            if not self._loaded or self._loaded[0] != state:
                self._loaded = state, champion(Project(self.project.root))
            decoded = self._loaded[1].decode(posts, read)
            (card,) = cards(answer(self._loaded[1], decoded, explain=1), decoded)
            return {"post": card, "thumbnails": {} if read else thumbnails(decoded)}
