"""A small demo in each source format. Its posts are model-written, and about no real person."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from mmic.dataset.demo.drawing import scene, screenshot
from mmic.dataset.intake import ingest_rows
from mmic.dataset.raw import RawSource
from mmic.settings import FACT_CHECKS, Layout
from mmic.sources.reading import read_labelled

HERE = Path(__file__).parent
PICTURED = 8  # one post in so many has a picture: they are what takes the time


def write_demo(sources: dict[str, Path], pictured: int = PICTURED) -> None:
    """Store the demo as `mmic add` would store real exports."""
    with TemporaryDirectory() as scratch:
        exports = {
            "fakeddit": write_fakeddit(Path(scratch), pictured),
            "real411": write_real411(Path(scratch), pictured),
            FACT_CHECKS: write_fact_checks(Path(scratch)),
        }
        for format, folder in sources.items():
            ingest_rows(read_labelled(exports[format], format, Layout()), RawSource(folder))


def write_fact_checks(folder: Path) -> Path:
    checks = pd.read_csv(HERE / "checks.csv", dtype="str").rename(
        columns={"model_written_claim": "claim"}
    )
    checks.assign(publisher="Demo Checks", date="2024-02-01").to_csv(
        folder / "checks.csv", index=False
    )
    return folder / "checks.csv"


def write_fakeddit(folder: Path, pictured: int = PICTURED) -> Path:
    titles = pd.read_csv(HERE / "titles.csv")
    kind = titles["class"]
    table = pd.DataFrame(
        {
            "id": [f"demo{number:03}" for number in titles.index],
            "clean_title": titles["model_written_title"],
            "2_way_label": (kind == 0).astype(int),
            "3_way_label": kind.map({0: 0, 5: 1}).fillna(2).astype(int),
            "6_way_label": kind,
        }
    )
    (folder / "public_image_set").mkdir(parents=True)
    for number in range(0, len(table), pictured):
        picture = scene(number, garish=kind[number] in (2, 4))
        picture.save(folder / f"public_image_set/{table['id'][number]}.jpg")
    table.to_csv(folder / "multimodal_demo.tsv", sep="\t", index=False)
    return folder / "multimodal_demo.tsv"


def write_real411(folder: Path, pictured: int = PICTURED) -> Path:
    messages = pd.read_csv(HERE / "messages.csv", keep_default_na=False)
    (folder / "attachments").mkdir(parents=True)
    rows = []
    for number, (verdict, message) in enumerate(messages.itertuples(index=False)):
        attachment = f"attachments/{number}.png" if number % pictured == 0 else ""
        if attachment:
            screenshot(message, number).save(folder / attachment)
        rows.append(
            {
                "complaint_ref": f"DEMO{number:03}",
                "created_at": f"2024-03-{number % 28 + 1:02}",
                "complaint_type": "HATE" if number % 50 == 49 else "DIS",
                "source": ["WHT", "FCB", "TWIT"][number % 3],
                "language": {"Die": "AFR", "Zonke": "ZUL"}.get(message.split()[0], "ENG"),
                "status": "RSV" if verdict else "RCV",
                "verdict": verdict,
                "reason": "Is this true?" if number % 8 == 0 else message,
                "attachments": attachment,
            }
        )
    pd.DataFrame(rows).to_csv(folder / "complaints.csv", index=False)
    return folder / "complaints.csv"
