"""`notebook-agent review`: the review page without JupyterLab."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import BadInput
from .options import Commands


def register(commands: Commands) -> None:
    summary = "read, annotate and chart traces in the browser"
    parser = commands.add_parser("review", help=summary, description=summary)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="FOLDER", help="traces or exports (default: yours)")
    add("--port", type=_port, help="default: the first free one from 8888")
    add("--no-browser", action="store_true", help="only print the address")
    parser.set_defaults(run=_run)


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65_536:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _run(args: argparse.Namespace) -> int:
    from ..server.review_app import serve
    from ..traces.library import Library
    from ..traces.writer import default_folder

    library = Library.named(args.folder) if args.folder else Library(default_folder())
    if library.folder.is_file():
        raise BadInput(f"{args.folder} is a file. Put it in a folder, and name that folder.")
    serve(library, args.port, open_browser=not args.no_browser)
    return 0
