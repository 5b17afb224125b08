"""`notebook-agent traces export`: print traces for other tools and other people."""

from __future__ import annotations

import argparse
import sys
from datetime import date
from pathlib import Path

from .options import Commands, complain


def register(commands: Commands) -> None:
    parser = commands.add_parser("traces", help="export what past fixes did")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    summary = "print traces and their annotations, oldest first"
    export = actions.add_parser("export", help=summary, description=summary)
    add = export.add_argument
    add("path", nargs="?", type=Path, metavar="PATH", help="a folder or a file (default: yours)")
    add(
        "--format",
        choices=["jsonl", "csv", "chat"],
        default="jsonl",
        help="JSON Lines (default), a spreadsheet, or approved fixes as fine-tuning examples",
    )
    add("--since", type=_day, metavar="YYYY-MM-DD", help="the first day to include")
    add("--until", type=_day, metavar="YYYY-MM-DD", help="the last day to include")
    export.set_defaults(run=_export)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-01-31") from None


def _export(args: argparse.Namespace) -> int:
    from ..traces.exports import export
    from ..traces.library import Library
    from ..traces.query import Query, select
    from ..traces.writer import default_folder

    library = Library.named(args.path) if args.path else Library(default_folder())
    library.refresh()
    chosen = select(library, Query(since=args.since, until=args.until))
    sys.stdout.buffer.writelines(export(library, chosen, args.format))
    sys.stdout.buffer.flush()
    for problem in library.problems:
        complain(problem)
    if not chosen:
        complain(f"{library.folder} has no traces to export.")
    return 0
