"""What a publisher's rating comes to. One that is not listed is unknown."""

import re
import unicodedata

FALSE, TRUE, MIXED, UNKNOWN = "false", "true", "mixed", "unknown"

WORDS = {
    FALSE: """false, fake, fake news, incorrect, hoax, scam, untrue, not true, wrong, fabricated,
        pants on fire, four pinocchios, altered, altered photo, altered image, altered video,
        manipulated, really false, totally false, vals, onwaar, faux, falso, falsa, falsch, bulo""",
    TRUE: """true, correct, accurate, correct attribution, waar, korrek, vrai, verdadero,
        verdadeiro, wahr, richtig""",
    MIXED: """mixed, mixture, misleading, half true, half false, partly true, partly false,
        partially true, partially false, mostly true, mostly false, mostly correct, exaggerated,
        understated, missing context, out of context, miscaptioned, misattributed, outdated,
        misleidend, trompeur, partiellement faux, enganoso, distorcido, nao e bem assim""",
}


def _plain(rating: str) -> str:
    letters = unicodedata.normalize("NFKD", rating.casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z?]+", letters))


MEANINGS = {_plain(word): meaning for meaning, words in WORDS.items() for word in words.split(",")}


def meaning_of(rating: str) -> str:
    """A rating may go on to explain itself, as in "FALSE: the video is from 2019"."""
    return MEANINGS.get(_plain(rating.partition(":")[0]), UNKNOWN)
