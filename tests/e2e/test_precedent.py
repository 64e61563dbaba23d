"""Precedent on the page."""

from browsing import card, press_sign, words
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
