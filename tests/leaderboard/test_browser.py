"""The site in real Chromium, opened from a folder on disk."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tulkki.leaderboard import board, frozen

MARKUP = """</script><img src=x onerror="window.ran=1"> <b>&amp;</b> '"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("requestfailed", lambda request: errors.append(request.url))
    yield page
    page.close()
    assert errors == []


def test_tables_sort_by_mouse_and_keyboard_and_seeds_stay_with_their_system(lab, news, page):
    lab.train("best", news.model(0.1), train_pairs=10_000)
    for seed in (1, 2):
        lab.train(f"mid-{seed}", news.model(0.4, seed), seed=seed, settings={}, train_pairs=900)
    lab.submit("back", news.sources, direction="fi-en")
    page.goto((lab.publish() / "index.html").as_uri())
    page.get_by_role("searchbox").fill("BEST finnish")
    expect(page.locator("#overview tbody:visible th a")).to_have_text(["English → Finnish"])
    page.get_by_role("link", name="English → Finnish").click()

    names = page.locator(".scores tbody th a")
    expect(names).to_have_text(["best", "mid-1", "mid-1", "mid-2", "copy"])
    page.get_by_role("button", name="System").click()
    expect(names).to_have_text(["best", "copy", "mid-1", "mid-1", "mid-2"])
    page.get_by_role("button", name="Pairs").press("Enter")
    page.keyboard.press("Space")
    expect(names).to_have_text(["mid-1", "mid-1", "mid-2", "best", "copy"])
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Pairs")


def test_two_systems_compare_with_differences_marked_sorted_by_who_won_most_and_searchable(lab, news, page):
    one, two = list(news.references), list(news.references)
    two[40], two[7] = "Aivan muuta", f"Ehkä {two[7]}"
    one[99] = f"Yö’n {one[99]}"
    lab.submit("one", one)
    lab.submit("two", two)
    page.goto((lab.publish() / "en-fi" / "index.html").as_uri())
    page.get_by_text("Every gap in BLEU").click()
    page.locator(".gaps a").first.click()

    numbers, items = page.locator(".source small"), page.locator("#sentences li")
    expect(page.get_by_role("status")).to_have_text("Of 120 sentences, one wins 2, two wins 1, and 117 tie.")
    assert numbers.all_text_contents()[:2] == ["Source 41", "Source 8"]
    assert items.nth(1).locator("mark").all_text_contents() == ["Ehkä"]
    page.get_by_role("button", name="Show more").click()
    expect(items).to_have_count(100)
    page.get_by_label("Order").select_option("b")
    expect(numbers.first).to_have_text("Source 100")
    page.get_by_label("Search").fill("YO\u0308'N")
    expect(numbers).to_have_text(["Source 100"])
    page.reload()
    expect(numbers).to_have_text(["Source 100"])
    page.get_by_label("System A").select_option("copy")
    expect(page.get_by_role("status")).to_have_text("No sentence matches.")


def test_markup_stays_text_and_no_page_is_wider_than_a_phone(lab, page):
    lab.test_set([f"Source {MARKUP}"], [f"Reference {MARKUP}"])
    attention = [{"source": [MARKUP], "target": [MARKUP], "weights": [[1]]}]
    fields = {"recipe": MARKUP, "parent": MARKUP, "command": MARKUP, "licences": [MARKUP], "settings": {MARKUP: MARKUP}}
    lab.train("ours", {f"Source {MARKUP}": MARKUP}, files={"attention.json": attention}, **fields)
    frozen.freeze(lab.workspace, "paper", board.tables(lab.workspace))
    folder = lab.publish()
    page.set_viewport_size({"width": 360, "height": 700})
    for name, shows_it in {
        "index": False,
        "frozen/paper/index": True,
        "en-fi/index": True,
        "en-fi/history": False,
        "en-fi/systems/ours": True,
        "en-fi/compare": True,
    }.items():
        page.goto((folder / f"{name}.html").as_uri())
        expect(page.locator("main")).to_contain_text(MARKUP if shows_it else "ours")
        found = page.evaluate("[window.ran, document.querySelector('img, b'), document.documentElement.scrollWidth]")
        assert found == [None, None, 360], name
        assert page.locator(".scores").evaluate_all("all => all.every(table => table.scrollWidth < 360)"), name


def test_each_text_has_its_language_and_direction_on_a_web_host_too(lab, page):
    lab.test_set(["মই ঘৰলৈ যাওঁ।"], ["Tom میں گھر جاتا ہوں۔"], direction="as-ur")
    lab.submit("mine", ["Tom میں گھر جاتی ہوں۔"], direction="as-ur")
    handler = partial(SimpleHTTPRequestHandler, directory=lab.publish().parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/site/as-ur/compare.html")
            expect(page.locator(".source p")).to_have_text("মই ঘৰলৈ যাওঁ।")
        finally:
            server.shutdown()
    found = page.locator("#sentences p").evaluate_all("all => all.map(p => [p.lang, getComputedStyle(p).direction])")
    assert found == [["as", "ltr"], ["ur", "rtl"], ["ur", "rtl"], ["as", "ltr"]]
