"""Nothing that was typed is lost, and no secret is kept."""

import json

from browsing import card, catch_up, join, pick, skip_undo, titles, words
from desk import eventually
from playwright.sync_api import expect


def kept(page):
    return page.evaluate("JSON.stringify({...localStorage, ...sessionStorage})")


def reason(page, fork):
    """Opens the card's tools."""
    card(page, fork).get_by_text("Snooze, decline or pause").click()
    return card(page, fork).get_by_label("Why you decline")


def another_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    return tab


def saves_fail(page):
    page.route("**/draft.save", lambda route: route.abort())


def test_two_devices_lose_neither_text(desk, agent, page, new_page):
    fork, phone = agent.ask("Which?"), new_page()
    join(phone, desk.human.device_link())
    words(page, fork).fill("Laptop.")
    expect(words(phone, fork)).to_have_value("Laptop.")
    words(phone, fork).fill("Laptop. Phone.")
    expect(words(page, fork)).to_have_value("Laptop. Phone.")
    expect(words(page, fork)).to_be_focused()

    # The laptop sleeps through the phone's next change.
    page.route("**/ui/view", lambda route: route.abort())
    with phone.expect_response("**/draft.save"):
        words(phone, fork).fill("Only after the backup.")
    page.keyboard.type(" More")
    both = "Laptop. Phone. More\n\nOnly after the backup."
    expect(words(page, fork)).to_have_value(both)
    expect(card(page, fork).locator(".status")).to_contain_text("another device")
    page.keyboard.type("!")
    expect(words(phone, fork)).to_have_value(both.replace("More", "More!"))


def test_a_draft_is_saved_only_over_the_version_that_it_grew_from(desk, agent):
    fork = agent.ask("Which?")

    def save(words, **fields):
        return desk.human("draft.save", id=fork["id"], basis=fork["shown"], words=words, **fields)

    first = save("One", replaces="")
    assert first["saved"] and save("One", replaces="") == first
    refused = save("Two", replaces="")
    assert (refused["saved"], refused["version"], refused["draft"]["words"]) == (False, first["version"], "One")
    assert save("Two", replaces=first["version"])["saved"]
    assert save("") == {"saved": True, "version": ""}


def test_a_decline_reason_outlasts_a_revision_and_a_reload_and_its_keys_are_never_shortcuts(agent, page):
    fork, other = agent.ask("Apples?"), agent.ask("Bolts?")
    why, why_not_the_other = reason(page, fork), reason(page, other)
    why_not_the_other.fill("Second thoughts")
    why.press_sequentially("Not mi")
    agent("fork.revise", id=fork["id"], title="Pears?")
    expect(card(page, fork)).to_contain_text("Pears?")
    page.keyboard.type("ne, j1")
    expect(why).to_have_value("Not mine, j1")
    page.reload()
    expect(why).to_have_value("Not mine, j1")

    # This time the field itself goes.
    page.clock.install()
    why.press("End")
    why.press("a")
    agent("fork.withdraw", id=fork["id"], reason="Moot.")
    catch_up(page)
    expect(why).to_have_count(0)
    page.keyboard.type("j1j2")
    expect(page.locator("article.fork input[name=choice]:checked")).to_have_count(0)
    expect(words(page, fork)).to_have_value("Not mine, j1a")

    # Ruling on a fork is the end of a reason to decline it.
    card(page, fork).get_by_role("button", name="Discard").click()
    pick(page, other, "keep")
    card(page, other).locator("[data-act=sign]").click()
    skip_undo(page, other)
    expect(titles(page)).to_have_count(0)
    assert "Second thoughts" not in kept(page)


def test_what_a_closed_tab_could_not_save_comes_back_even_if_its_fork_has_ended(desk, agent, page):
    shared, ruled, withdrawn = agent.ask("Apples?"), agent.ask("Bolts?"), agent.ask("Cogs?")
    second = another_tab(page, desk.url)
    for tab, text in [(page, "One."), (second, "Two.")]:
        saves_fail(tab)
        words(tab, shared).fill(text)
    page.close()
    expect(words(second, shared)).to_have_value("One.\n\nTwo.")
    words(second, ruled).fill("Only after the backup")
    reason(second, withdrawn).fill("Not mine")
    second.goto("about:blank")

    desk.human.rule(ruled, "drop")
    agent("fork.withdraw", id=withdrawn["id"], reason="Moot.")
    third = another_tab(second, desk.url)
    for fork, text in [(shared, "One.\n\nTwo."), (ruled, "Only after the backup"), (withdrawn, "Not mine")]:
        expect(words(third, fork)).to_have_value(text)
    eventually(lambda: " draft " not in kept(third) and " typed " not in kept(third))
    third.reload()
    expect(words(third, withdrawn)).to_have_value("Not mine")


