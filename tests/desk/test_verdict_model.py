"""Every view of a post's verdict agrees with a simple model, after any sequence of operations."""

import html
import io
import json
import os
import re
import shutil
from dataclasses import dataclass, field, replace

import pandas as pd
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mmic.dataset.stored import source_posts
from mmic.desk.app import create_app
from mmic.inference.rulings import ruled_complaints
from mmic.project import Project
from mmic.services.desk_ingest import ingest_desk
from mmic.services.desk_scoring import refresh_desk
from mmic.storage.desk_database import connect_database
from mmic.storage.params import editing, merge
from tests.desk.conftest import Reviewer
from tests.making import write_rows

EXAMPLE_COUNT = int(os.environ.get("MMIC_STATE_MACHINE_EXAMPLES", "6"))
TEXTS = [
    "village water poisoned overnight",
    "mayor bribed ballot officers",
    "clinic closes during winter",
]
FAKE = "misinformation"
REAL = "not misinformation"
UNDECIDED = "undecided"
RATINGS = {"false": FAKE, "misleading": FAKE, REAL: REAL, "cannot be decided": UNDECIDED}
FILE_VERDICTS = {"fake": FAKE, "real": REAL, "unproven": UNDECIDED, "no verdict": None}
LABELS = {FAKE: 1, REAL: 0}

EXPORTS = st.dictionaries(
    st.sampled_from("abcd"),
    st.tuples(st.sampled_from(TEXTS), st.sampled_from(["", "", "", *FILE_VERDICTS])),
    min_size=1,
    max_size=2,
)
CHOICES = st.integers(0, 11)


@dataclass
class ModelPost:
    text: str
    all_texts: set
    exported_word: str = ""
    file_verdict: str | None = None
    file_step: int = 0


@dataclass(frozen=True)
class ModelAction:
    step: int
    post_id: str
    text: str
    rating: str | None  # None is an undo
    is_ingested: bool = False


@dataclass
class ReferenceModel:
    posts: dict = field(default_factory=dict)
    actions: list = field(default_factory=list)
    withdrawn: set = field(default_factory=set)  # ids, and (id, text) pairs
    step: int = 0

    def add_row(self, post_id, text, word):
        if {post_id, (post_id, text)} & self.withdrawn:
            return
        post = self.posts.setdefault(post_id, ModelPost(text, {text}))
        if text != post.text:
            post.text = text
            post.all_texts.add(text)
            post.exported_word = ""
            word = word or "no verdict"
        if word and word != post.exported_word:
            post.exported_word = word
            self.state_verdict(post_id, word)

    def state_verdict(self, post_id, word):
        self.step += 1
        self.posts[post_id].file_verdict = FILE_VERDICTS[word]
        self.posts[post_id].file_step = self.step

    def record_action(self, post_ids, rating):
        self.step += 1
        for post_id in post_ids:
            self.actions.append(ModelAction(self.step, post_id, self.posts[post_id].text, rating))

    def withdraw_post(self, post_id):
        del self.posts[post_id]
        self.withdrawn.add(post_id)

    def ingest_actions(self):
        self.actions = [replace(action, is_ingested=True) for action in self.actions]

    def find_ruling(self, post_id, *, ingested_only=False):
        actions = [
            action
            for action in self.actions
            if (action.post_id, action.text) == (post_id, self.posts[post_id].text)
            and (action.is_ingested or not ingested_only)
        ]
        latest_action = max(actions, key=lambda action: action.step, default=None)
        return latest_action if latest_action and latest_action.rating else None

    def get_verdicts(self, *, ingested_only=False):
        verdicts = {}
        for post_id, post in self.posts.items():
            ruling = self.find_ruling(post_id, ingested_only=ingested_only)
            is_later = ruling and ruling.step > post.file_step
            verdicts[post_id] = RATINGS[ruling.rating] if is_later else post.file_verdict
        return verdicts

    def get_labels(self, *, ingested_only=False):
        verdicts = self.get_verdicts(ingested_only=ingested_only)
        return {post_id: LABELS[value] for post_id, value in verdicts.items() if value in LABELS}

    def get_rulings_in_force(self):
        rulings = {post_id: self.find_ruling(post_id) for post_id in self.posts}
        return {
            post_id: rulings[post_id]
            for post_id, verdict in self.get_verdicts().items()
            if rulings[post_id] and RATINGS[rulings[post_id].rating] == verdict
        }

    def list_waiting_ids(self):
        return sorted(post_id for post_id, value in self.get_verdicts().items() if value is None)


