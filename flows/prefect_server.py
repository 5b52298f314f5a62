"""One temporary Prefect server for all the stages of a `dvc repro`.

Left alone, Prefect starts a server for each stage, which takes longer than most stages do.
"""

import json
import os
import secrets
import socket
import threading
import time

from flows.background import POLL_INTERVAL, Reproduction
from mmic.adapters.prefect_security import build_security_variables
from mmic.startup import tune_garbage_collection


def serve(reproduction: Reproduction) -> None:
    """Listen before importing Prefect, so that the first stage can import it concurrently."""
    listener = socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    password = secrets.token_urlsafe()
    connection = json.dumps({"api_url": f"{origin}/api", "password": password})
    with reproduction.announcing("prefect_server", connection):
        os.environ["PREFECT_UI_ENABLED"] = "0"
        os.environ.update(build_security_variables(password, origin))
        from prefect.settings import get_current_settings

        if get_current_settings().api.url:  # the user's profile names a server
            return
        import uvicorn
        from prefect.server.api.server import create_app

        app = create_app(ephemeral=True, final=True)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=3))

        def stop_after_dvc() -> None:
            while reproduction.is_running():
                time.sleep(POLL_INTERVAL)
            server.should_exit = True

        threading.Thread(target=stop_after_dvc, daemon=True).start()
        server.run([listener])


if __name__ == "__main__":
    tune_garbage_collection()
    serve(Reproduction.served())
