"""The queue, the presenter, the other pages, and how they all hold up."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from browsing import axe_findings, card, join, overflows_sideways, pick, press_sign, titles, words
from desk import Agent, Refused
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def test_the_queue_is_grouped_ordered_and_filtered(desk, agent, page):
    agent.ask("Approve", action={"tool": "Bash", "input": {"command": "ls"}})
    agent.ask("Old?", campaign="web")
    blocked = agent.ask("Blocked?")
    agent.ask("Second?", order=2, campaign="web", context="About zebras")
    agent.ask("First?", order=1)
    with ThreadPoolExecutor() as pool:
        pool.submit(agent.ruling, blocked)
        expect(card(page, blocked).locator(".blocked")).to_be_attached()
        page.keyboard.press("n")
        expect(titles(page)).to_have_text(["Blocked?", "First?", "Second?", "Old?", "ls"])
        expect(page.locator(".counts li")).to_have_text(["4 questions", "1 approval"])
        desk.human.rule(blocked, "keep")
    page.get_by_label("Filter by campaign").select_option("web")
    expect(titles(page)).to_have_text(["Second?", "Old?"])
    page.get_by_label("Filter the queue").press_sequentially("zebra")
    expect(titles(page)).to_have_text(["Second?"])
    page.reload()
    expect(titles(page)).to_have_text(["Second?"])
    expect(page).to_have_title("(4) Desk · forkdesk")


def test_live_changes_never_disturb_typing(desk, agent, page):
    others = [agent.ask(f"Other {n}?", order=n) for n in range(3)]
    fork = agent.ask("Mine?", order=5)
    field = words(page, fork)
    field.press_sequentially("before ")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "にほ", "selectionStart": 2, "selectionEnd": 2})
    place = field.bounding_box()["y"]

    agent.ask("Jumps the queue?", order=-1, context="line\n\n" * 10)
    desk.human.rule(others[0], "keep")
    agent("fork.revise", id=others[1]["id"], order=9)
    agent("fork.remark", id=fork["id"], words="One more thing.")
    expect(card(page, fork)).to_contain_text("One more thing.")
    assert field.bounding_box()["y"] == pytest.approx(place, abs=2)
    keyboard.send("Input.insertText", {"text": "日本"})
    page.keyboard.type(" after")
    expect(field).to_have_value("before 日本 after")


def test_an_outage_never_looks_like_an_empty_queue(desk, page):
    expect(page.get_by_text("Connect your first agent")).to_be_visible()
    desk.kill()
    expect(page.get_by_role("heading", name="Nothing waits")).to_be_hidden()
    expect(page).to_have_title("Offline · forkdesk")
    desk.start()
    desk.agent("builder").ask("Back?")
    expect(titles(page)).to_have_text(["Back?"])


@pytest.mark.slow
def test_more_tabs_than_a_browser_has_connections_all_stay_live(desk, agent, page):
    tabs = [page.context.new_page() for _ in range(7)]
    for tab in tabs:
        tab.goto(desk.url)
        expect(tab.locator("#headline")).to_be_visible()
    tabs.pop().close()
    agent.ask("Everywhere?")
    for tab in [page, *tabs]:
        expect(tab).to_have_title("(1) Desk · forkdesk")


@pytest.mark.parametrize("config", ["[[presenters]]\nname = 'Wren'\ncampaigns = ['web*']"])
def test_the_presenter_follows_the_fork_and_the_answer(agent, page):
    def mood_is(mood):
        expect(page.locator("#booth img")).to_have_attribute("src", re.compile(f"/{mood}$"))

    mood_is("idle")
    fork = agent.ask("Which?", recommended="keep", campaign="website")
    mood_is("thinking")
    expect(page.locator("#presenter-name")).to_have_text("Wren")
    pick(page, fork, "keep")
    mood_is("happy")
    pick(page, fork, "drop")
    mood_is("surprised")
    words(page, fork).focus()
    mood_is("note")
    press_sign(page, fork)
    mood_is("determined")
    mood_is("triumph")


def test_history_is_searched_and_filtered_and_links_to_each_fork(desk, agent, page):
    kept = desk.human.rule(agent.ask("Keep the cache?"), "keep", words="Until the zebra launch.")
    agent("fork.withdraw", id=agent.ask("Rename it?")["id"], reason="Moot.")
    page.get_by_role("link", name="History", exact=True).click()
    rows = page.locator(".record-title")
    expect(rows).to_have_text(["Rename it?", "Keep the cache?"])
    page.get_by_label("Filter by status").select_option("withdrawn")
    expect(rows).to_have_text(["Rename it?"])
    page.get_by_label("Filter by status").select_option("")
    page.get_by_label("Search history").fill("zebras")
    expect(rows).to_have_text(["Keep the cache?"])
    rows.get_by_role("link").click()
    expect(page).to_have_url(f"{desk.url}/fork/{kept['id']}")
    expect(card(page, kept)).to_contain_text("Until the zebra launch.")


def test_agents_and_keys_are_managed_from_their_pages(desk, agent, page, new_page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{desk.url}/agents")
    page.get_by_text("What it can do").click()
    page.get_by_label("Can read others").uncheck()
    with page.expect_response("**/agent.update"):
        page.get_by_role("button", name="Sign the change").click()
    page.get_by_role("button", name="New token").click()
    expect(page.locator("#secret-text")).to_contain_text("fdk_")
    rotated = Agent(desk, page.locator("#secret-text").inner_text())
    assert rotated("whoami")["identity"]["capabilities"] == ["ask", "commons", "summon"]
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("#revoked")).to_contain_text("builder")
    with pytest.raises(Refused, match="unauthenticated"):
        rotated("whoami")

    page.goto(f"{desk.url}/keys")
    page.get_by_role("button", name="Add a device").click()
    expect(page.locator("#secret-text")).to_contain_text("/join#")
    phone = new_page()
    phone.goto(desk.url)
    expect(phone.get_by_role("heading", name="holds no key")).to_be_visible()
    join(phone, page.locator("#secret-text").inner_text())
    page.keyboard.press("Escape")
    expect(page.locator("#keys article")).to_have_count(3)
    page.get_by_role("button", name="Revoke").last.click()
    expect(phone.get_by_role("heading", name="holds no key")).to_be_visible()


def test_every_page_is_accessible_and_fits_a_phone_whatever_agents_write(desk, agent, page):
    fetched = []
    page.context.on("request", lambda request: fetched.append(request.url))
    hostile = "<img src=x onerror=alert(1)> ![p](http://localhost:1/p.png) [a](javascript:alert(1)) " + "W" * 5000
    table = "\n\n" + "|wide " * 30 + "|\n" + "|:-:" * 30 + "|\n\n- [ ] task\n\n"
    options = [{"label": "L" * 200, "text": hostile}, {"label": "drop", "text": "# Heading"}]
    ruled = desk.human.rule(agent.ask("W" * 1000, campaign="C" * 128, options=options), "drop", words="W" * 500)
    fork = agent.ask("Plan?", context=hostile + table + "line\n" * 200, options=options, flag=True, depends=["W" * 900])
    agent("fork.revise", id=fork["id"], recommended="drop", lean="L" * 200)
    agent.ask(
        "Write", action={"tool": "Write", "input": {"file_path": "/" + "d" * 300, "content": hostile + "\n" * 400}}
    )
    desk.human.rule(agent.ask("Run", action={"tool": "T" * 200, "input": {"command": hostile}}), "allow")
    desk.human("standing.add", scope={"effect": "deny", "agent": "builder", "tool": "Bash", "command": "W" * 900})
    pick(page, fork, "L" * 200)
    card(page, fork).get_by_role("button", name="Show all").click()
    assert card(page, fork).locator(".folds").bounding_box()["height"] > 200 * 20

    page.emulate_media(reduced_motion="reduce")
    for path in [
        "/",
        f"/fork/{ruled['id']}",
        *page.locator("nav a").evaluate_all("all => all.map(a => a.pathname)")[1:],
    ]:
        page.goto(desk.url + path)
        expect(page.locator("#view h1").first).to_be_visible()
        page.locator("main details").evaluate_all("all => all.forEach(details => details.open = true)")
        for size in ({"width": 1280, "height": 900}, PHONE):
            page.set_viewport_size(size)
            assert not overflows_sideways(page), path
        assert axe_findings(page) == [], path
        assert page.evaluate("document.getAnimations().length") == 0
        presenter_starts = page.locator("#booth").bounding_box()["x"]
        controls = page.locator("main :is(button, input, select, textarea, summary, label):visible")
        assert (
            controls.evaluate_all("all => Math.max(0, ...all.map(c => c.getBoundingClientRect().right))")
            <= presenter_starts
        )
    assert all(url.startswith(desk.url) for url in fetched)
