"""The model card."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from mmic.experiments.history import Run
from mmic.models.languages import standing
from mmic.models.registry import title
from mmic.models.review import decides_nothing

templates = Environment(
    loader=PackageLoader("mmic.experiments"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
)


def model_card(run: Run) -> str:
    warning = run.review.obstacle and decides_nothing(run.review.obstacle)
    card = templates.get_template("card.md")
    return card.render(
        run=run, title=title(run.model), warning=warning, languages=standing(run.review)
    )
