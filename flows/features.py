from prefect import flow

from flows.cluster import most_parts, spread
from flows.summary import tell
from mmic.project import Project
from tasks.features import encode_shard, pin_encoders, plan_shards, tidy_stores


@flow
def features(project: Project) -> None:
    """Encode the texts and pictures that the `train` stage needs, and the store lacks."""
    pin_encoders(project)
    encode(project, for_study=False)


def encode(project: Project, for_study: bool) -> None:
    shards, lines = plan_shards(project, most_parts(), for_study)
    tell(lines)
    spread(encode_shard, project, [(shard, for_study) for shard in shards])
    tidy_stores(project, for_study)
