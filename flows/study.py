from prefect import flow

from flows.cluster import most_parts, spread
from flows.features import encode
from flows.summary import tell
from mmic.project import Project
from tasks.study import plan_study, run_fits, table_results


@flow
def study(project: Project) -> None:
    """The paper's two tasks in both phases, and the labelling curve."""
    encode(project, for_study=True)
    fits, skipped, lines = plan_study(project)
    tell(lines)
    left, parts = [fit for fit in fits if not fit.file.exists()], most_parts()
    spread(run_fits, project, [left[start::parts] for start in range(min(parts, len(left)))])
    table_results(project, fits, skipped)