def choose_item(items, choice):
    return items[choice % len(items)]


def test_every_view_agrees_with_the_reference_model(mmic, lean_params, stub_dvc, tmp_path):
    root = Project.find().root
    with editing(root / "params.yaml") as params:
        merge(params, lean_params, overwrite=True)
    initial_params = (root / "params.yaml").read_text()

    class DeskMachine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            for name in ("raw", "desk", "work", "index"):
                shutil.rmtree(root / "data" / name, ignore_errors=True)
            (root / "data/raw").mkdir()
            (root / "params.yaml").write_text(initial_params)
            self.model = ReferenceModel()
            self.exports = []
            self.reviewer = Reviewer(create_app(Project(root), ["127.0.0.1"]), "Ayanda")
            self.back_up_desk()

        def add_export(self, export):
            rows = [
                {"id": post_id, "text": text, "label": word}
                for post_id, (text, word) in export.items()
            ]
            mmic("add", "table", write_rows(tmp_path / "tips.csv", rows), "--name", "tips")
            self.exports.append(export)
            for row in rows:
                self.model.add_row(*row.values())

        def back_up_desk(self):
            shutil.rmtree(tmp_path / "backup", ignore_errors=True)
            shutil.copytree(root / "data/desk", tmp_path / "backup")
            self.backup_steps = {action.step for action in self.model.actions}

        def read_history(self):
            """Return the HTML of each ruling on the page, by the step in its note."""
            sections = self.reviewer.get("/history").text.split("<section")
            return {
                int(note[1]): section
                for section in sections
                if (note := re.search(r">step (\d+)<", section))
            }

        @initialize()
        def add_first_export(self):
            self.add_export({"a": (TEXTS[0], ""), "b": (TEXTS[0], ""), "c": (TEXTS[1], "")})

        @rule(export=EXPORTS)
        def add(self, export):
            self.add_export(export)

        @rule(choice=CHOICES)
        def add_again(self, choice):
            export = choose_item(self.exports, choice)
            self.add_export(dict(list(export.items())[:2]))

        @precondition(lambda self: self.model.posts)
        @rule(choice=CHOICES, word=st.sampled_from(list(FILE_VERDICTS)))
        def correct(self, choice, word):
            post_id = choose_item(sorted(self.model.posts), choice)
            is_new = FILE_VERDICTS[word] != self.model.get_verdicts()[post_id]
            path = write_rows(tmp_path / "fix.csv", [{"id": post_id, "verdict": word}])
            output = mmic("add", "table", path)
            assert ("Nothing changed" not in output) >= is_new
            if "batch" in output.lower():
                self.model.state_verdict(post_id, word)

        @precondition(lambda self: self.model.list_waiting_ids())
        @rule(choice=CHOICES, rating=st.sampled_from(list(RATINGS)))
        def rule_on_card(self, choice, rating):
            waiting_ids = self.model.list_waiting_ids()
            text = self.model.posts[choose_item(waiting_ids, choice)].text
            post_ids = [
                post_id for post_id in waiting_ids if self.model.posts[post_id].text == text
            ]
            self.model.record_action(post_ids, rating)
            response = self.reviewer.rule(text, rating, note=f"step {self.model.step}")
            assert f"for {len(post_ids)} complaint" in response.text

        @precondition(lambda self: any(map(self.model.find_ruling, self.model.posts)))
        @rule(choice=CHOICES)
        def undo(self, choice):
            rulings = list(filter(None, map(self.model.find_ruling, self.model.posts)))
            step = choose_item(rulings, choice).step
            with connect_database(Project(root)) as database:
                query = "SELECT number FROM rulings JOIN complaints ON time = ruling_time"
                post_id = next(ruling.post_id for ruling in rulings if ruling.step == step)
                (number,) = database.execute(f"{query} WHERE key = 'tips/{post_id}'").fetchone()
            assert self.reviewer.submit("/undo", number=number).status_code == 200
            self.model.record_action([r.post_id for r in rulings if r.step == step], None)

        @rule(rating=st.sampled_from(list(RATINGS)))
        def settle(self, rating):
            page = self.reviewer.get("/history").text
            form = dict(re.findall(r'name="(key|shown|seen)" value="(.*?)"', page)[:3])
            if form:
                self.model.record_action([form["key"].removeprefix("tips/")], rating)
                note = f"step {self.model.step}"
                assert self.reviewer.submit("/settle", verdict=rating, note=note, **form).is_success

        @precondition(lambda self: len(self.model.posts) > 2)
        @rule(choice=CHOICES)
        def remove(self, choice):
            post_id = choose_item(sorted(self.model.posts), choice)
            mmic("remove", "tips", post_id)
            self.model.withdraw_post(post_id)

        @precondition(lambda self: len(self.model.posts) > 2)
        @rule(choice=CHOICES, by_words=st.booleans())
        def purge(self, choice, by_words):
            post_id = choose_item(sorted(self.model.posts), choice)
            text = self.model.posts[post_id].text
            mmic("purge", text if by_words else post_id, "--yes")
            self.model.ingest_actions()
            for other_id, post in list(self.model.posts.items()):
                if other_id == post_id or (by_words and post.text == text):
                    self.model.withdraw_post(other_id)
                elif by_words and text in post.all_texts:
                    self.model.withdrawn.add((other_id, text))

        @rule()
        def ingest(self):
            ingest_desk(Project(root))
            self.model.ingest_actions()

        @rule()
        def score(self):
            refresh_desk(Project(root))

        @rule()
        def back_up(self):
            self.back_up_desk()

        @rule()
        def restore(self):
            shutil.rmtree(root / "data/desk")
            shutil.copytree(tmp_path / "backup", root / "data/desk")
            self.model.actions = [
                action
                for action in self.model.actions
                if action.is_ingested or action.step in self.backup_steps
            ]

        @invariant()
        def check_views(self):
            self.check_exports()  # It synchronizes the desk, as the server's worker would.
            self.check_queue()
            self.check_history()
            self.check_evidence()
            labels = source_posts(Project(root), "tips").set_index("id")["label"]
            assert labels.dropna().to_dict() == self.model.get_labels(ingested_only=True)
            assert set(labels.index) == set(self.model.posts)

        def check_exports(self):
            rulings = self.model.get_rulings_in_force()
            table = pd.read_csv(io.BytesIO(self.reviewer.get("/rulings.csv").content), dtype="str")
            assert {row.id: (row.rating, row.text) for row in table.itertuples()} == {
                post_id: (ruling.rating, ruling.text) for post_id, ruling in rulings.items()
            }
            decided = {r.step: r for r in rulings.values() if RATINGS[r.rating] != UNDECIDED}
            assert [
                (review["reviewRating"]["alternateName"].lower(), review["claimReviewed"])
                for review in json.loads(self.reviewer.get("/rulings.json").text)
            ] == [(ruling.rating, ruling.text) for _, ruling in sorted(decided.items())]

        def check_queue(self):
            page = self.reviewer.get("/", params={"everything": 1}).text
            pattern = r'(?s)>(\d+) complaints?</a>.*?<p class="text" dir="auto">(.*?)</p>'
            counts = {html.unescape(text): int(count) for count, text in re.findall(pattern, page)}
            texts = [self.model.posts[post_id].text for post_id in self.model.list_waiting_ids()]
            assert counts == {text: texts.count(text) for text in texts}

        def check_history(self):
            steps_in_force = [ruling.step for ruling in self.model.get_rulings_in_force().values()]
            for step, section in self.read_history().items():
                heading = re.search(r"<h2>.*</h2>", section)[0]
                post_count = int(re.search(r"(\d+) complaint", heading)[1])
                states = heading.split("complaint")[1].split("·")[1:]
                counts = [re.search(r"\(for (\d+)\)", state) for state in states]
                lapsed_count = sum(int(count[1]) if count else post_count for count in counts)
                assert post_count - lapsed_count == steps_in_force.count(step)

        def check_evidence(self):
            expected_labels = self.model.get_labels()
            ruled_posts = ruled_complaints(Project(root)).posts
            assert ruled_posts.set_index("id")["label"].to_dict() == expected_labels
            with connect_database(Project(root)) as database:
                rows = database.execute("SELECT card FROM details JOIN waiting USING (key)")
                matches = [match for (card,) in rows for match in json.loads(card)["ruled_before"]]
            for match in matches:
                assert LABELS[match["verdict"]] == expected_labels.get(match["id"])
                assert match["text"] == self.model.posts[match["id"]].text

    run_state_machine_as_test(
        DeskMachine,
        settings=settings(
            max_examples=EXAMPLE_COUNT,
            stateful_step_count=25,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
