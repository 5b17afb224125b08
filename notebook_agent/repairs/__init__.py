"""Fixes that need no model."""

from ..job import Job
from ..proposal import Proposal


async def propose(job: Job) -> Proposal:
    return Proposal("none", "", why="No built-in repair fits this error.")
