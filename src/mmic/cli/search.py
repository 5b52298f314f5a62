"""Finding the fact-checks and rulings that are closest to some posts."""

from pathlib import Path

from mmic.cli.inputs import check_output, read_input
from mmic.errors import MmicError
from mmic.project import Project
from mmic.settings import Layout


def search(
    project: Project,
    source: Path | None,
    text: str | None,
    pictures: list[Path],
    output: Path | None,
    layout: Layout,
    images: Path | None,
) -> list[str]:
    check_output(output, source, [".csv", ".xlsx", ".jsonl"])
    posts = read_input(project.settings, source, text, pictures, layout, images)

    # These take seconds to import, so they wait until the input has been checked.
    from mmic.inference.evidence import in_a_line
    from mmic.inference.matcher import Matcher
    from mmic.inference.output import write_matches

    matcher = Matcher(project)
    if matcher.index is None:
        raise MmicError(
            "There is nothing to search. Add some with `mmic add fact-checks`, or `dvc pull`."
        )
    evidence = matcher.match(matcher.decode(posts))["evidence"]
    if not output:
        return [
            f"{each['score']:.2f} {in_a_line(each)}\n     {' '.join(each['claim'].split())[:300]}"
            + f"\n     What differs: {each['differences']}" * bool(each["differences"])
            for each in evidence[0]
        ] or ["The post has no words or link to search by."]
    write_matches(posts, evidence, output)
    known = sum(any(each["same_claim"] for each in found) for found in evidence)
    return [f"Wrote {output}: {known:,} of {len(posts):,} posts are similar to a known claim."]
