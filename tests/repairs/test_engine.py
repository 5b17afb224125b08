"""Chaining, what the engine leaves alone, and plug-ins."""

from contextlib import asynccontextmanager
from importlib.metadata import EntryPoint

import pytest
from msgspec.structs import replace

from notebook_agent import repairs
from notebook_agent.errors import ShadowUnavailable
from notebook_agent.repairs import plugin

PLUG_IN = """
from notebook_agent.repairs import Suggestion, repair

@repair("NameError", "'answer'", order=1)
async def crashes(scene):
    raise RuntimeError("a bug")
    yield

@repair("NameError", "'answer'", order=2)
async def old_name(scene):
    yield Suggestion("It has a new name.", scene.source.replace(scene.node, "reply"))
"""


async def test_three_faults_give_one_proposal_that_keeps_comments(mend):
    cell = "for n in (1, 2)  # both\n    amount = amonut + n\nresult = math.floor(amount)"
    out = await mend("amount = 1", cell)
    assert "(1, 2):  # both" in out.sources[1]
    assert out.verdict == "verified"
    assert await out.value("result") == 4


async def test_a_fault_under_a_time_magic_is_found(mend):
    out = await mend("d = {'Price': 2}", "%%time\nx = 1\nresult = d['price']")
    assert out.sources[1] == "%%time\nx = 1\nresult = d['Price']"


async def test_the_users_own_module_is_mended(mend):
    module = "def total(row):\n    return row['Cost']\n"
    cells = "import sys; sys.path.insert(0, '.')\nimport own_costs", "own_costs.total({'cost': 2})"
    out = await mend(*cells, files={"own_costs.py": module})
    assert [file.source for file in out.proposal.patch.files] == [
        module.replace("'Cost'", "'cost'")
    ]


async def test_a_rejected_patch_is_not_offered_again(mend):
    out = await mend("distance = 4", "distnace")
    out.job.rejected.append(out.proposal.patch)
    assert out.proposal.applicable
    assert not (await repairs.propose(out.job)).applicable


async def test_a_locked_cell_is_not_edited(play, open_job):
    notebook, failure = await play("if True\n    x = 1")
    failure = replace(failure, cells=(replace(failure.cell, editable=False),))
    proposal = await repairs.propose(await open_job(notebook, failure))
    assert proposal.verdict == "none"
    assert "locked" in proposal.why


async def test_with_no_shadow_a_text_repair_is_offered_unverified(play, open_job):
    class NoShadows:
        info = None

        @asynccontextmanager
        async def open(self):
            raise ShadowUnavailable("There is no jail.")
            yield

    job = await open_job(*await play("if True\n    x = “a”"))
    job.shadows = NoShadows()
    proposal = await repairs.propose(job)
    assert proposal.verdict == "unverified"
    assert proposal.patch.edits[0].source == 'if True:\n    x = "a"'


async def test_a_missing_package_is_named_and_not_installed(mend):
    out = await mend("import skopt")
    assert out.sources[0] == "%pip install scikit-optimize"
    assert out.verdict == "unverified"


async def test_giving_up_says_what_was_tried_and_leaves_facts(mend):
    out = await mend("(1).nothing_like_it")
    assert out.verdict == "none"
    assert "a misspelt attribute" in out.proposal.evidence[0]
    assert any("builtins.int" in fact for fact in out.job.facts)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    (tmp_path / "house").mkdir()
    for name, text in {"__init__": "", "broken": "import not_there", "names": PLUG_IN}.items():
        (tmp_path / "house" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugin, "entry_points", lambda group: [EntryPoint("x", "house", group)])
    plugin.installed.cache_clear()
    yield
    plugin.installed.cache_clear()


async def test_a_plug_in_is_used_and_its_broken_parts_are_logged(mend, plug_in, caplog):
    out = await mend("reply = 2", "result = answer")
    assert await out.value("result") == 2
    assert "house.broken were skipped" in caplog.text
    assert "a bug" in caplog.text
