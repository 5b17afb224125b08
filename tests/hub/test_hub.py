"""Two users on a real JupyterHub. `scripts/test-hub` installs what this needs."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest
from playwright.async_api import expect

from tests.browser.lab import CONFIG, Lab, launch, new_page

pytestmark = pytest.mark.skipif(
    not shutil.which("configurable-http-proxy"), reason="run scripts/test-hub"
)

HUB = """
c.JupyterHub.bind_url = "http://127.0.0.1:{0}/"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{1}/"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{2}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/{{username}}"
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = 120
c.Spawner.environment = {{"JUPYTER_CONFIG_PATH": "{folder}/site"}}
"""
ADMINISTRATOR = """
c.NotebookAgent.allow_remote_models = False
c.NotebookAgent.least_protection = "landlock"
c.NotebookAgent.max_dollars = 0.05
c.NotebookAgent.daily_tokens = 100_000
"""
# As JupyterLab itself calls a server, with this user's cookies, token and XSRF token.
FETCH = """async ([url, method, body]) => {
    const xsrf = document.cookie.match(/\\b_xsrf=([^;]*)/)[1];
    const token = jupyterapp.serviceManager.serverSettings.token;
    const headers = {Authorization: `token ${token}`, 'X-XSRFToken': xsrf};
    const reply = await fetch(url, {method, headers, body: body && JSON.stringify(body)});
    return [reply.status, await reply.text()];
}"""


@pytest.fixture
async def hub(tmp_path):
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = [each.getsockname()[1] for each in free]
    (tmp_path / "jupyterhub_config.py").write_text(HUB.format(*ports, folder=tmp_path))
    (tmp_path / "site").mkdir()
    (tmp_path / "site/jupyter_server_config.py").write_text(CONFIG + ADMINISTRATOR)
    with open(tmp_path / "log", "w") as log:
        command = [sys.executable, "-m", "jupyterhub"]
        environment = {**os.environ, "PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
        process = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log, env=environment)
    try:
        deadline = time.monotonic() + 120
        while "is now running" not in (said := (tmp_path / "log").read_text()):
            assert process.poll() is None and time.monotonic() < deadline, said
            await asyncio.sleep(0.2)
        yield f"http://127.0.0.1:{ports[0]}"
    finally:
        # The proxy and the servers have sessions of their own, and can outlive the Hub.
        started = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        await asyncio.to_thread(process.wait)
        for child in started:
            with suppress(psutil.NoSuchProcess):
                child.kill()


async def log_in(browser, hub, name, home):
    page = await new_page(browser)
    await page.goto(f"{hub}/hub/login")
    await page.get_by_label("Username").fill(name)
    await page.get_by_label("Password").press("Enter")
    await page.wait_for_url(f"**/user/{name}/lab*", timeout=180_000)
    lab = Lab(page, SimpleNamespace(root=home / name))
    await lab.reload()
    return lab


async def test_two_users_fix_their_own_cells_and_reach_nothing_of_each_others(hub, tmp_path):
    async def call(lab, name, path, method="GET", body=None):
        url = f"{hub}/user/{name}/notebook-agent/{path}"
        return await lab.page.evaluate(FETCH, [url, method, body])

    async with launch() as browser:
        labs, fixes = {}, {}
        for name in ("first", "second"):
            lab = labs[name] = await log_in(browser, hub, name, tmp_path)
            notebook = await lab.failing(f"{name}_total = 42", f"print({name}_totl)")
            await notebook.fix()
            await notebook.click("Apply and run", "Applied")
            assert await notebook.printed(2) == "42\n"
            await lab.page.screenshot(path=tmp_path / f"{name}.png")
            record = (await notebook.cells())[1]["metadata"]["notebook_agent"]
            assert record["approved_by"] == name
            fixes[name] = record["fix"]
        first, second = labs.values()
        assert (await call(first, "first", "api/settings", "PATCH", {"api_key": "k"}))[0] == 200

        fix = f"api/fixes/{fixes['first']}"
        for path in (fix, "api/settings", "api/review/traces", "api/review/export/jsonl"):
            assert (await call(first, "first", path))[0] == 200
            assert (await call(second, "first", path))[0] == 403
        assert (await call(second, "first", f"{fix}/undo", "POST"))[0] == 403
        assert (await call(second, "second", fix))[0] == 404
        own = (await call(second, "second", "api/review/export/jsonl"))[1]
        assert "second_totl" in own and "first_totl" not in own
        view = json.loads((await call(second, "second", "api/settings"))[1])
        assert not view["has_key"] and {"least_protection", "max_dollars"} <= set(view["locked"])
        remote = {"model": "m", "base_url": "https://models.example"}
        for change in ({"max_dollars": 9}, {"daily_tokens": None}, remote):
            status, _ = await call(second, "second", "api/settings", "PATCH", {"settings": change})
            assert status == 400

        await second.page.goto(f"{hub}/user/second/notebook-agent/review")
        await expect(second.page.get_by_text("second_totl").first).to_be_visible()
        refused = await second.page.goto(f"{hub}/user/first/notebook-agent/review")
        assert refused.status == 403
