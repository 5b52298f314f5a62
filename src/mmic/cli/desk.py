"""Serving the desk."""

import threading

import uvicorn

from mmic.cli.servers import HOST, refuse_taken, until_stopped
from mmic.desk import accounts
from mmic.desk.app import create_app
from mmic.desk.watcher import watch_project
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services.desk_sync import sync_desk


def serve(project: Project, host: str, port: int, names: list[str]) -> None:
    if not accounts.has_reviewers(project):
        raise MmicError("The desk has no reviewers. Add one: mmic desk add-user NAME")
    with until_stopped(project.desk.with_name("lock"), "This project's desk is running already."):
        refuse_taken(port)
        sync_desk(project)  # so that the first page is right, also after an upgrade or a restore
        stop_event = threading.Event()
        watcher = threading.Thread(target=watch_project, args=(project, stop_event))
        watcher.start()
        try:
            print(f"The desk is at http://{host}:{port}. Stop it with Ctrl+C.", flush=True)
            app = create_app(project, [HOST, "localhost", host, *names])
            uvicorn.run(app, host=host, port=port, log_level="warning", server_header=False)
        finally:
            stop_event.set()
            watcher.join()
