"""Finding the source that already holds a file's posts, whatever the file is called."""

from collections.abc import Mapping

import pandas as pd

from mmic.errors import MmicError, OptionError
from mmic.media.text import wording
from mmic.sources.reading import CORRECTIONS
from mmic.sources.stored_texts import keep_stored_texts


def holders(rows: pd.DataFrame, stored: Mapping[str, pd.DataFrame]) -> pd.Series:
    """For each row, the source with its id and its words; empty if there is none."""
    found = pd.Series("", rows.index, dtype="str")
    is_correction = rows["kind"] == CORRECTIONS
    for name, posts in stored.items():
        texts = rows["id"].map(posts.set_index("id")["text"]).dropna()
        new_texts = keep_stored_texts(rows, posts)["text"][texts.index]
        same = new_texts.map(wording) == texts.map(wording)
        held = rows.index.isin(texts.index[same | is_correction[texts.index]])
        if (twice := rows[held & is_correction & (found != "")]).size:
            row = twice.iloc[0]
            raise OptionError(
                f'{row["place"]}: "{found[row.name]}" and "{name}" have a post "{row["id"]}".',
                option_hint="Say which source is meant with --name NAME.",
                inbox_hint="Start the file's name with that of the source which is meant.",
            )
        found = found.mask(held & (found == ""), name)
    return found


def check_corrections(rows: pd.DataFrame, stored: pd.DataFrame) -> None:
    """Each must name a stored post, and leave no doubt about what becomes of its verdict."""
    rows = rows[rows["kind"] == CORRECTIONS]
    blank = rows["label"].isna() & (rows["no_verdict"] == "")
    faults = {
        'there is no post "{id}".\nCorrect the id, or add the post with its text.': (
            ~rows["id"].isin(stored["id"])
        ),
        '"{id}" has been ruled on, but its verdict here is blank.\n'
        'To take the ruling back, write "no verdict". To keep it, delete the row.': (
            blank & rows["id"].isin(stored["id"][stored["label"].notna()])
        ),
    }
    for problem, faulty in faults.items():
        if faulty.any():
            row = rows[faulty].iloc[0]
            raise MmicError(f"{row['place']}: {problem.format(id=row['id'])}")


def contradicted(posts: pd.DataFrame, ruled: pd.DataFrame) -> list[str]:
    """The ids of the posts whose very words have the opposite verdict among `ruled`."""
    ours, theirs = (_typed_verdicts(side) for side in (posts, ruled))
    both = ours.merge(
        theirs.drop_duplicates(["words", "label"]), on="words", suffixes=("", "_other")
    )
    return list(both["id"][both["label"] != both["label_other"]])


def _typed_verdicts(posts: pd.DataFrame) -> pd.DataFrame:
    """Beside a picture, the text may be only a note."""
    typed = posts[posts["label"].notna() & (posts["images"].map(len) == 0) & (posts["text"] != "")]
    return typed[["id", "label"]].assign(words=typed["text"].map(wording).astype("str"))
