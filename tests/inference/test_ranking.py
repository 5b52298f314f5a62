import numpy as np
import pandas as pd

from mmic.dataset.filter import NOT_ASSESSED
from mmic.inference.queue import urgency

FALSE_MATCH = [{"same_claim": True, "same_text": False, "verdict": "false"}]
COLUMNS = ["label", "probability", "needs_review", "reason", "evidence"]
ANSWERS_BY_URGENCY = {
    4.0: ("", np.nan, True, f"{NOT_ASSESSED}: a complaint of incitement", []),
    3.0: ("not misinformation", 0.1, True, "a similar claim", FALSE_MATCH),
    2.0: ("", np.nan, True, "no text", []),
    1.0: ("misinformation", 0.2, False, "the same message was ruled misinformation", []),
    0.75: ("misinformation", 0.75, False, "", []),
    0.25: ("not misinformation", 0.25, True, "too close to call", []),
    -1.75: ("not misinformation", 0.25, False, "", []),
}


def test_each_kind_of_answer_has_its_urgency():
    answers = pd.DataFrame(ANSWERS_BY_URGENCY.values(), columns=COLUMNS)
    assert list(urgency(answers)) == list(ANSWERS_BY_URGENCY)
