"""The desk as `mmic desk` serves it."""

import re
import subprocess
import threading
from contextlib import contextmanager, suppress
from itertools import batched

import httpx
import psutil
from filelock import FileLock
from playwright.sync_api import expect

from mmic.desk import accounts
from mmic.project import Project
from mmic.services.desk_sync import sync_desk
from mmic.storage.desk_database import connect_database
from tests.making import claims, write_rows
from tests.workspace import BIN, Workspace, eventually, free_port

PASSWORD = "correct horse"


def unlabelled(workspace, rows, folder):
    table = [{"id": row["id"], "text": row["text"]} for row in rows]
    workspace.run("mmic", "add", "table", write_rows(folder / "tips.csv", table))
    return Project(workspace.project.root)


@contextmanager
def served(workspace):
    address = f"http://127.0.0.1:{(port := free_port())}"
    server = workspace.start("mmic", "desk", "--port", port)

    def answers():
        assert server.poll() is None, server.stdout.read()
        with suppress(httpx.HTTPError):
            return httpx.get(address)

    try:
        eventually(answers)
        yield server, address
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [server, *server.children(recursive=True)]:
                process.kill()


def test_from_an_unlabelled_export_to_a_champion_by_keyboard(tmp_path, lean_params, prefect, page):
    rows = {row["id"]: row for row in claims(70, 0)}
    workspace = Workspace(tmp_path / "desk", lean_params | {"desk": {"audit": 1}}, **prefect)
    project, faults = unlabelled(workspace, rows.values(), tmp_path), []
    assert "add-user" in workspace.run("mmic", "desk", succeeds=False)
    command = [BIN / "mmic", "desk", "add-user", "Ayanda"]
    subprocess.run(command, input=PASSWORD, text=True, cwd=project.root, check=True)
    workspace.commit()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.set_viewport_size({"width": 360, "height": 800})
    page.emulate_media(color_scheme="dark")

    def is_settled(words):
        page.goto(address)
        return words in (text := page.inner_text("main")) and "being read" not in text

    with served(workspace) as (_, address):
        page.goto(address)
        expect(page.get_by_label("Name")).to_be_focused()
        page.keyboard.type("Ayanda")
        page.keyboard.press("Tab")
        with page.expect_navigation():
            page.keyboard.type(f"{PASSWORD}\n")
        eventually(lambda: is_settled("A first one needs 20 more rulings"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
        fields = "[...document.querySelectorAll('input:not([type=hidden]), select')]"
        assert page.evaluate(f"{fields}.every(field => field.labels.length)")

        def press(key):
            with page.expect_navigation():
                page.keyboard.press(key)

        page.keyboard.press("j")
        press("c")
        press("z")
        expect(page.get_by_role("status").first).to_contain_text("undone")
        ruled = 0
        while ruled < 50:
            first = page.locator("section:focus .found bdi").first.inner_text()
            press("nf"[rows[first]["label"]])
            ruled += int(re.search(r"for (\d+) complaint", page.inner_text("main"))[1])
        assert "enough rulings" in page.inner_text("main")

        assert "From the desk: tips (local), batch 2" in workspace.run("mmic", "run", "nightly")
        learnt = workspace.history.run(workspace.history.champion)
        assert 0.7 * ruled < learnt.data["tips"].posts < ruled and not learnt.demo
        eventually(lambda: is_settled("Moved from 50% by"))  # without a restart
        page.get_by_text("Why, and the latest evidence").first.click()
        expect(page.get_by_text("Words that mattered")).to_be_visible(timeout=60_000)
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_text("The model: MMiC+")).to_be_visible()
    assert not faults


def test_a_kill_among_concurrent_rulings_loses_none_that_was_acknowledged(tmp_path):
    workspace = Workspace(tmp_path / "desk", {})
    project = unlabelled(workspace, claims(400, 0), tmp_path)
    sync_desk(project)
    accounts.add_reviewer(project, "Ayanda", PASSWORD)
    acknowledged, enough = [], threading.Event()

    def rule(number):
        with suppress(httpx.TransportError), httpx.Client(base_url=address, cookies=cookie) as own:
            page = own.get("/", params={"page": 4 * number + 1}).text
            csrf = re.search(r'name="csrf" value="(.*?)"', page)[1]
            fields = re.findall(r'name="(claim|shown|seen)" value="(.*?)"', page)
            for card in map(dict, batched(fields, 3)):
                answer = own.post("/rule", data=card | {"verdict": "false", "csrf": csrf})
                if answer.status_code == 303:
                    acknowledged.append(card["claim"])
                if len(acknowledged) >= 25:
                    enough.set()

    cookie = {"mmic_desk": accounts.sign_in(project, "Ayanda", PASSWORD)}
    with FileLock(project.work / "desk.lock"), served(workspace) as (server, address):
        threads = [threading.Thread(target=rule, args=[number]) for number in range(4)]
        for thread in threads:
            thread.start()
        assert enough.wait(120)
        children = server.children()
        for process in [server, *children]:
            process.kill()
        for thread in threads:
            thread.join()
    with connect_database(project) as db:
        kept = {
            claim
            for (claim,) in db.execute(
                "SELECT claim FROM covered_posts JOIN complaints USING (key)"
            )
        }
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    assert set(acknowledged) <= kept and len(kept) < 80