def test_text_in_any_form_survives_a_reload_until_it_is_sent_and_secrets_do_not(desk, agent, page):
    page.goto(f"{desk.url}/rules")
    page.get_by_text("Allow or deny a tool").click()
    page.get_by_label("Allow or deny").select_option("deny")
    page.get_by_label("Tool, such as Bash").fill("Ba")
    desk.agent("newcomer")
    catch_up(page)
    page.keyboard.type("sh")
    page.reload()
    expect(page.get_by_label("Tool, such as Bash")).to_have_value("Bash")
    expect(page.get_by_label("Allow or deny")).to_have_value("deny")

    page.goto(f"{desk.url}/precedent")
    page.get_by_text("Record a ruling that answers no question").click()
    page.get_by_label("What it is about").fill("Spending")
    page.get_by_label("Your ruling").fill("Ask above $20.")
    page.reload()
    page.get_by_role("button", name="Sign it").click()
    expect(page.locator("#decisions")).to_contain_text("Ask above $20.")
    expect(page.get_by_label("Your ruling")).to_have_value("")
    assert "Ask above" not in kept(page)

    for path, label in [("notices", "webhook's URL"), ("notices", "Token or secret"), ("audit", "The secret")]:
        page.goto(f"{desk.url}/{path}")
        page.get_by_label(label).fill("https://hunter2.invalid/")
        assert "hunter2" not in kept(page), label


def test_erasing_a_fork_drops_what_the_browser_kept_for_it(desk, agent, page):
    fork = agent.ask("Use the password hunter2?")
    saves_fail(page)
    reason(page, fork).fill("hunter2 is leaked")
    words(page, fork).fill("Never hunter2")
    assert len([text for text in json.loads(kept(page)).values() if "hunter2" in text]) == 2
    desk.human("ledger.redact", erasures=desk.human("ledger.find", text="hunter2")["erasures"])
    eventually(lambda: "hunter2" not in kept(page))
    expect(words(page, fork)).to_have_value("")
    assert desk.human("draft.save", id=fork["id"], basis="", words="hunter2")["version"] == ""


def test_an_erased_secret_leaves_the_erasing_browser_and_no_other_sends_it_back(desk, agent, page, new_page):
    secret = "sk-live-9f8e7d6c"
    leaked, other, third = agent.ask("Which key?", context=secret), agent.ask("Which font?"), agent.ask("Which day?")
    phone = new_page()
    join(phone, desk.human.device_link())
    words(phone, other).fill(f"Not {secret}")
    expect(words(page, other)).to_have_value(f"Not {secret}")
    saves_fail(phone)
    phone.keyboard.type(", please")

    tab = another_tab(page, f"{desk.url}/precedent")
    tab.get_by_text("Record a ruling that answers no question").click()
    tab.get_by_label("Your ruling").fill(f"Never use {secret}")
    reason(page, other).fill(f"Rotate {secret} first")
    reason(page, third).fill("Innocent")
    saves_fail(page)
    words(page, third).fill(f"After {secret}")
    page.get_by_label("Filter the queue").fill(secret)
    expect(titles(page)).to_have_text(["Which key?"])
    assert page.url == f"{desk.url}/"
    reason(page, leaked)
    card(page, leaked).get_by_role("button", name="Erase this fork's text").click()
    expect(page.locator("#erasures")).to_contain_text("Empty 3 forms")
    page.get_by_role("button", name="Sign and erase").click()
    expect(card(page, third).get_by_label("Why you decline")).to_have_value("Innocent")
    expect(tab.get_by_label("Your ruling")).to_have_value("")
    for field in (words(page, third), words(page, other), page.get_by_label("Filter the queue")):
        expect(field).to_have_value("")
    assert secret not in kept(page)

    phone.unroute("**/draft.save")
    phone.reload()
    expect(card(phone, other).locator(".status")).to_contain_text("the desk has erased text since")
    expect(words(phone, other)).to_have_value(f"Not {secret}, please")
    assert desk.human("ledger.find", text=secret) == {"erasures": [], "unerasable": []}
    phone.goto(f"{desk.url}/audit")
    phone.get_by_label("The secret").fill(secret)
    phone.get_by_role("button", name="Find it").click()
    phone.get_by_role("button", name="Sign and erase").click()
    expect(phone.locator("#toast")).to_have_text("Erased from this browser.")
    assert secret not in kept(phone)
    phone.goto(desk.url)
    pick(phone, other, "keep")
    words(phone, other).fill("A new thought")
    expect(words(page, other)).to_have_value("A new thought")


def test_a_search_stays_out_of_the_address_and_outlasts_a_step_back(desk, agent, page):
    agent.ask("Apples?"), agent.ask("Bolts?")
    page.goto(f"{desk.url}/?q=apples")
    expect(titles(page)).to_have_text(["Apples?"])
    page.get_by_label("Filter the queue").fill("bolts")
    page.get_by_role("link", name="Bolts?").click()
    expect(page.locator("h1.title")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Filter the queue")).to_have_value("bolts")
    assert page.url == f"{desk.url}/"
    page.get_by_role("link", name="Show all").click()
    expect(titles(page)).to_have_count(2)


def test_a_double_click_sends_one_remark(agent, page):
    fork = agent.ask("Which?")
    words(page, fork).fill("Who reads it?")
    button = card(page, fork).locator("[data-act=remark]")
    button.click()
    expect(button).to_have_text("Tell me more")
    # A finger's second tap counts as a first click, and a mouse's may come after the asker has replied.
    button.dispatch_event("click", {"detail": 1})
    agent("fork.remark", id=fork["id"], words="Finance.")
    expect(button).to_be_enabled()
    button.dispatch_event("click", {"detail": 2})
    catch_up(page)
    expect(button).to_be_enabled()
    assert [remark["words"] for remark in agent.get(fork)["remarks"]] == ["Who reads it?", "Finance."]
