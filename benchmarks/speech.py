"""Complaints spoken by a text-to-speech voice and saved as Opus, beside the same complaints typed.

Run it in a project whose champion learnt the complaints, with this repository on PYTHONPATH.
It speaks test posts. `time` gives only the seconds for a minute of speech.
"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import mmic
from mmic.features.speech import transcribe
from mmic.media.messages import messages
from mmic.media.recordings import sound
from mmic.media.text import searchable
from mmic.project import Project
from mmic.sources.objects import read_objects
from mmic.sources.posts import read_posts
from tests.recording import RATE, recording, spoken

COUNT = 100


def voice_note(text: str, number: int) -> bytes:
    """No one reads out a link or a hash sign."""
    return recording(spoken(searchable(text), ["ljspeech", "john"][number % 2]))


def accuracy(project: Project, posts: pd.DataFrame) -> None:
    detector, typed = mmic.load(), messages(posts)
    notes = read_objects([{"images": [voice_note(text, n)]} for n, text in enumerate(typed)])
    heard = detector.decode(notes, cache=project.work / "spoken")
    print("Not followed:", heard.posts["notes"].value_counts().to_dict())
    for name, decoded in {"typed": detector.decode(read_objects(typed)), "spoken": heard}.items():
        flagged = detector.assess(decoded)["probability"] > 0.5
        print(name, round(f1_score(posts["label"].astype(bool), flagged, average="macro"), 3))
    evidence = list(zip(posts["id"], detector.match(heard)["evidence"], strict=True))
    own = [[each for each in found if each["match_id"] == id] for id, found in evidence]
    first = sum(bool(found) and found[0]["match_id"] == id for id, found in evidence)
    print(
        f"The original is first for {first},"
        f" among the five for {sum(map(bool, own))},"
        f" and called the same claim for {sum(each['same_claim'] for f in own for each in f)}."
    )


def pace(project: Project, posts: pd.DataFrame) -> None:
    speech = np.concatenate([spoken(searchable(text)) for text in messages(posts[:8])])
    minute = recording(speech[: 60 * RATE])
    for attempt in ("with loading", "loaded"):
        start = time.perf_counter()
        transcribe(samples := sound(minute), project.settings.scan.speech)
        print(f"{len(samples) / 16_000:.0f} s, {attempt}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    project = Project.find()
    test = (
        read_posts(project.posts).query("local and split == 'test'").sample(COUNT, random_state=0)
    )
    (pace if sys.argv[1:] == ["time"] else accuracy)(project, test)
