"""The paper's text cleaning."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

import regex

# Replaces a private name, number or address. It is not a token, so it changes no comparison.
REDACTION_MARKER = "[redacted]"
URL = regex.compile(r"(?:https?://|www\.)\S+|\b(?:t\.co|bit\.ly|pic\.twitter\.com)/\S+", regex.I)
INVISIBLE = regex.compile(r"[\p{Cf}'’ʼ]")  # "don't" stays one word, as in Fakeddit's titles
NOT_A_WORD = regex.compile(r"[^\p{L}\p{N}\p{M}]+|[\ufe0e\ufe0f]")
# Real411's bot adds what a complainant typed to skip its last question.
SKIP = r"(?i)(?:^|\s*\n)[ \t]*skip$"
# Case, spacing, punctuation and most emoji change no claim. Those inside a link or a figure do.
TOKEN = regex.compile(
    r"""(?x)
      (?:https?://)? (?:www\.)? (?P<link> \b[\w.@-]{1,100}\.[a-z]{2,}\b (?:[/?]\S*[\w/])? )
    | (?:(?<!\S)[-−](?=\d))? (?:[\p{L}\p{N}\p{Sc}%]\p{M}* | (?<=\d)[.,:/-](?=\d))+
    | [❌❎🚫]
    """
)
CLAUSE_BREAK = regex.compile(r"[,;:.!?()~—–、。]|\s-\s")
TRACKING = regex.compile(
    r"(?i)(?:utm_\w+|\w*clid|igsh\w*|mibextid|mc_[ce]id|si|feature|ref(?:_\w+)?|sfnsn|rdid|_ga)="
)
TAG = regex.compile(r"(?:#|(?<!\w)@)(\w+)")
WORD_START = regex.compile(r"_|(?<=\p{Ll})(?=\p{Lu}|\d)|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
REMEMBERED = 2**14  # texts; every step of a run asks about the same ones
COMPARED_WORDS = 1000
SHOWN_CHANGES, SHOWN_LETTERS = 5, 80


def remove_redaction_markers(text: str) -> str:
    """Return `text` without any `REDACTION_MARKER`."""
    return text.replace(REDACTION_MARKER, "")


@lru_cache(maxsize=REMEMBERED)
def clean_text(text: str) -> str:
    """Lower case without links, punctuation or line breaks. Letters keep their marks (š, ê, ṱ)."""
    text = INVISIBLE.sub("", URL.sub(" ", remove_redaction_markers(text)))
    return " ".join(NOT_A_WORD.sub(" ", unicodedata.normalize("NFKC", text).lower()).split())


def searchable(text: str) -> str:
    """Without links, and with the words of each #HashTag and @Handle set apart."""
    text = regex.sub(r"(?<=\S)(?=pic\.twitter\.com|https?://)", " ", remove_redaction_markers(text))
    text = TAG.sub(lambda tag: " " + WORD_START.sub(" ", tag[1]), URL.sub(" ", text))
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _tokens(text: str) -> tuple[list[str], list[str]]:
    """Each word as it is written, and as it is compared."""
    text = remove_redaction_markers(text)
    found = list(TOKEN.finditer(INVISIBLE.sub("", unicodedata.normalize("NFKC", text))))
    keys = [_canonical(word["link"]) if word["link"] else word[0].casefold() for word in found]
    return [word[0] for word in found], keys


def links_in(text: str) -> set[str]:
    """Those to a particular page, each in a form that is equal for all links to it."""
    return {
        _canonical(w["link"]) for w in TOKEN.finditer(text) if "/" in (w["link"] or "").strip("/")
    }


def _canonical(link: str) -> str:
    """Without what only tracks the reader. A path keeps its case, as a short link's must."""
    page, _, query = link.partition("#")[0].partition("?")
    host, slash, path = page.rstrip("/").partition("/")
    kept = sorted(pair for pair in query.split("&") if pair and not TRACKING.match(pair))
    return f"{host.lower().removeprefix('m.')}{slash}{path}{'?' * bool(kept)}{'&'.join(kept)}"


@lru_cache(maxsize=REMEMBERED)
def wording(text: str) -> str:
    """Equal for texts with the same words. It has no spaces, because OCR loses some."""
    return "".join(_tokens(text)[1])


@lru_cache(maxsize=REMEMBERED)
def compute_text_key(text: str) -> str:
    """Return `wording(text)`, with a mark wherever punctuation separates two words.

    "No, vaccines are safe" and "No vaccines are safe" get different keys. The kind of mark, and
    punctuation at either end, do not count.
    """
    text = INVISIBLE.sub("", unicodedata.normalize("NFKC", remove_redaction_markers(text)))
    parts: list[str] = []
    previous_end = 0
    for token in TOKEN.finditer(text):
        if parts and CLAUSE_BREAK.search(text, previous_end, token.start()):
            parts.append("|")
        parts.append(_canonical(token["link"]) if token["link"] else token[0].casefold())
        previous_end = token.end()
    return "".join(parts)


def differences(text: str, other: str) -> str:
    """What a text says in place of another, such as: "now" for "never", adds "not"."""
    (ours, our_keys), (theirs, their_keys) = _tokens(text), _tokens(other)
    matcher = SequenceMatcher(None, our_keys[:COMPARED_WORDS], their_keys[:COMPARED_WORDS], False)
    changes = []
    for _, start, end, first, last in matcher.get_opcodes():
        if "".join(our_keys[start:end]) != "".join(their_keys[first:last]):
            new, old = _quoted(ours[start:end]), _quoted(theirs[first:last])
            changes.append(
                f"{new} for {old}" if new and old else f"adds {new}" if new else f"omits {old}"
            )
    if not changes and "".join(our_keys) != "".join(their_keys):
        return f"other words after the first {COMPARED_WORDS:,}"
    if not changes and compute_text_key(text) != compute_text_key(other):
        return "the punctuation"
    return ", ".join(changes[:SHOWN_CHANGES] + ["and more"] * (len(changes) > SHOWN_CHANGES))


def _quoted(words: list[str]) -> str:
    text = " ".join(words)
    return f'"{text[:SHOWN_LETTERS]}{"…" * (len(text) > SHOWN_LETTERS)}"' if text else ""
