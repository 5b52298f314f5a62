"""Find lines inside a WhatsApp message that have the form of a header, such as a timetable."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from mmic.sources.formats.whatsapp_messages import ParsedEntry

MAX_REORDERING = timedelta(days=1)  # A change of time zone moves later messages back by less.


def find_embedded_header(
    entries: Sequence[ParsedEntry], dates: Mapping[int, datetime]
) -> int | None:
    """Return the number of the first line that may belong to the message above it, or None.

    Such lines follow a post, name no sender who writes elsewhere, and are dated after the two
    entries that follow them. A single late delivery does not give that pattern.

    Args:
        entries: The entries of a chat.
        dates: The date of each entry that has a header, by line number.
    """
    entries = [parsed for parsed in entries if parsed.entry.header]
    times = [dates[parsed.entry.line_number] for parsed in entries]
    message_counts = Counter(parsed.member for parsed in entries if parsed.member)
    for end in range(2, len(entries)):
        resume_time = max(times[end : end + 2]) + MAX_REORDERING
        start = end
        while (
            start > 0
            and times[start - 1] > resume_time
            and message_counts[entries[start - 1].member] <= 1
        ):
            start -= 1
        if 0 < start < end and entries[start - 1].post_id and times[start - 1] <= times[end]:
            return entries[start].entry.line_number
    return None
