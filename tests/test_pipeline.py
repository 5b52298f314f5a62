"""One project's life, with the real DVC, Prefect and MLflow."""

import base64
import re
from pathlib import Path

import httpx
import pandas as pd
import pytest
from mlflow import MlflowClient

from mmic.dataset.demo import write_fakeddit, write_real411
from mmic.files import digest_folder, read_json
from mmic.project import Project
from mmic.settings import read_yaml
from tests.making import claims, write_complaints, write_rows
from tests.story import Story
from tests.workspace import Workspace, serving, stages_run

STAGES = ["ingest", "filter", "scan", "split", "features", "train", "evaluate", "register"]
STAGES += ["index", "study", "report"]

story = Story()


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    write_fakeddit(folder)
    complaints = pd.read_csv(write_real411(folder), keep_default_na=False)
    complaints[complaints.index % 6 != 1].to_csv(folder / "first.csv", index=False)
    complaints.to_csv(folder / "second.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny_params, prefect):
    params = tiny_params | {"study": tiny_params["study"] | {"phases": ["test"]}}
    params["train"] = {"models": ["mmic", "mmic+"], "settings": ["mixed", "local"]}
    return Workspace(tmp_path_factory.mktemp("projects") / "desk", params, **prefect)


def client(workspace):
    return MlflowClient(f"sqlite:///{workspace.project.root}/mlflow.db")


def champion(workspace):
    return client(workspace).get_model_version_by_alias("mmic", "champion")


def prepared(workspace):
    return pd.read_parquet(workspace.project.posts).set_index(["source", "id"])


@story.step
def before_any_run_predict_says_what_to_do(workspace, exports):
    command = ["mmic", "predict", exports / "first.csv", "--output", "scores.csv"]
    assert "no champion yet" in workspace.run(*command, succeeds=False)


@story.step
def fact_checks_alone_are_indexed_once_and_give_a_nightly_queue(workspace, tmp_path):
    desk = Workspace(tmp_path / "checks", {}, **workspace.environment)
    desk.set({"search": read_yaml(workspace.project.params)["search"]})
    desk.commit()
    for count in (3, 5):
        checks = [{"id": row["id"], "claim": row["text"]} for row in claims(count, 0)]
        desk.run("mmic", "add", "fact-checks", write_rows(tmp_path / "checks.csv", checks))
        command = ["dvc", "repro", "index"] if count == 3 else ["mmic", "run", "nightly"]
        said = desk.run(*command)
        assert count == 5 or "3 fact-checks, of which 3 had to be encoded" in said
    assert "no model yet" in said and (desk.project.reports / "queue.html").exists()
    assert "0 had to be encoded" in desk.run("python", "-m", "flows", "index")

    desk.run("dvc", "remote", "add", "--default", "backup", tmp_path / "checks-remote")
    desk.run("dvc", "push")
    desk.commit()
    desk.run("git", "clone", ".", tmp_path / "checks-clone")
    desk.run("dvc", "--cd", tmp_path / "checks-clone", "pull")
    assert digest_folder(tmp_path / "checks-clone/data/index") == digest_folder(desk.project.index)


@story.step
def adding_data_retires_the_demo(workspace, exports):
    assert "demo data is retired" in workspace.run("mmic", "add", "fakeddit", exports)
    workspace.run("mmic", "add", "real411", exports / "first.csv")
    sources = Project(workspace.project.root).sources
    assert {name: s.local for name, s in sources.items()} == {"fakeddit": False, "real411": True}
    assert (workspace.project.raw / "real411.dvc").exists()


@story.step
def a_refused_file_leaves_the_project_as_it_was(workspace, tmp_path):
    project = workspace.project
    before = digest_folder(project.raw), project.params.read_text()
    bad = write_complaints(tmp_path / "bad.csv", {}, {"verdict": "partly upheld"})
    assert "bad.csv, row 3" in workspace.run("mmic", "add", "real411", bad, succeeds=False)
    table = write_rows(tmp_path / "table.csv", claims(2, 7))
    options = ["--misinformation", "1"]
    assert "--non-local" in workspace.run("mmic", "add", "table", table, *options, succeeds=False)
    assert (digest_folder(project.raw), project.params.read_text()) == before


@story.step
def the_first_run_ends_with_a_champion(workspace):
    without_server = ["env", "-u", "PREFECT_API_URL"]
    output = workspace.run(*without_server, "dvc", "repro")
    assert sorted(stages_run(output)) == sorted(STAGES) and "decides nothing" in output
    reports = workspace.project.reports
    assert len(prepared(workspace)) + len(pd.read_csv(reports / "excluded.csv")) == 120 + 98
    metrics = read_json(reports / "metrics.json")
    assert {"accuracy", "precision", "recall", "f1", "auroc"} <= set(metrics["real411"]["mmic"])
    assert len(pd.read_csv(reports / "test/posts.csv")) == metrics["real411"]["mmic"]["posts"]
    assert "real411.mmic.f1_macro" in workspace.run("dvc", "metrics", "show")
    workspace.run("dvc", "plots", "show")

    version, mlflow = champion(workspace), client(workspace)
    run = mlflow.get_run(version.run_id).data
    assert "checks no facts" in version.description and "decides nothing" in version.description
    assert re.search(
        r"real411\*\*, sent to review: 100.0% \(\d+.\d% to 100.0%\)", version.description
    )
    assert run.metrics["test/real411/f1_macro"] == metrics["real411"]["candidate"]["f1_macro"]
    assert run.params["split.seed"] == "0" and len(run.tags["data.real411.md5"]) == len(".dir") + 32
    experiment = mlflow.get_experiment_by_name("mmic training").experiment_id
    (mmic,) = mlflow.search_runs([experiment], "run_name = 'MMiC, local'")
    assert len(mlflow.get_metric_history(mmic.info.run_id, "curve/validation_accuracy")) == 3

    study = mlflow.search_runs([mlflow.get_experiment_by_name("mmic study").experiment_id])
    children = [run for run in study if "mlflow.parentRunId" in run.data.tags]
    assert len(children) == len(study) - 1 == len(pd.read_csv(reports / "study.csv"))


@story.step
def a_second_run_does_nothing(workspace):
    assert stages_run(workspace.run("dvc", "repro")) == []
    assert "nothing to run" in workspace.run("mmic", "run")
    assert list(workspace.project.work.glob("*_server-*")) == []  # the servers have ended


@story.step
def a_change_reruns_only_the_stages_that_it_affects(workspace):
    workspace.set({"report": {"f1": "weighted"}})
    with (workspace.project.root / "tasks/register.py").open("a") as code:
        code.write("EDITED = True\n")
    with (workspace.project.root / "tasks/study.py").open("a") as code:
        code.write("# a comment changes nothing\n")
    assert sorted(stages_run(workspace.run("dvc", "repro"))) == ["register", "report"]
    assert len(client(workspace).search_model_versions()) == 1


@story.step
def the_command_and_the_served_model_agree(workspace, exports):
    workspace.run("mmic", "predict", exports / "second.csv", "--output", "scores.csv")
    scores = pd.read_csv(workspace.project.root / "scores.csv")
    complaints = pd.read_csv(exports / "second.csv", keep_default_na=False)
    assert list(scores["id"]) == list(complaints["complaint_ref"])
    assert list(scores)[:6] == [
        "id",
        "label",
        "probability",
        "needs_review",
        "reason",
        "image_text",
    ]

    picture = base64.b64encode((exports / complaints["attachments"][0]).read_bytes()).decode()
    records = [
        {"text": complaints["reason"][0], "images": f"{picture},{picture}"},
        {"text": complaints["reason"][1]},
        {"images": str(exports / complaints["attachments"][0])},
    ]
    command = ["mlflow", "models", "serve", "-m", "models:/mmic@champion", "--env-manager", "local"]
    with serving(command, "/ping", workspace.project.root, **workspace.environment) as server:
        answer = httpx.post(
            f"{server}/invocations", json={"dataframe_records": records}, timeout=120
        )
    served = pd.DataFrame(answer.raise_for_status().json()["predictions"])
    assert list(served["probability"][:2]) == pytest.approx(scores["probability"][:2], abs=1e-3)
    python = (
        f"import mmic; print(mmic.load().predict([{complaints['reason'][1]!r}]).probability[0])"
    )
    assert float(workspace.run("python", "-c", python)) == pytest.approx(
        served["probability"][1], abs=1e-3
    )
    assert (
        "evidence" in served
        and served["label"][2] == ""
        and "no usable picture" in served["reason"][2]
    )


@story.step
def new_complaints_cost_only_their_own_features_and_move_no_post(workspace, exports):
    before = prepared(workspace)
    assert "20 new posts" in workspace.run("mmic", "add", "real411", exports / "second.csv")
    output = workspace.run("dvc", "repro", "register")
    after = prepared(workspace)
    assert after["split"][before.index].equals(before["split"])
    encoded = set(re.findall(r"Encoding (\d+) new (\w+)", output))
    new = str(len(after) - len(before))
    assert {each for each in encoded if each[0] != "0"} == {
        (new, kind) for kind in ("texts", "messages", "sentences")
    }
    challenger = client(workspace).get_model_version_by_alias("mmic", "challenger")
    assert str(challenger.version) == "2" and "log loss" in challenger.tags["gate"]


@story.step
def a_moved_project_keeps_its_models(workspace, exports):
    root = workspace.project.root
    workspace.project = Project(root.rename(root.with_name("moved")))
    workspace.run(
        "mmic", "predict", exports / "first.csv", "-o", "old.csv", "--model", "models:/mmic/1"
    )
    assert not root.exists()


@story.step
def mmic_run_restores_a_deleted_registry_with_the_stages_as_children(workspace):
    key = champion(workspace).tags["mmic.key"]
    (workspace.project.root / "mlflow.db").unlink()
    workspace.set({"study": {"settings": ["local"]}})
    ran = stages_run(workspace.run("mmic", "run"))
    assert sorted(ran) == ["index", "register", "report", "study"]
    lookup = (
        "import mlflow; print(mlflow.MlflowClient().get_model_version_by_alias('mmic', 'champion'))"
    )
    assert key in workspace.run("python", "-c", lookup)

    runs = workspace.environment["PREFECT_API_URL"] + "/flow_runs/filter"
    (parent,) = httpx.post(runs, json={"flows": {"name": {"any_": ["pipeline"]}}}).json()
    children = httpx.post(
        runs, json={"flow_runs": {"parent_flow_run_id": {"any_": [parent["id"]]}}}
    )
    assert [run["state_type"] for run in children.json()] == ["COMPLETED"] * 4


@story.step
def a_fresh_clone_pulls_the_same_champion(workspace, tmp_path):
    workspace.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    workspace.run("dvc", "push")
    workspace.commit()
    workspace.run("git", "clone", ".", tmp_path / "clone")
    workspace.run("dvc", "--cd", tmp_path / "clone", "pull")
    for folder in ("data/registry", "data/raw/real411", "data/features"):
        pulled = digest_folder(tmp_path / "clone" / folder)
        assert pulled == digest_folder(workspace.project.root / folder)


@story.step
def a_withdrawn_source_is_gone_and_a_stage_fails_in_plain_words(workspace):
    workspace.run("mmic", "remove", "fakeddit")
    assert list(Path(workspace.project.raw).glob("fakeddit*")) == []
    (workspace.project.raw / "real411").rename(workspace.project.root / "elsewhere")
    output = workspace.run("python", "-m", "flows", "ingest", succeeds=False)
    assert output.count("Fetch it with `dvc pull`") == 1


def test_a_projects_life(request):
    story.run(request)
