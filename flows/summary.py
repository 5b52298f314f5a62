"""Telling the user what happened."""

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact


def tell(lines: list[str], key: str | None = None) -> None:
    """Print some lines, and attach them to the run in Prefect's UI."""
    if lines:
        print("\n".join(lines), flush=True)
        get_run_logger().info("\n".join(lines))
        create_markdown_artifact("\n".join(f"- {line}" for line in lines), key)
