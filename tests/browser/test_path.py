"""From an error to an applied fix."""

import pytest
from playwright.async_api import expect

from tests.endpoint import Held, call, edit, finish, single

CELLS = ("prices = [3, 4]\nlog = []", "total = sum(pricse)\nlog.append(total)\nprint(total * 6)")
MENDED = "total = sum(prices)\nlog.append(total)\nprint(total * 6)"
CAUSE = "`pricse` is a typo for `prices`."
SCRIPTS = {
    "Agent": [edit(2, MENDED), call("execute_cell", cell=2), finish(CAUSE)],
    "Single action": [single(CAUSE, {2: MENDED})],
}


async def everything(notebook):
    kernel = "log, get_ipython().execution_count, [n for n in dir() if n[0] != '_']"
    return await notebook.cells(), await notebook.value(kernel)


@pytest.mark.parametrize("mode", [None, "Agent", "Single action"])
async def test_only_approval_changes_the_notebook_and_the_kernel(lab, endpoint, mode):
    notebook = await lab.failing(*CELLS)
    if mode:
        endpoint.script += SCRIPTS[mode] * 2
        await lab.use(endpoint)
        await notebook.node.get_by_role("radio", name=mode, exact=True).check()
    before = await everything(notebook)

    await notebook.fix()
    await expect(notebook.card.locator(".na-lead")).to_contain_text("pricse")
    await expect(notebook.card.locator(".na-removed mark")).to_have_text("pricse")
    await expect(notebook.card.locator(".na-added mark")).to_have_text("prices")
    await expect(notebook.card.locator(".na-preview")).to_have_text("42")
    assert await everything(notebook) == before

    await notebook.click("Reject", until="Rejected")
    assert await everything(notebook) == before

    await notebook.click("Close")
    await notebook.fix()
    await notebook.click("Apply and run", until="Applied")
    assert await notebook.sources() == [CELLS[0], MENDED]
    assert await notebook.printed(2) == "42\n"
    assert await notebook.value("log") == "[7]"
    assert len(endpoint.requests) == 2 * len(SCRIPTS.get(mode, []))

    record = (await notebook.cells())[1]["metadata"]["notebook_agent"]
    assert record["proposer"] == {None: "repairs", "Agent": "agent"}.get(mode, "single")
    assert record["approved_by"] == lab.traced("approved")[-1]["user"] != ""


async def test_steps_show_as_they_happen_and_stop_cancels_the_request(lab, endpoint):
    held = Held()
    endpoint.script += [call("inspect", "Which names exist?", code="len(prices) * 111"), held]
    await lab.use(endpoint)
    notebook = await lab.failing(*CELLS)
    await notebook.fix(until="Working")
    await notebook.unfold("Which names exist?")
    await expect(notebook.card).to_contain_text("222")

    await notebook.click("Stop", until="Stopped")
    assert await notebook.sources() == list(CELLS)
    assert not held.reached.is_set() or held.dropped.wait(30)


async def test_with_no_model_the_card_leads_to_the_settings_and_the_model_is_used(lab, endpoint):
    endpoint.key = "sk-test-0123456789abcdef"
    endpoint.script += [edit(1, "print(1 / 4)"), finish("A shift cannot be negative.")]
    notebook = await lab.failing("print(1 << -1)")
    await notebook.fix(until="No fix found")
    await expect(notebook.card).to_contain_text("No model is set")
    await notebook.click("Set a model")

    dialog = lab.page.get_by_role("dialog")
    await dialog.get_by_label("Provider").select_option(label="Ollama")
    await expect(dialog.get_by_label("Base URL")).to_have_attribute(
        "placeholder", "http://localhost:11434/v1"
    )
    await dialog.get_by_label("Provider").select_option("")
    await dialog.get_by_label("Base URL").fill(endpoint.url)
    await dialog.get_by_label("API key").fill("wrong")
    await dialog.get_by_role("button", name="Test the connection").click()
    await expect(dialog.locator(".na-tone-bad")).to_contain_text("key")
    await dialog.get_by_label("API key").fill(endpoint.key)
    await dialog.get_by_role("button", name="Test the connection").press("Enter")
    await expect(dialog.locator("datalist option")).to_have_attribute("value", "scripted")
    await dialog.get_by_label("Model", exact=True).fill("scripted")
    await dialog.get_by_role("button", name="Save").click()

    await notebook.click("Try again", until="First use")
    await notebook.click("Agree and continue")
    await expect(notebook.button("Apply and run")).to_be_visible()

    await lab.command("notebook-agent:settings")
    await expect(dialog.get_by_label("API key")).to_have_attribute("placeholder", "A key is set")
    await expect(dialog.get_by_label("API key")).to_have_value("")


async def test_a_question_leads_to_the_settings_unless_its_choices_carry_patches(lab, look):
    notebook = await lab.failing("scores = 1\nscored = 2", "print(1 / 0)")
    await notebook.fix(until="Question")
    await expect(notebook.button("Set a model")).to_be_visible()
    await look("question-no-model")

    await notebook.click("Close")
    await notebook.type(2, "print(score)")
    await notebook.run(2)
    await notebook.fix(until="Question")
    await expect(notebook.button("scores")).to_be_visible()
    await expect(notebook.button("Set a model")).to_have_count(0)
    await look("choices")
    await notebook.click("scored", until="Verified")
    await expect(notebook.card.locator(".na-added mark")).to_have_text("scored")
    await look("verified")
    await notebook.click("Apply and run", until="Applied")
    assert await notebook.printed(2) == "2\n"
