"""A state of the card in each theme and width. BROWSER_TEST_PICTURES=FOLDER keeps pictures."""

import os
from pathlib import Path

from tests.browser.lab import violations

WIDE, NARROW = {"width": 1100, "height": 900}, {"width": 440, "height": 1600}
PICTURES = os.environ.get("BROWSER_TEST_PICTURES")
LOOKS = {"light-wide": (False, WIDE), "dark-narrow": (True, NARROW)}
if PICTURES:
    TALL = WIDE | {"height": 1600}  # A picture holds only what is in the window.
    LOOKS |= {
        "light-wide": (False, TALL),
        "light-narrow": (False, NARROW),
        "dark-wide": (True, TALL),
    }
# The markup is the same in each look, so after the first only these can find more.
VISUAL = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]

# JupyterLab's own command for this takes a second, so the theme's style sheet is switched directly.
DRESS = """async dark => {
    const light = document.querySelector('link[href*="theme-light-extension"]');
    window.darkTheme ??= await new Promise(resolve => {
        const link = light.cloneNode();
        link.href = light.href.replace('theme-light', 'theme-dark');
        link.onload = () => resolve(link.sheet);
        document.body.append(link);
    });
    darkTheme.disabled = !dark;
    document.body.dataset.jpThemeLight = !dark;
    await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    return getComputedStyle(document.body).getPropertyValue('--jp-layout-color0').trim();
}"""
FITS = "nodes => nodes.length > 0 && nodes.every(n => n.scrollWidth <= n.clientWidth + 1)"


async def look(page, name, selector=".na-host"):
    """It passes axe and fits its width."""

    async def dress(dark, size):
        await page.set_viewport_size(size)
        paper = await page.evaluate(DRESS, dark)
        assert (paper in ("white", "#fff")) != dark, paper

    try:
        for title, (dark, size) in LOOKS.items():
            await dress(dark, size)
            if PICTURES:
                path = Path(PICTURES, title, f"{name}.png")
                await page.locator(selector).last.screenshot(path=path)
            rules = None if title == "light-wide" else VISUAL
            assert await violations(page, selector, rules) == [], (name, title)
            assert await page.locator(selector).evaluate_all(FITS), (name, title)
    finally:
        await dress(False, WIDE)
