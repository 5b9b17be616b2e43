import gzip
import random
import re
import shutil
from base64 import b64decode, b64encode

import pytest

from runner.importing import import_paths
from runner.reports.web import first_page, scope_of, web_page
from store.db.database import Store
from store.records import UserError
from tests.jobs import write_trial

HOSTILE = (
    '</script></pre><img src="http://127.0.0.1:9/x" onerror="window.ran=1"><script>window.ran=1</script>'
)
SECRET = "Zq7hunter2Kx9hunter2"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    noise = b64encode(random.Random(0).randbytes(60_000)).decode()
    for job, rewards in ("old", (1, 0, 0)), ("new", (0, 1, 0)):
        for n, reward in enumerate(rewards):
            commands = [f"cat /home/someone/notes # {job}", f"API_KEY={SECRET} make", f"echo '{HOSTILE}'"]
            commands += [f"echo {noise} password={SECRET}"] * (n == 2)
            task = f"t{n}" if n else f"t0 {HOSTILE}"
            write_trial(folder / job / f"t{n}", reward=reward, commands=commands, task_name=task)
    store = Store(folder / "s.duckdb", create=True)
    import_paths(store, [folder / "old", folder / "new"])
    return store


def written(store, size=10**7):
    return "".join(web_page(store, scope_of(store, ["new"], "old"), size))


def unpacked(page):
    parts = re.findall(r'<script type="text/plain" id="[\w-]+">(.*?)</script>', page)
    return page + "".join(gzip.decompress(b64decode(part)).decode() for part in parts)


def test_secrets_and_home_folders_are_masked_in_both_forms(store):
    for text in unpacked(written(store)), first_page(store, scope_of(store, [], None)):
        assert "What to fix first" in text
        assert SECRET[3:12] not in text
        assert "someone" not in text
    assert "cat /home/[masked]/notes" in unpacked(written(store))


def test_long_texts_give_way_visibly_to_the_size(store):
    assert "left out of this report" not in unpacked(written(store))
    small = written(store, 80_000)
    assert len(small.encode()) <= 80_000
    assert small.count('id="packed-') == 6
    assert "characters left out of this report" in unpacked(small)
    assert SECRET[3:12] not in unpacked(small)
    with pytest.raises(UserError, match="raise --max-mb"):
        written(store, 1000)


def test_the_command_writes_over_nothing_unasked(runner, store, tmp_path):
    runner("report", "-o", "r.md", "new", "--baseline", "old", "--db", store.path)
    assert "| harmed |" in (tmp_path / "r.md").read_text()
    assert "--force" in runner("report", "-o", "r.md", "--db", store.path, ok=False).stderr
    assert "must end in .html" in runner("report", "-o", "r.pdf", "--db", store.path, ok=False).stderr


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("the report's test in a browser needs: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_clicks_and_keys_lead_to_a_step_and_nothing_runs_or_loads(browser, store, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    (file := tmp_path / "report.html").write_text(written(store), encoding="utf-8")
    page, requests, errors = browser.new_page(color_scheme="light"), [], []
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(file.as_uri())

    page.locator("td a[href^='#group-']").first.click()
    page.get_by_text("Show its trials").first.click()
    expect(page.locator(".filter")).to_contain_text("2 of 6 trials")
    page.get_by_text("show all").click()
    expect(page.locator(".row")).to_have_count(6)

    page.keyboard.type("/t0 failed")
    expect(page.locator(".row")).to_have_count(1)
    expect(page.locator(".name")).to_contain_text(HOSTILE)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#trial")).to_contain_text(f"echo '{HOSTILE}'")
    for step in 1, 2:
        page.keyboard.press("j")
        expect(page.locator(".card.current h3")).to_contain_text(f"Step {step}")
    page.reload()
    expect(page.locator(".card.current h3")).to_contain_text("Step 2")

    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 27)")
    page.keyboard.press("3")
    page.locator("tr", has_text="rescued").locator("a").last.click()
    expect(page.locator("#trial .fact").first).to_contain_text("passed")
    page.keyboard.press("Escape")
    expect(page.locator("nav .current")).to_have_text("Comparison")

    assert (set(requests), errors) == ({file.as_uri()}, [])
    assert page.evaluate("[window.ran ?? null, document.images.length]") == [None, 0]
