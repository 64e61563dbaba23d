"""A persona's proposals, from the persona to the desk to their effect."""

import pytest
from browsing import axe_findings, card, overflows_sideways, pick, press_sign
from playwright.sync_api import expect

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
POLICY = """
[bonds]
photos_from = 20
[[gacha.rarities]]
name = "common"
weight = 1
prizes = { tilt = "pose" }
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY)
    return ""


def test_a_proposal_goes_from_an_agent_to_the_desk_to_its_effect(desk, page):
    wren = desk.agent("wren")
    studio = desk.agent("studio")
    desk.human("agent.update", name="studio", capabilities=["execute"])
    expect(page.get_by_role("link", name="Personas")).to_be_hidden()
    wren("persona.update", mood="hopeful")
    wren("gacha.pull")
    proposal = wren("memory.propose", summary="Ada takes her coffee black")["proposal"]
    fork = {"id": proposal["fork"]}
    expect(card(page, fork)).to_contain_text("It becomes one of the persona's lasting memories.")
    card(page, fork).get_by_text("Brought to you by the rule").click()
    expect(card(page, fork)).to_contain_text("weight 0.7 × modifier 1 × mode 1 − risk 0.3")
    expect(page.locator("#presenter-name")).to_have_text("Wren")
    expect(page.locator("#booth img")).to_have_css("rotate", "-8deg")
    assert axe_findings(page) == []

    pick(page, fork, "approve")
    press_sign(page, fork)
    assert wren.ruling(fork)["choices"] == ["approve"]
    assert wren("proposal.get", id=proposal["id"])["proposal"]["state"] == "executed"

    page.get_by_role("link", name="Personas").click()
    page.get_by_role("link", name="wren", exact=True).click()
    expect(page.locator("#headline")).to_contain_text("hopeful")
    expect(page.locator("#memories")).to_contain_text("Ada takes her coffee black")
    page.get_by_role("button", name="Turn photos on").click()
    expect(page.get_by_role("button", name="Turn photos off")).to_be_visible()
    photo = wren("proposal.open", type="photo", summary="By the lake")["proposal"]
    desk.human.rule(wren.get({"id": photo["fork"]}), "approve")
    studio("proposal.claim", id=photo["id"])
    studio("proposal.report", id=photo["id"], outcome="executed", image={"data": PNG, "made_with": "a pinhole"})
    expect(page.locator(".photos img")).to_have_js_property("naturalWidth", 1)
    for width in [1280, 390]:
        page.set_viewport_size({"width": width, "height": 800})
        assert axe_findings(page) == [] and not overflows_sideways(page)
