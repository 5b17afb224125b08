"""`mend` plays cells to their error, and asks the repairs for a proposal."""

from dataclasses import dataclass

import pytest

from notebook_agent import repairs
from notebook_agent.headless import Notebook
from notebook_agent.job import Job
from notebook_agent.proposal import Proposal

PRELUDE = "import numpy as np\nimport pandas as pd"


@dataclass
class Mended:
    proposal: Proposal
    notebook: Notebook
    job: Job
    applied: bool = False

    @property
    def verdict(self):
        return self.proposal.verdict

    @property
    def sources(self):
        return [cell.source for cell in self.proposal.patch.applied_to(self.notebook.cells)]

    async def value(self, expression):
        """Apply the proposal in the live kernel, then evaluate there."""
        assert self.proposal.applicable, self.proposal
        for run in () if self.applied else self.proposal.patch.runs:
            result = await self.notebook.kernel.execute(run.source, cell_id=run.cell_id)
            assert result.ok, result.error
        self.applied = True
        plain = "lambda v: v.tolist() if hasattr(v, 'tolist') else v"
        result = await self.notebook.kernel.execute(f"print(ascii(({plain})({expression})))")
        assert result.ok, (result.error, self.sources)
        return eval(result.text, {"nan": float("nan")})


@pytest.fixture
async def mend(play, open_job):
    async def mend(*sources, **how):
        notebook, failure = await play(*sources, **how)
        job = await open_job(notebook, failure)
        return Mended(await repairs.propose(job), notebook, job)

    return mend


@pytest.fixture
async def check(mend, caplog):
    """Cells are split at `---`. The mended notebook must leave `result` equal to `expected`.

    An `expected` of `...` means that the user must be asked.
    """

    async def check(notebook, expected, files=None, run=None):
        cells = [PRELUDE, *notebook.split("\n---\n")]
        out = await mend(*cells, files=files, run=run and [1, *(n + 1 for n in run)])
        told = (out.job.failure.error.message[:200], out.proposal.cause, out.proposal.evidence)
        assert "skipped" not in caplog.text
        if expected is ...:
            assert out.verdict == "ask", told
        else:
            assert out.proposal.applicable, told
            await out.value("None")
            for source in () if run else out.sources[out.job.failure.cell.number :]:
                assert (await out.notebook.kernel.execute(source)).ok
            assert await out.value("result") == expected, out.sources
        return out

    return check
