"""From a click on Fix with agent to the Apply button. Run: python -m eval.click [STARTS]

Each start is a new server and a new page, on the example notebook. The page itself times from the
click to the frame that paints the button. The second fix, on the same error, has nothing to load.
"""

import asyncio
import shutil
import statistics
import sys
from pathlib import Path

from playwright.async_api import Browser

from notebook_agent.evaluation.report import markdown_table
from tests.browser.lab import Lab, Notebook, launch, new_page, serve

EXAMPLES = Path(__file__).parents[1] / "examples"
READING_SECONDS = 1
STOPWATCH = """() => {
    window.clickToApply = new Promise(resolve => addEventListener('click', ({timeStamp}) => {
        const look = () => [...document.querySelectorAll('.na-primary')]
            .some(button => button.textContent === 'Apply and run')
            ? setTimeout(() => resolve(performance.now() - timeStamp))
            : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


async def time_a_click(notebook: Notebook) -> float:
    await notebook.button("Fix with agent").hover()
    await asyncio.sleep(READING_SECONDS)
    await notebook.page.evaluate(STOPWATCH)
    await notebook.button("Fix with agent").click()
    async with asyncio.timeout(60):
        milliseconds: float = await notebook.page.evaluate("clickToApply")
    await notebook.reaches("Verified")
    return milliseconds


async def one_start(browser: Browser) -> tuple[float, float]:
    async with serve() as server:
        shutil.copytree(EXAMPLES, server.root, dirs_exist_ok=True)
        lab = await Lab(await new_page(browser), server).visit()
        notebook = await lab.open("bakery.ipynb")
        await notebook.run_all()
        first = await time_a_click(notebook)
        await notebook.click("Reject", until="Rejected")
        await notebook.click("Close")
        second = await time_a_click(notebook)
        await lab.page.context.close()
    return first, second


async def main(starts: int) -> None:
    async with launch() as browser:
        times = [await one_start(browser) for _ in range(starts)]
    names = ("First after a server start", "Second")
    rows = [
        [name, *(f"{pick(column):.0f} ms" for pick in (statistics.median, min, max)), starts]
        for name, column in zip(names, zip(*times, strict=True), strict=True)
    ]
    print(markdown_table(["Click to Apply button", "Median", "Least", "Most", "Starts"], rows))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 5))
