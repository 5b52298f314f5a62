"""Describing what has become of a ruling."""

from mmic.storage.desk_views import HistoryItem, RulingState

STATE_DESCRIPTIONS = {
    RulingState.OVERRULED: "since overruled by an export",
    RulingState.TAKEN_BACK: "since taken back by an export",
    RulingState.UNDONE: "since undone",
    RulingState.REPLACED: "since ruled again",
    RulingState.CONTENT_CHANGED: "the message has changed since",
    RulingState.POST_MISSING: "no longer in the data",
}


def describe_ruling_states(item: HistoryItem) -> list[str]:
    """Return a phrase for each way in which the ruling `item` has stopped being in force."""
    phrases = []
    for state, description in STATE_DESCRIPTIONS.items():
        count = item.state_counts[state]
        if count == item.post_count > 0:
            phrases.append(description)
        elif count:
            phrases.append(f"{description} (for {count:,})")
    return phrases
