"""What the tests in Chromium do to a page and ask of it."""

from axe_playwright_python.sync_playwright import Axe

DESKTOP, PHONE, PAPER = 1280, 375, 612  # CSS pixels; the last is the text's width on A4


def resize(page, width, height=800):
    page.set_viewport_size({"width": width, "height": height})
    for _ in range(3):  # explorers follow the width a frame later
        page.evaluate("() => new Promise(requestAnimationFrame)")


def too_wide(page, selector):
    script = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    return [" ".join(text.split())[:80] for text in page.locator(selector).evaluate_all(script)]


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in serious]
