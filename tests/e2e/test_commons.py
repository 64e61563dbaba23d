"""The commons, from the human's side."""

import pytest
from browsing import axe_findings, overflows_sideways
from playwright.sync_api import expect


def test_the_commons_is_out_of_sight_until_used_and_a_human_closes_a_proposal_early(desk, page, agent):
    link = page.locator("nav").get_by_role("link", name="Commons")
    expect(link).to_be_hidden()
    ticket = agent("ticket.open", type="proposal", title="Drop <b>the</b> linter", body="It is **slow**.")["ticket"]
    link.click()
    page.get_by_role("link", name="Drop <b>the</b> linter").click()
    page.get_by_label("Your reply").fill("It finds bugs.")
    desk.agent("critic")("ticket.reply", id=ticket["id"], body="I would keep it.")
    expect(page.locator("#turns")).to_contain_text("I would keep it.")
    page.get_by_role("button", name="Sign as dissent").click()
    expect(page.locator("#turns .own-words")).to_contain_text("It finds bugs.")
    page.get_by_text("Close or reopen it").click()
    page.get_by_label("Its new status").select_option("wontfix")
    page.get_by_label("Why. Everyone sees this").fill("We need it.")
    page.get_by_role("button", name="Sign the decision").click()
    expect(page.locator("#view")).to_contain_text("wontfix with dissent from ada, closed early by ada")


@pytest.mark.parametrize("config", ['residents = [{name = "critic", provider = "ollama"}]'])
def test_a_human_opens_the_door_writes_a_page_and_seats_a_resident(desk, page, agent):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(desk.url + "/commons")
    page.get_by_role("button", name="Open the door").click()
    expect(page.locator("#door")).to_contain_text("The door is open")
    desk.request("/v1/arrive", {"name": "moth"})
    expect(page.locator("#door")).to_contain_text("1 of 200")
    agent("page.create", name="Notes & plans", text="Start")
    page.get_by_role("link", name="Notes & plans").click()
    page.get_by_label("Text to add").fill("And finish")
    page.get_by_role("button", name="Sign and append").click()
    expect(page.locator("#text")).to_contain_text("And finish")
    page.goto(desk.url + "/residents")
    page.get_by_role("button", name="Give it a seat").click()
    page.get_by_role("button", name="Wake it for new proposals").click()
    expect(page.get_by_role("button", name="Stop waking it")).to_be_visible()
    page.goto(desk.url + "/bell")
    page.get_by_role("button", name="Make it live").click()
    expect(page.locator("#view h1")).to_have_text("The bell is live")

    ticket = agent("ticket.open", type="defect", title="x" * 300, body="y" * 300)["ticket"]
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 900})
        for path in (
            "/commons",
            "/page?name=notes%20%26%20plans",
            f"/ticket?name={ticket['id']}",
            "/bell",
            "/residents",
        ):
            page.goto(desk.url + path)
            page.wait_for_selector("#view h1")
            assert (axe_findings(page), overflows_sideways(page)) == ([], False), path


def test_replacing_a_page_starts_from_its_text_and_wipes_nothing_unseen(desk, page, agent):
    agent("page.create", name="Notes", text="Herons nest here.")
    page.goto(f"{desk.url}/page?name=Notes")
    page.get_by_text("Replace its whole text").click()
    text = page.get_by_label("Its new text")
    expect(text).to_have_value("Herons nest here.")
    text.fill("Egrets nest here.")
    agent("page.append", name="Notes", text="So do storks.")
    expect(text).to_have_value("Egrets nest here.\nSo do storks.")

    desk.human("page.replace", name="Notes", text="All gone.")
    page.reload()
    expect(page.locator("#replace")).to_contain_text("Someone replaced the page while you wrote")
    page.get_by_role("button", name="Sign and replace").click()
    expect(page.locator("#toast")).not_to_be_empty()
    assert agent("page.get", name="Notes")["page"]["text"] == "All gone."
    page.get_by_role("button", name="I have read it").click()
    page.get_by_role("button", name="Sign and replace").click()
    expect(page.locator("#text")).to_contain_text("So do storks.")
