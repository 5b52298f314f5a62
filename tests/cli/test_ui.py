import re
import socket

import psutil

from mmic.tracking.address import registry_page
from mmic.tracking.runs import Logbook
from tests.workspace import Workspace, free_port


def test_it_opens_on_scores_by_occasion_and_ends_with_its_server(tmp_path, page):
    workspace, port = Workspace(tmp_path, {}), free_port()
    tags, scores = {"occasion": "last night"}, {"validation/f1_macro": 0.8765}
    with Logbook(workspace.project).new_run("a model", tags, {"seed": 0}, scores, []):
        pass
    with socket.create_server(("127.0.0.1", port)):
        said = workspace.run("mmic", "ui", "--port", port, "--no-browser", succeeds=False)
        assert said == f"Error: Port {port} is in use. Choose another with --port.\n"

    process = workspace.start("mmic", "ui", "--port", port, "--no-browser")
    try:
        page.goto(re.search(r"http\S+", process.stdout.readline())[0])
        for text in ("last night", "a model", "0.8765"):
            page.get_by_text(text).first.wait_for(timeout=60_000)
        family = process.children(recursive=True)
    finally:
        process.terminate()
    assert process.wait(60) == 0 and psutil.wait_procs(family, 0)[1] == []
    assert f":{port}/" in registry_page(workspace.project)
