"""Reading ids, verdicts and codes from a table's cells, and refusing what is ambiguous."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from mmic.errors import MmicError, OptionError
from mmic.settings import Layout
from mmic.sources.posts import MISINFORMATION, NOT_MISINFORMATION, TAKEN_BACK, UNDECIDED
from mmic.sources.tables.reading import Table, Wanted, all_columns, fold

# Excel's signed exponent. Fakeddit's own ids, such as 4808e2, have no sign.
DESTROYED_ID = r"\d(?:[.,]\d+)?[eE]\+\d+"

BLANK = r"[\s.–—\ufe0f\u200b-]"  # what people write for an empty cell, and what is not seen
VERDICT_HEADING = re.compile("verdict|label|ruling|rating|class|outcome|decision|finding|result")
NO_VERDICT = "no verdict"
LABELS = {MISINFORMATION: 1, NOT_MISINFORMATION: 0, NO_VERDICT: None}
# Any other word for no verdict closes the post, as "unproven" does.
STILL_WAITING = re.compile(
    r"(pending|await|waiting|notyet|under|inprogress|inreview|to(do|be|check|review))\w*"
    r"|new|open|received|un(checked|reviewed|labell?ed|ruled)|tb[acd]|na|nan|none|null|unknown|-1|"
)
PLAIN_VERDICTS = {
    **dict.fromkeys([MISINFORMATION, "disinformation", "fake", "upheld"], MISINFORMATION),
    **dict.fromkeys([NOT_MISINFORMATION, "real", "not upheld"], NOT_MISINFORMATION),
    **dict.fromkeys([NO_VERDICT, "unproven"], NO_VERDICT),
}
# Data sets disagree on which of each pair means misinformation, so the user must say.
OPPOSITES = {"0": "1", "1": "0", "true": "false", "false": "true", "yes": "no", "no": "yes"}


def wanted_columns(defaults: Wanted, layout: Layout) -> Wanted:
    if unknown := set(layout.columns) - set(defaults):
        raise MmicError(f'"{unknown.pop()}" is not a field. Fields: {", ".join(defaults)}.')
    wanted = {**defaults, **{field: [heading] for field, heading in layout.columns.items()}}
    # That one export had no verdicts must not hide those of the next.
    unruled = (field for field in ("label", "verdict") if layout.columns.get(field) == "")
    return wanted | {field: [*defaults[field], ""] for field in unruled}


def convert(table: Table, field: str, read: Callable[[str], Any]) -> pd.Series:
    """Read each distinct cell of a column once. A ValueError is reported with its first row."""
    values = {}
    for row, cell in table[field].drop_duplicates().items():
        try:
            values[cell] = read(cell)
        except ValueError as error:
            raise table.fault(row, str(error)) from None
        except OptionError as error:
            raise table.locate_error(row, error) from None
    return pd.Series([values[cell] for cell in table[field]], table.cells.index, dtype=object)


def read_ids(table: Table) -> pd.Series:
    table.require("id")
    ids = table["id"]
    if (empty := ids == "").any():
        raise table.fault(empty.idxmax(), "the id is empty.\nGive every post an id.")
    if (destroyed := ids.str.fullmatch(DESTROYED_ID)).any():
        raise table.fault(
            destroyed.idxmax(),
            f'a spreadsheet has turned the id into the number "{ids[destroyed].iloc[0]}".\n'
            "Export the file again, or open it with the id column set to Text.",
        )
    return ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)  # as pandas saves whole numbers


def read_verdicts(table: Table, field: str, layout: Layout, section: str) -> dict[str, pd.Series]:
    """Each row's `label` and `no_verdict`."""
    if field not in table and _may_hold_verdicts(table):
        table.require(field)
    stated = {_verdict_key(word): verdict for word, verdict in layout.verdicts.items()}
    implied = {
        OPPOSITES[word]: MISINFORMATION if verdict == NOT_MISINFORMATION else NOT_MISINFORMATION
        for word, verdict in stated.items()
        if word in OPPOSITES and verdict != NO_VERDICT
    }
    known = {fold(word): verdict for word, verdict in PLAIN_VERDICTS.items()} | implied | stated
    used = {_verdict_key(cell) for cell in table[field].unique()}
    if "false" not in used and MISINFORMATION in map(known.get, used):
        known.setdefault("true", NOT_MISINFORMATION)  # beside "fake", it can mean only one thing

    def label(cell: str) -> int | None:
        word = _verdict_key(cell)
        if word in known:
            return LABELS[known[word]]
        if word in OPPOSITES:
            raise OptionError(
                f'{field} "{cell}" could mean misinformation or its opposite.',
                option_hint=(
                    f"Say which value means misinformation: --misinformation {word} "
                    f"or --misinformation {OPPOSITES[word]}."
                ),
                inbox_hint=(
                    "Say which value means misinformation under {settings}.verdicts in "
                    f'params.yaml: map "{word}" or "{OPPOSITES[word]}" to misinformation.'
                ),
            )
        if word:
            known_words = f"(known: {', '.join([*PLAIN_VERDICTS, *layout.verdicts])})"
            raise OptionError(
                f'{field} "{cell[:60]}" is not known.',
                option_hint=(
                    f"Add it under {section}.verdicts in params.yaml, or use --misinformation, "
                    f"--not-misinformation or --no-verdict {known_words}."
                ),
                inbox_hint=f"Add it under {section}.verdicts in params.yaml {known_words}.",
            )
        return None

    def no_verdict(cell: str) -> str:
        word = _verdict_key(cell)
        if label(cell) is not None or STILL_WAITING.fullmatch(word):
            return ""
        return TAKEN_BACK if word == fold(NO_VERDICT) else UNDECIDED

    return {"label": convert(table, field, label), "no_verdict": convert(table, field, no_verdict)}


def _may_hold_verdicts(table: Table) -> bool:
    """An export that no one has ruled on needs no such column, but one may have another name."""
    words = {*map(fold, PLAIN_VERDICTS), *OPPOSITES}
    others = all_columns(table).drop(columns=list(table.taken.values()), errors="ignore")
    return any(
        VERDICT_HEADING.search(fold(str(heading)))
        or cells[cells != ""].map(_verdict_key).isin(words).mean() > 0.5
        for heading, cells in others.items()
    )


def _verdict_key(word: str) -> str:
    """Like `fold`, but 1.0 is 1, -1 is not, and a sign such as ✓ is kept."""
    number = re.fullmatch(r"([+-]?\d+)(?:[.,]0+)?", word.strip())
    return str(int(number[1])) if number else fold(word) or re.sub(BLANK, "", word)


def by_code_or_name(names: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A look-up from each folded code, name, or code followed by name, to the code."""
    return {
        fold(spelling): code
        for code, spellings in names.items()
        for name in spellings
        for spelling in (code, name, code + name)
    }
