"""From claiming a desk to a second device, in Firefox. Each step leaves a screenshot in target/firefox."""

import hashlib
from collections.abc import Callable

from desk import Agent, Desk, b64
from firefox import Firefox

CONTEXT = (
    "It is *old*, and `get` misses often.\n\n| Cache | Hits |\n|---|---|\n| Old | 12% |\n\n```rust\nlet a = 1;\n```"
)
TYPED = "Only after the backup — “all” of it."


def read_link(browser: Firefox) -> str:
    link = browser.find("#secret-text", "/join#").text
    browser.click("#secret button", "Done")
    return link


def test_the_main_journey(desk: Desk, new_browser: Callable[[], Firefox]) -> None:
    browser = new_browser()
    browser.driver.get(desk.claim_link)
    browser.find("[name=name]").send_keys("Ada")
    browser.look("1-claim")
    browser.click("button", "Make my key")
    assert "#recover." in read_link(browser)
    browser.find("h1", "Nothing waits")
    browser.look("2-empty")

    agent = Agent(desk, f"fdk_{'a' * 43}")
    token_hash = b64(hashlib.sha256(agent.token.encode()).digest())
    pairing = desk.request("/v1/pairing.request", {"name": "builder", "token_hash": token_hash})
    browser.find(".pairing-code")
    browser.look("3-pairing")
    browser.click(f"#fork-{pairing['id']} label", "The code matches")
    browser.click(f"#fork-{pairing['id']} [data-act=sign]")
    browser.find("#newcomer")

    question = agent.ask("Keep the cache?", context=CONTEXT, recommended="keep")
    card = f"#fork-{question['id']}"
    browser.click(f"{card} label", "Drop it")
    browser.find(f"{card} [name=words]").send_keys(TYPED)
    browser.find(f"{card} .status", "Draft saved, not sent.")
    browser.driver.refresh()
    browser.find(f"{card} label:has(:checked)", "Drop it")
    assert browser.find(f"{card} [name=words]").get_property("value") == TYPED
    browser.look("4-draft")

    desk.kill()
    browser.find("#outage")
    browser.look("5-outage")
    desk.start()
    browser.until(lambda: not browser.shown("#outage"), "the outage stays")
    browser.click(f"{card} [data-act=sign]")
    ruling = agent.ruling(question)
    assert (ruling["choices"], ruling["words"], ruling["authority"]) == (["drop"], TYPED, "operator")

    approval = agent.ask("Run a command", action={"tool": "Bash", "input": {"command": "git push --force origin main"}})
    browser.find(f"#fork-{approval['id']}", "git push --force")
    browser.click(f"#fork-{approval['id']} [data-act=decide][value=allow]")
    browser.look("6-approval")
    browser.click(f"#fork-{approval['id']} [data-act=sign]", "Allow it despite the risk")
    assert agent.ruling(approval)["choices"] == ["allow"]

    browser.driver.get(f"{desk.url}/keys")
    browser.click("#add-device")
    browser.find("#secret-text", "/join#")
    browser.look("7-invite")
    second = new_browser()
    second.driver.get(read_link(browser))
    second.find("[name=label]").send_keys(" (spare)")
    second.click("button", "Make my key")
    last = agent.ask("And the queue?")
    second.click(f"#fork-{last['id']} label", "Keep it")
    second.click(f"#fork-{last['id']} [data-act=sign]")
    assert agent.ruling(last)["choices"] == ["keep"]
    browser.find("#keys", "(spare)")
    browser.look("8-keys")
