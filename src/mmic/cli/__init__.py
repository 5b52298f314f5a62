"""The `mmic` command: `commands` declares each one, and a file of its own does its work."""

from mmic.cli.commands import app as app
from mmic.cli.commands import main as main
