"""Precedent on the page."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from browsing import PHONE, axe_findings, card, join, overflows_sideways, pick, press_sign, words
from desk import ROOT, eventually
from playwright.sync_api import expect


def test_a_human_answers_as_before_and_sees_what_is_similar(desk, agent, page):
    earlier = desk.human.rule(agent.ask("Drop the legacy table?"), "keep", words="Finance reads it.")
    options = [{"label": "drop", "text": "Drop it"}, {"label": "hold", "text": "Keep it"}]
    fork, twin = (agent.ask("Should the legacy table be dropped?", options=options) for _ in range(2))
    expect(card(page, fork)).to_contain_text("This seems settled already")
    expect(card(page, fork).locator(".similar a")).to_have_attribute("href", f"/fork/{twin['id']}")
    card(page, fork).get_by_role("button", name="Answer as before").first.click()
    expect(card(page, fork).locator("[data-act=sign]")).to_have_text("Sign: hold, as before")
    press_sign(page, fork)
    ruling = agent.ruling(fork)
    assert (ruling["choices"], ruling["words"], ruling["cites"]) == (["hold"], None, earlier["ruling"]["id"])
    assert "Finance reads it." in ruling["citation"] and agent.get(twin)["status"] == "open"


def test_an_imported_answer_counts_only_once_it_is_adopted_and_signed(agent, page):
    fork = agent.ask("Which?", imported={"choices": ["drop"], "words": "From the old desk."})
    expect(card(page, fork)).to_contain_text("An imported answer, unsigned")
    expect(card(page, fork).locator("input:checked")).to_have_count(0)
    card(page, fork).get_by_role("button", name="Adopt it").click()
    expect(words(page, fork)).to_have_value("From the old desk.")
    press_sign(page, fork)
    assert agent.ruling(fork)["choices"] == ["drop"]


def test_a_human_searches_records_and_supersedes_one(desk, agent, page):
    record = {"source": "1.md", "title": "Use Redis", "in_force": True, "text": "# Use Redis\n\nFor **caching**."}
    imported = agent("precedent.import", record=record)["id"]
    page.get_by_role("link", name="Precedent", exact=True).click()
    expect(page.locator("#method")).to_contain_text("forkdesk model fetch")
    page.get_by_text("Record a ruling that answers no question").click()
    page.get_by_label("What it is about").fill("Spending")
    page.get_by_label("Your ruling").fill("Ask above $20.\nAlways.")
    page.get_by_role("button", name="Sign it").click()
    expect(page.locator(".record-title")).to_have_text(["Spending", "Use Redis"])
    assert agent("precedent.search", query="spending")["precedents"][0]["words"] == "Ask above $20.\nAlways."

    page.get_by_label("Ask as an agent would").fill("caching")
    expect(page.locator(".record-title")).to_have_text(["Use Redis"])
    page.get_by_role("link", name="Use Redis").click()
    expect(page.locator("#view")).to_contain_text("Nobody signed it")
    page.get_by_text("Supersede it with").click()
    page.get_by_label("What it is about").fill("No cache")
    page.get_by_label("Your ruling").fill("Measure first.")
    page.get_by_role("button", name="Supersede and sign").click()
    expect(page.locator("#view")).to_contain_text("superseded by No cache")
    assert not agent("precedent.get", id=imported)["precedent"]["in_force"]


def test_on_a_phone_one_tick_makes_a_guideline_and_one_tap_takes_back_what_an_agent_settled(desk, agent, new_page):
    page = new_page(**PHONE)
    join(page, desk.human.device_link())
    fork = agent.ask("Drop the legacy table?", campaign="shop")
    pick(page, fork, "keep")
    tick = card(page, fork).get_by_label("Guideline for shop")
    place = tick.bounding_box()
    tick.check()
    assert tick.bounding_box() == place
    card(page, fork).get_by_label("and everywhere else").check()
    expect(card(page, fork)).to_contain_text("Draft saved")
    page.reload()
    expect(card(page, fork).get_by_label("and everywhere else")).to_be_checked()
    press_sign(page, fork)
    ruling = agent.ruling(fork)
    assert agent("precedent.get", id=ruling["id"])["precedent"]["guideline"] == "everywhere"

    again = agent.ask("Drop the legacy table and its index?", weighs_precedent=True)
    expect(page.locator("#with-askers")).to_contain_text("and its index")
    expect(page).to_have_title("Desk · forkdesk")
    agent("fork.withdraw", id=again["id"], reason="It is the same table.", settled_by=ruling["id"])
    expect(page.locator("#settled")).to_contain_text("Drop the legacy table?")
    assert not axe_findings(page) and not overflows_sideways(page)
    page.get_by_role("button", name="No, ask me").click()
    card(page, again).get_by_role("button", name="Answer as before").click()
    press_sign(page, again)
    eventually(lambda: agent.get(again)["ruling"])

    changed = desk.human.rule(fork, "drop", supersedes=ruling["id"])["ruling"]
    page.locator("#outdated").get_by_role("button", name="Follow the new decision").click()
    expect(page.locator("#outdated")).to_have_count(0)
    assert [agent.get(again)["ruling"][field] for field in ("choices", "cites")] == [["drop"], changed["id"]]

    page.goto(f"{desk.url}/precedent")
    page.get_by_text("1 guideline").click()
    page.get_by_role("button", name="Retire the guideline").click()
    expect(page.locator("#guidelines")).to_have_count(0)


def test_claiming_a_desk_fetches_the_model_and_says_so_when_it_cannot(unclaimed, new_page):
    go_on = threading.Event()

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            content = (ROOT / "target/model" / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content[:50_000_000])
            if len(content) > 50_000_000:
                go_on.wait(60)
                self.wfile.write(content[50_000_000:])

    page = new_page()
    join(page, unclaimed.claim_link, "ada")
    expect(page.locator("#method")).to_contain_text("found by their words alone")
    page.get_by_role("link", name="See why").click()
    with ThreadingHTTPServer(("127.0.0.1", unclaimed.mirror_port), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        page.get_by_role("button", name="Try again now").click()
        expect(page.locator("#method")).to_contain_text("54% of 99 MB")
        go_on.set()
        expect(page.locator("#method")).to_have_count(0)
        mirror.shutdown()
    eventually(lambda: "searching by meaning" in (unclaimed.folder / "log").read_text())
