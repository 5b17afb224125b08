"""SQL, the user's modules and PyTorch, by clicking."""

from importlib.util import find_spec

import pytest
from playwright.async_api import expect


async def test_a_sql_join_that_multiplies_rows_is_mended_and_flagged(lab, tmp_path):
    tables = (
        "CREATE TABLE loans (id, fine); INSERT INTO loans VALUES (1, 3), (2, 5);\n"
        "CREATE TABLE reminders (loan); INSERT INTO reminders VALUES (1), (1), (2);"
    )
    setup = f"import sqlite3\ncon = sqlite3.connect('a.db')\ncon.executescript('''{tables}''')"
    query = "SELECT SUM(fine) FROM loans JOIN remindres ON loan = id"
    notebook = await lab.failing(setup, f"print(con.execute('{query}').fetchone())")
    await notebook.click("Fix with agent")
    await expect(notebook.card).to_contain_text("The join multiplies rows")
    await lab.page.screenshot(path=tmp_path / "card.png")
    await notebook.click("Apply and run", "Applied")
    assert await notebook.printed(2) == "(11,)\n"


async def test_a_module_is_edited_only_on_approval_and_put_back_by_undo(lab, tmp_path):
    module = "def spread(heights):\n    return max(heights) - min(heigths)\n"
    cells = "from tides import spread", "print(spread([1, 5]))"
    notebook = await lab.failing(*cells, files={"tides.py": module})
    await notebook.fix()
    await expect(notebook.card).to_contain_text("tides.py")
    await lab.page.screenshot(path=tmp_path / "card.png")
    assert (notebook.folder / "tides.py").read_text() == module
    await notebook.click("Apply and run", "Applied")
    assert await notebook.printed(2) == "4\n"
    assert "heigths" not in (notebook.folder / "tides.py").read_text()
    await notebook.click("Undo", "Undone")
    assert (notebook.folder / "tides.py").read_text() == module


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
async def test_a_tensor_of_the_wrong_type_is_converted(lab, tmp_path):
    setup = "import torch\nmodel = torch.nn.Linear(2, 1)\nx = torch.rand(3, 2, dtype=torch.float64)"
    notebook = await lab.failing(setup, "print(tuple(model(x).shape))")
    await notebook.fix()
    await lab.page.screenshot(path=tmp_path / "card.png")
    await notebook.click("Apply and run", "Applied")
    assert await notebook.printed(2) == "(3, 1)\n"


async def test_a_house_rule_that_the_fix_breaks_is_shown_first(lab, tmp_path):
    rules = '[[checks]]\nrule = "Quota is monthly."\ncode = "assert attainment < 3"\n'
    cells = "sold, quota = 1800, 200", "attainment = sold / qouta"
    notebook = await lab.failing(*cells, files={"house-rules.toml": rules})
    await notebook.click("Fix with agent")
    await expect(notebook.card).to_contain_text("“Quota is monthly.” does not hold")
    await lab.page.screenshot(path=tmp_path / "card.png")
