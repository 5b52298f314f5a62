from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import mmic
from mmic.dataset.split import split_posts
from mmic.experiments.grid import trials
from mmic.experiments.report import common_words, study_report
from mmic.experiments.study import collect, plan, results_table, run_fit
from mmic.settings import Settings, Split, Study, read_yaml
from tests.making import posts_of

PAPERS_MODELS = ["nb", "lr", "bert", "resnet", "mmic"]


def test_the_grid_is_the_papers_and_never_divides_a_group(demo):
    posts = demo[0].assign(group=lambda posts: posts.groupby("split")["group"].transform(pair_up))
    grid = list(trials(posts, Study(models=PAPERS_MODELS), Split()))
    assert Counter(trial.task for trial in grid) == {"1": 150, "2": 150, "curve": 20}
    for trial in grid:
        assert set(trial.posts["group"]).isdisjoint(trial.test["group"])
        assert set(trial.test["local"]) == {trial.task != "1"}
        assert trial.posts["local"].sum() <= (trial.local_posts or len(posts))
    for phase, splits in (("cv", 5), ("test", 1)):
        tests = {tuple(t.test["id"]) for t in grid if (t.task, t.phase) == ("2", phase)}
        assert len(tests) == splits


def pair_up(groups):
    return groups.iloc[np.arange(len(groups)) // 2 * 2].to_numpy()


def test_the_preset_gives_the_papers_counts():
    preset = Settings(**read_yaml(Path(mmic.__file__).parent / "presets/paper.yaml"))
    posts = posts_of([{"label": label} for label in [0, 1] * 4000 + [0] * 378 + [1] * 341])
    local = posts.index >= 8000
    posts = posts.assign(local=local, source=np.where(local, "real411", "fakeddit"))
    posts = split_posts(posts, np.empty((0, 2), int), Split())
    study = preset.study.model_copy(update={"repeats": 1})
    sizes = {
        (t.setting, (~t.posts["local"]).sum(), t.posts["local"].sum(), len(t.test))
        for t in trials(posts, study, Split())
        if t.task == "2"
    }
    assert sizes == {("non-local", 5997, 0, 73), ("mixed", 5997, 646, 73), ("local", 0, 646, 73)}
    assert study.fine_tune and not preset.registration.enabled


@pytest.fixture(scope="module")
def finished(demo, job, tiny_settings, tmp_path_factory):
    study = tiny_settings.study.model_copy(
        update={"models": ["lr", "mmic"], "classes": [2, 6], "repeats": 2, "min_class_posts": 3}
    )
    folder = tmp_path_factory.mktemp("fits")

    def planned(posts=demo[0]):
        return plan(trials(posts, study, Split()), job(), folder)[0]

    for fit in planned():
        run_fit(fit, demo[1])
    return planned, tiny_settings.model_copy(update={"study": study})


def test_a_finished_fit_is_not_repeated_unless_its_posts_change(finished, demo):
    planned, posts = finished[0], demo[0]
    assert all(fit.file.exists() for fit in planned())
    edited = posts.assign(text=posts["text"].mask(posts["local"], "other words"))
    assert {t.setting for f in planned(edited) if f.file.exists() for t in f.trials} == {"6-way"}


def test_the_study_compares_other_encoders(demo, job):
    encoders = job().encoders
    other = encoders.plus.model_copy(update={"images": []})
    template = job(encoders=encoders.model_copy(update={"alternatives": {"blind": other}}))
    study = Study(models=["mmic+"], classes=[2], settings=[], phases=["test"], repeats=1)
    fits, _ = plan(trials(demo[0], study, Split()), template, Path())
    assert {fit.trials[0].model: fit.job.encoders.plus for fit in fits} == {
        "mmic+": encoders.plus,
        "mmic+ blind": other,
    }


def test_the_report_opens_alone_in_a_browser(finished, demo, tmp_path, chromium):
    planned, settings = finished
    records, predictions = collect(planned(), settings.study.min_class_posts)
    results = results_table(records)
    html = study_report(results, predictions, demo[0], settings, ["<b>as text</b>"])
    (tmp_path / "study.html").write_text(html)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "study.html").as_uri())
        text = page.inner_text("body")
        last_row = page.locator("table", has_text="Table 5").locator("tr", has_text="MMiC").last
        cells = last_row.locator("td").all_inner_texts()
    assert len(requests) == 1
    for expected in ("Table 2", "Table 4", "Figure 5", "frozen", "<b>as text</b>", "must we label"):
        assert expected in text
    assert results.groupby("setting")["too_rare_to_score"].nunique().max() == 1
    assert "6-way: too rare to score" in text
    scores = results.query(
        "task == '2' and setting == 'local' and phase == 'test' and model == 'mmic'"
    )
    assert cells[-2:] == [
        f"{scores['f1_macro'].mean():.2f} ({scores['f1_macro'].std():.2f})",
        "0.88",
    ]


def test_the_common_words_hold_no_contact_details():
    posts = posts_of(
        [{"text": "Vaccine! ann.example@example.org 0820001234", "group": n} for n in "abc"]
    )
    assert common_words(posts.assign(image_text="")) == [("vaccine", 3)]


def test_a_study_with_nothing_to_run_still_has_a_report(demo, tiny_settings):
    records, predictions = collect([], 5)
    skipped = "Task 2: the moon is full."
    page = study_report(results_table(records), predictions, demo[0], tiny_settings, [skipped])
    assert skipped in page
    assert "Figure 4" not in page
    assert "Figure 5" not in page
