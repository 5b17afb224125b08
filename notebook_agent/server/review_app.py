"""A Jupyter server with its login and the review page, and no kernels, files or terminals."""

from __future__ import annotations

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from ..traces.library import Library
from . import review


class _ReviewApp(ServerApp):
    default_services = ("security",)  # type: ignore[assignment]

    def find_server_extensions(self) -> None:
        self.jpserver_extensions = {}


def serve(library: Library, port: int | None, *, open_browser: bool) -> None:
    """Runs until it is interrupted."""
    flags = [
        "--ServerApp.default_url=/notebook-agent/review",
        f"--ServerApp.open_browser={open_browser}",
        "--ServerApp.answer_yes=True",
        "--ServerApp.allow_root=True",  # It runs no code.
    ]
    if port:
        flags += [f"--ServerApp.port={port}", "--ServerApp.port_retries=0"]
    app = _ReviewApp.instance()
    app.initialize(flags)
    app.web_app.settings[review.LIBRARY] = library
    routes = [(url_path_join(app.base_url, path), handler) for path, handler in review.routes()]
    app.web_app.add_handlers(".*$", routes)
    app.start()
