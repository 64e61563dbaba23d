"""From `forkdesk up` to a real harness's first answered question."""

import re
import time

from browsing import launch, secret
from desk import free_port
from model import call
from playwright.sync_api import expect, sync_playwright
from terminal import Terminal

DRINKS = [{"label": "tea", "text": "Tea"}, {"label": "coffee", "text": "Coffee"}]


def answer_the_first_question(machine, model, command, title="Claude Code", ours="mcp__forkdesk__"):
    """The model does as the practice prompt says. Returns the seconds that it all took."""

    def wait(request):
        return [call(f"{ours}wait", id=re.search(r"\bf-[0-9a-z]{12}\b", request)[0], timeout=40)]

    model.script = [[call(f"{ours}ask", title="Tea or coffee?", campaign="practice", options=DRINKS)], wait]
    machine.env |= {"USER": "ada", "HF_ENDPOINT": "nowhere"}
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(reduced_motion="reduce")
        began = time.monotonic()
        up = Terminal(machine, *command, "up", "--no-browser", "--listen", f"127.0.0.1:{free_port()}")
        page.goto(up.link())
        expect(page.get_by_label(title)).to_be_checked()
        # The human's three actions.
        page.get_by_role("button", name="Make my key and connect").click()
        secret(page)
        page.locator("input[value=tea]").check(timeout=60_000)
        page.locator("[data-act=sign]").click()
        expect(page.locator("#set-up")).to_contain_text(f"{title} got your answer")
    assert "ask me a practice question" in model.heard() and '"choices":["tea"]' in model.heard().replace("\\", "")
    return time.monotonic() - began
