import pytest
from browsing import join, launch
from desk import Desk
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with `scripts/test --all`")


@pytest.fixture
def config():
    """The desk's TOML config. Override or parametrise it."""
    return ""


@pytest.fixture
def unclaimed(tmp_path, config):
    desk = Desk(tmp_path, config)
    yield desk
    desk.close()


@pytest.fixture
def desk(unclaimed):
    unclaimed.claim()
    return unclaimed


@pytest.fixture
def agent(desk):
    return desk.agent("builder")


# This holds the thread's event loop, so a test that needs its own runs it in another thread.
@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens a page in a browser profile of its own. A script error or a breach of the page's policy fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        # The presenter never stops swaying, which costs a browser with no GPU a whole core.
        usual = {"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce"}
        # Starting the worker is slow too, and only notices use it.
        usual["service_workers"] = "block"
        context = chromium.new_context(**{**usual, **options})
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(desk, new_page):
    """The desk, in a browser that holds one of `desk.human`'s keys."""
    page = new_page()
    join(page, desk.human.device_link())
    return page
