"""The files of which every project holds a copy."""

from pathlib import Path

from mmic.errors import MmicError
from mmic.files import digest, read_json
from mmic.startup import OUT_OF_DATE

PACKAGE = Path(__file__).parent
# A wheel carries the template; in a checkout it is the repository itself.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
PATTERNS = ["flows/*.py", "tasks/*.py", "placeholders/README.md", "dvc.yaml", "prefect.toml"]
PATTERNS += ["prefect.yaml", ".dvcignore", ".gitignore"]
MANIFEST = ".mmic-files.json"  # what was laid out, to tell the user's edits from old versions


def project_files() -> dict[str, str]:
    files = (file for pattern in PATTERNS for file in sorted(TEMPLATE.glob(pattern)))
    return {f.relative_to(TEMPLATE).as_posix(): f.read_text(encoding="utf-8") for f in files}


def require_current(root: Path) -> None:
    current = {name: digest(text) for name, text in project_files().items()}
    if (root / MANIFEST).exists() and read_json(root / MANIFEST) != current:
        raise MmicError(OUT_OF_DATE)
