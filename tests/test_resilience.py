"""Kills, a full disk, experiments, a team's server and a cluster."""

import os
import re
import shutil
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient

import mmic
from mmic.files import digest_folder
from tests.making import claims, write_export
from tests.story import Story
from tests.workspace import Workspace, eventually, serving, stages_run

STAGES = ["ingest", "filter", "scan", "split", "features", "train", "evaluate", "register"]
STAGES += ["index", "study", "report"]
NODE = {"num_cpus": 0, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}

story = Story()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, lean_params, prefect):
    folder = tmp_path_factory.mktemp("resilience")
    workspace = Workspace(folder / "project", lean_params, **prefect)
    workspace.run("mmic", "add", "real411", write_export(folder / "1.csv", claims(200, 0)))
    workspace.run("dvc", "repro", "register")
    workspace.run("mmic", "add", "real411", write_export(folder / "2.csv", claims(100, 1)))
    return workspace


@story.step
def a_kill_in_each_stage_and_a_full_disk_lose_nothing(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(workspace.project.root)
    paths = [str(Path(__file__).parent / "faults"), os.environ.get("PYTHONPATH", "")]
    faults = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "FAULTS": str(tmp_path)}
    outputs = []
    while True:
        process = workspace.start("dvc", "repro", **faults)
        outputs.append(process.communicate()[0])
        assert mmic.load().predict(["words"])["probability"].notna().all()
        if process.returncode == 0:
            break
        killed = process.returncode == -signal.SIGKILL
        assert killed or "Error: [Errno 28] No space left" in outputs[-1], outputs[-1]
        assert "Traceback" not in outputs[-1] and len(outputs) < 15

    assert "MLFLOW_TRACKING_URI" not in os.environ  # loading a model changes no setting
    struck = {f"killed {stage}" for stage in STAGES} | {"full features", "full register"}
    assert {note.name for note in tmp_path.iterdir()} == struck
    assert set(re.findall(r"Encoding (\d+) new messages", "".join(outputs))) == {"100"}
    assert "0 of 2 fits are left" in "".join(outputs)
    assert [event.action for event in workspace.history.events] == ["promoted"] * 2

    survivor = digest_folder(workspace.project.models)
    workspace.run("dvc", "repro", "--force", "--single-item", "train")
    assert digest_folder(workspace.project.models) == survivor


@story.step
def experiments_reuse_the_features_and_leave_the_champion_alone(workspace):
    workspace.commit()
    mlflow = MlflowClient(f"sqlite:///{workspace.project.root}/mlflow.db")
    training = [mlflow.get_experiment_by_name("mmic training").experiment_id]
    before, earlier = workspace.history.events, len(mlflow.search_runs(training))

    change = ["dvc", "exp", "run", "register", "--set-param"]
    workspace.run(*change, "models.plus.penalties=[1]", "--queue")
    workspace.run("dvc", "exp", "run", "--run-all")
    output = workspace.run(*change, "models.plus.penalties=[2]")
    assert stages_run(output) == ["train", "evaluate", "register"]
    assert len(mlflow.search_runs(training)) == earlier + 2
    assert workspace.history.events == before and len(mlflow.search_model_versions()) == 2


@story.step
def a_teams_server_gets_the_same_champion(workspace, tmp_path):
    command = ["mlflow", "server", "--workers", "1"]
    with serving(command, "/health", tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as uri:
        # The experiment's settings are still in place, so this is also its first real run.
        output = workspace.run("dvc", "repro", "register", MLFLOW_TRACKING_URI=uri)
        assert stages_run(output) == ["register"] and len(workspace.history.keys) == 3
        name = re.search(r"models:/(mmic-\w+)@champion", output)[1]
        version = MlflowClient(uri).get_model_version_by_alias(name, "champion")
        assert version.tags["mmic.key"] == workspace.history.aliases["champion"]
        answer = workspace.run("mmic", "predict", "--text", "words", MLFLOW_TRACKING_URI=uri)
        assert "probability" in answer


@story.step
def a_damaged_champion_stays_until_a_person_releases_its_challenger(workspace):
    weights = (
        workspace.history.model(champion := workspace.history.champion) / "weights.safetensors"
    )
    sound = weights.read_bytes()
    weights.write_text("damaged")
    workspace.set({"models": {"plus": {"penalties": [0.5]}}})
    assert "could not be run" in workspace.run("dvc", "repro", "register")
    assert workspace.history.champion == champion
    workspace.run("mmic", "release")
    assert "a person released it" in workspace.run("dvc", "repro", "register")
    assert workspace.history.champion != champion
    weights.write_bytes(sound)


@story.step
def a_cluster_that_loses_a_worker_gives_the_same_results(workspace, monkeypatch):
    from ray import cluster_utils

    # Even when it is switched off, Ray's dashboard asks cloud metadata hosts where it is running.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    project = workspace.project
    workspace.set({"study": {"models": ["mmic+"]}})
    workspace.run("python", "-m", "flows", "study")
    alone = pd.read_csv(project.reports / "study.csv")
    for done in (project.features, project.work / "fits"):
        shutil.rmtree(done)

    cluster = cluster_utils.Cluster(True, head_node_args=NODE)
    try:
        _, doomed = (cluster.add_node(**NODE | {"num_cpus": 1}) for _ in range(2))
        raylet = psutil.Process(doomed.all_processes["raylet"][0].process.pid)
        encoding = workspace.start("python", "-m", "flows", "features", RAY_ADDRESS=cluster.address)
        eventually(lambda: any("encode_shard" in " ".join(p.cmdline()) for p in raylet.children()))
        cluster.remove_node(doomed, allow_graceful=False)
        output = encoding.communicate()[0]
        assert encoding.returncode == 0, output
        workspace.run("python", "-m", "flows", "study", RAY_ADDRESS=cluster.address)
    finally:
        cluster.shutdown()
    assert "Encoding 300 new" in output
    pd.testing.assert_frame_equal(pd.read_csv(project.reports / "study.csv"), alone, atol=1e-3)


def test_a_project_outlasts_faults_experiments_and_other_machines(request):
    story.run(request)
