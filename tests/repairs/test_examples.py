"""Every repair mends its examples to the right value, or asks. They share one kernel."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from notebook_agent.repairs import engine
from notebook_agent.repairs.plugin import installed
from tests.repairs.families import (
    Doubted,
    columns,
    dtypes,
    logic,
    names,
    reading,
    shapes,
    state,
    syntax,
    tensors,
)

PRELUDE = "import numpy as np\nimport pandas as pd"
# The heaviest libraries come last, since each makes every later fork slower.
FAMILIES = (syntax, state, logic, columns, reading, dtypes, shapes, names, tensors)
EXAMPLES = {name: each for family in FAMILIES for name, each in family.EXAMPLES.items()}

# Repairs whose tests need more than an example can say.
TESTED_ELSEWHERE = {
    "repairs/test_engine.py": "package_not_installed shell_command",
    "repairs/drift/test_table.py": "changed_behaviour lost_leniency removed_extension",
    "repairs/drift/test_drift.py": """
        removed_form moved_import import_found_elsewhere unused_import name_found_elsewhere
        now_keyword_only removed_parameter near_miss_value frequency_alias advised_replacement
    """,
    "working/test_modules.py": "changed_since_import",
    "working/test_sql.py": "misspelt_table misspelt_column ambiguous_column missing_group_by",
    "working/test_tensors.py": """
        not_float32 labels_not_long tensor_for_array spare_axis no_channel_axis layer_does_not_fit
        no_gpu on_two_devices broken_device out_of_memory
    """,
}


def test_every_repair_has_a_test():
    assert len(EXAMPLES) == sum(len(family.EXAMPLES) for family in FAMILIES)
    tested = {name.partition(":")[0] for name in EXAMPLES}
    for file, repairs in TESTED_ELSEWHERE.items():
        assert (Path(__file__).parents[1] / file).exists()
        tested.update(repairs.split())
    own = [each.look for each in installed() if each.look.__module__.startswith("notebook_agent.")]
    assert sorted(look.__name__ for look in own) == sorted(tested)


@pytest.fixture
def causes(monkeypatch):
    """What each repair gave as the cause, by the repair's name."""
    causes = {}

    def watched(look):
        async def watch(scene):
            async for finding in look(scene):
                if not isinstance(finding, str):
                    causes.setdefault(look.__name__, []).append(finding.cause)
                yield finding

        return watch

    repairs = tuple(replace(each, look=watched(each.look)) for each in installed())
    monkeypatch.setattr(engine, "installed", lambda: repairs)
    return causes


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(mend, causes, caplog, name):
    if name in tensors.EXAMPLES and not find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    notebook, expected, files, run = (*EXAMPLES[name], None, None)[:4]
    cells = [PRELUDE, *notebook.split("\n---\n")]
    out = await mend(*cells, files=files, run=run and [1, *(n + 1 for n in run)])
    told = (out.job.failure.error.message[:200], out.proposal.cause, out.proposal.evidence)
    assert "skipped" not in caplog.text
    answered = [by for by, said in causes.items() if any(c in out.proposal.cause for c in said)]
    assert name.partition(":")[0] in answered, told
    if expected is ...:
        assert out.verdict == "ask", told
        return
    assert out.proposal.applicable, told
    if isinstance(expected, Doubted):
        assert out.verdict == "review" and out.proposal.doubts, told
        expected = expected.value
    await out.apply()
    for source in () if run else out.sources[out.job.failure.cell.number :]:
        assert (await out.notebook.kernel.execute(source)).ok
    assert await out.value("result") == expected, out.sources
