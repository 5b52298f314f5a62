"""The one kind of error that users are meant to see."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class MmicError(Exception):
    """Something the user can put right. The message names the place, the cause and the cure."""


class ProjectError(MmicError):
    """The project's settings or stored data are at fault, and not the file that is being read."""


class OptionError(MmicError):
    """An input needs a choice that only the user can make.

    Attributes:
        problem: What is wrong, and where.
        public_problem: `problem` without what may be a complainant's details.
        option_hint: The fix on the command line.
        inbox_hint: The fix for a file in the inbox, which takes no options. `{settings}` stands
            for the key in params.yaml that holds the source's column mapping. By default it
            is `option_hint`, which must then name no option.
    """

    def __init__(
        self, problem: str, option_hint: str = "", inbox_hint: str = "", public_problem: str = ""
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.public_problem = public_problem or problem
        self.option_hint = option_hint
        self.inbox_hint = inbox_hint or option_hint

    def __str__(self) -> str:
        return f"{self.problem}\n{self.option_hint}"


class Busy(ProjectError):
    def __init__(self) -> None:
        super().__init__("The pipeline is running. Try again when it has finished.")


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command with the message alone when the fault is not in the code."""
    try:
        yield
    except (MmicError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ImportError as error:  # in a copy that the user has edited, and an update has kept
        if not (error.name or "").startswith(("mmic.", "flows.", "tasks.")):
            raise
        sys.exit(f"Error: {error}. Run `mmic init . --update`, and merge each .new file.")
