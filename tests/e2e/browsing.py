"""Driving the page in Chromium."""

import os
import shutil

from desk import ROOT
from playwright.sync_api import expect

UNDO_MS = 4000


def launch(playwright):
    executable = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert executable, "Chromium is missing; run scripts/setup"
    return playwright.chromium.launch(executable_path=executable)


def join(page, link, name=None):
    page.goto(link)
    if name:
        page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Make my key").click()
    expect(page.locator("#headline")).to_be_visible()


def card(page, fork):
    return page.locator(f"#fork-{fork['id']}")


def pick(page, fork, label):
    card(page, fork).locator(f"input[value='{label}']").check()


def words(page, fork):
    return card(page, fork).get_by_label("Your own words")


def press_sign(page, fork):
    card(page, fork).locator("[data-act=sign]").click()
    expect(card(page, fork).get_by_role("button", name="Undo")).to_be_visible()


def titles(page):
    return page.locator("article.fork .title")


def axe_findings(page):
    page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())
    violations = page.evaluate("axe.run()")["violations"]
    return [(found["id"], found["impact"], found["nodes"][0]["html"]) for found in violations]


def overflows_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
