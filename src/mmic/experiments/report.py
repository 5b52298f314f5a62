"""The study as one self-contained page."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from mmic.evaluation.figures import confusion_figure, cost_figure, line_figure, svg
from mmic.evaluation.metrics import confusion, holm, interval, p_value, resampled_f1
from mmic.experiments import paper
from mmic.experiments.card import templates
from mmic.experiments.ranking import SIGNIFICANT, ranking
from mmic.media.text import clean_text
from mmic.media.words import empty_words
from mmic.models.registry import FAMILIES, title
from mmic.settings import Settings
from mmic.sources.posts import CLASS_NAMES

COMMON_WORDS = 30
ALL_PAIRS = 6  # of more models, only the best is compared: corrected for all, nothing would show
FEWEST_GROUPS = 3  # a word that only one or two messages use could identify someone


def study_report(
    results: pd.DataFrame,
    predictions: pd.DataFrame,
    posts: pd.DataFrame,
    settings: Settings,
    skipped: list[str],
) -> str:
    parts = Parts(results.assign(score=results[f"f1_{settings.report.f1}"]), predictions, settings)
    sources = posts.groupby(["source", "local"], sort=False)["label"].agg(["size", "sum"])
    return templates.get_template("study.html").render(
        settings=settings,
        demo=not settings.ingest.sources,
        sources=sources.reset_index().to_dict("records"),
        tasks={task: parts.task(task) for task in paper.SETTINGS if task in set(results["task"])},
        rankings=parts.rankings(),
        training=parts.training_posts(),
        curve=parts.curve(),
        words=common_words(posts[posts["local"]]),
        skipped=skipped,
        title=title,
        paper=paper,
    )


def common_words(posts: pd.DataFrame) -> list[tuple[str, int]]:
    """Words by the number of groups that use them, so that one viral post counts once."""
    texts = (posts["text"] + " " + posts["image_text"]).groupby(posts["group"]).agg(" ".join)
    plain = texts.str.replace(r"\S*@\S+", "", regex=True).map(clean_text)
    counts = Counter(word for text in plain for word in sorted(set(text.split()) - empty_words()))
    words = [(w, n) for w, n in counts.most_common() if n >= FEWEST_GROUPS and w[0].isalpha()]
    return [(word, count) for word, count in words if len(word) > 2][:COMMON_WORDS]


def _inline(figure: Figure) -> Markup:
    text = svg(figure)
    return Markup(text[text.index("<svg") :])


@dataclass(frozen=True)
class Parts:
    results: pd.DataFrame
    predictions: pd.DataFrame
    settings: Settings

    def task(self, task: str) -> dict[str, Any]:
        rows = self.results[self.results["task"] == task]
        settings = [name for name in paper.SETTINGS[task] if name in set(rows["setting"])]
        models = sorted(set(rows["model"]), key=lambda m: (list(FAMILIES).index(m.split()[0]), m))
        phases = sorted(set(rows["phase"]))
        scores = rows.groupby(["phase", "model", "setting"])["score"].agg(["mean", "std"])
        lines = scores.loc[phases[-1]].unstack("model").loc[settings]
        means, deviations = (lines[part][models].rename(columns=title) for part in scores)
        axis = "Classes" if task == "1" else "Trained on"
        fixed = rows[rows["phase"] == "test"]
        return {
            "settings": settings,
            "models": models,
            "phases": phases,
            "scores": scores.dropna(subset="mean").fillna(0).to_dict("index"),
            "sizes": rows.groupby(["phase", "setting"])["test_posts"]
            .agg(["min", "max"])
            .T.to_dict(),
            "rare": rows[rows["too_rare_to_score"] != ""]
            .groupby("setting")["too_rare_to_score"]
            .first(),
            "figure": _inline(line_figure(means, deviations, axis, "F1")),
            "details": [
                self._details(fixed[fixed["setting"] == s])
                for s in settings
                if s in set(fixed["setting"])
            ],
        }

    def _details(self, rows: pd.DataFrame) -> dict[str, Any]:
        """Intervals, paired tests and confusion matrices for one setting of the test phase."""
        cell = rows[["task", "setting", "phase"]].head(1)
        predictions = self.predictions.merge(cell)
        classes, report = int(rows["classes"].iloc[0]), self.settings.report
        scored = ~np.isin(CLASS_NAMES[classes], rows["too_rare_to_score"].iloc[0].split(", "))
        draws = resampled_f1(predictions, report.f1, scored, report.resamples)
        means = rows.groupby("model")["score"].mean().dropna().sort_values(ascending=False)
        pairs: list[dict[str, Any]] = [
            {"first": a, "second": b, "gain": means[a] - means[b]}
            | {"interval": interval(draws[a] - draws[b]), "p": p_value(draws[a] - draws[b])}
            for a, b in combinations(means.index, 2)
            if len(means) <= ALL_PAIRS or a == means.index[0]
        ]
        for pair, p in zip(pairs, holm(np.array([pair["p"] for pair in pairs])), strict=True):
            pair.update(p=p, real=p < SIGNIFICANT)
        matrices = []
        for model, first in predictions[predictions["repeat"] == 0].groupby("model", sort=False):
            matrix = confusion(first["label"].to_numpy(), first["predicted"].to_numpy(), classes)
            figure = confusion_figure(matrix.tolist(), CLASS_NAMES[classes], title(str(model)))
            matrices.append(_inline(figure))
        return {
            "setting": rows["setting"].iloc[0],
            "intervals": [(model, mean, *interval(draws[model])) for model, mean in means.items()],
            "pairs": pairs,
            "matrices": matrices,
        }

    def rankings(self) -> list[dict[str, Any]]:
        rows = self.results.reindex(columns=self.results.columns.union(["seconds_a_post"]))
        seconds, found = rows.groupby("model")["seconds_a_post"].median().dropna(), []
        rows = rows[(rows["phase"] == "cv") & (rows["task"] != "curve")]
        for (task, setting), own in rows.groupby(["task", "setting"]):
            if ranks := ranking(own, seconds):
                timed = [rank for rank in ranks if rank["model"] in seconds]
                points = {title(rank["model"]): (rank["seconds"], rank["mean"]) for rank in timed}
                figure = _inline(cost_figure(points)) if points else ""
                found.append({"task": task, "setting": setting, "ranks": ranks, "figure": figure})
        return found

    def training_posts(self) -> dict[Any, Any]:
        rows = self.results[self.results["task"] == "2"].sort_values("phase", kind="stable")
        return rows.groupby("setting").last().to_dict("index")

    def curve(self) -> dict[str, Any] | None:
        rows = self.results[self.results["task"] == "curve"]
        if rows["score"].isna().all():
            return None
        names = {"local": "local posts alone", "mixed": "with non-local posts"}
        scores = rows.groupby(["local_posts", rows["setting"].map(names)])["score"]
        means, deviations = scores.mean().unstack(), scores.std().unstack().fillna(0)
        figure = line_figure(means, deviations, "Labelled local posts", "F1")
        return {"figure": _inline(figure), "means": means, "deviations": deviations}
