"""Driving the page in Chromium."""

import os
import shutil

from desk import ROOT, eventually
from playwright.sync_api import expect

UNDO_MS = 4000
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def launch(playwright, *args):
    # The headless shell is the same engine without a window's furniture, and takes a third less processor time.
    executable = shutil.which(os.environ.get("CHROMIUM", "chromium-headless-shell")) or shutil.which("chromium")
    assert executable, "Chromium is missing; run scripts/setup"
    # Otherwise it emulates a GPU, which is slower than drawing without one.
    return playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", *args])


class Authenticator:
    def __init__(self, page, credentials=()):
        self.browser = page.context.new_cdp_session(page)
        self.browser.send("WebAuthn.enable")
        options = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True, "hasUserVerification": True}
        added = self.browser.send("WebAuthn.addVirtualAuthenticator", {"options": {**options, "isUserVerified": True}})
        self.id = added["authenticatorId"]
        for credential in credentials:
            self.send("addCredential", credential=credential)

    def send(self, command, **fields):
        return self.browser.send(f"WebAuthn.{command}", {"authenticatorId": self.id, **fields})

    def credentials(self):
        return self.send("getCredentials")["credentials"]

    def uses(self):
        return self.credentials()[0]["signCount"]


def join(page, link, name=None):
    """With a `name` it claims the desk, and passes the recovery link that comes with that."""
    page.goto(link)
    if name:
        page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Make my key").click()
    if name:
        secret(page)
    expect(page.locator("#headline")).to_be_visible()


def secret(page):
    """Reads the secret that a dialog shows, and closes it."""
    expect(page.locator("#secret-text")).not_to_be_empty()
    text = page.locator("#secret-text").inner_text()
    page.get_by_role("button", name="Done").click()
    return text


def card(page, fork):
    return page.locator(f"#fork-{fork['id']}")


def pick(page, fork, label):
    card(page, fork).locator(f"input[value='{label}']").check()


def decide(page, fork, label):
    """Allows or denies an approval, which signs it."""
    card(page, fork).locator(f"[data-act=decide][value={label}]").click()
    expect(card(page, fork).get_by_role("button", name="Undo")).to_be_visible()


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


def catch_up(page):
    """Returns once the page has drawn the desk as it is now."""
    live = "new URL('live.js', document.querySelector('script[type=module]').src)"
    page.evaluate(f"import({live}).then((live) => live.refresh())")


def skip_undo(page, fork):
    """For a page whose clock is installed. Returns once the ruling is on its way."""
    form = page.locator(f"#answer-{fork['id']}[data-stage=signed]")
    # The wait begins only once the statement is signed, so one jump may come too soon.
    eventually(lambda: page.clock.fast_forward(UNDO_MS) or form.count() == 0)
