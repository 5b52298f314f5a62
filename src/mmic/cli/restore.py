"""`mmic restore`: getting a run's settings and data back."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def restore(
    reference: Annotated[
        str, Argument(metavar="RUN", help="A version number, `champion` or an MLflow run id.")
    ],
    output_directory: Annotated[
        Path, Argument(metavar="DIR", help="A new directory, outside this project.")
    ],
) -> None:
    """Create a new project with the settings and raw data that a run was trained on."""
    from mmic.project import Project
    from mmic.services.restore import restore_run

    result = restore_run(Project.find(), reference, output_directory)
    print(f"Restored {reference} to {result.output_directory}.")
    for source_name, batch_count in result.batch_counts.items():
        print(f"  {source_name}: {batch_count:,} {'batch' if batch_count == 1 else 'batches'}")
    print("There, `dvc repro register` trains the model again.")
    if result.batch_counts:
        print("It is a separate copy: `mmic remove` and `mmic purge` here do not apply to it.")
