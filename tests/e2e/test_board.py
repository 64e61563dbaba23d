"""The mission board, with a real git repository."""

import subprocess

import pytest
from browsing import axe_findings, card, overflows_sideways, pick, press_sign
from desk import BINARY
from playwright.sync_api import expect


class Repository:
    def __init__(self, folder, agent):
        self.folder, self.agent = folder, agent
        (folder / "api").mkdir(parents=True)
        self.run("git", "init", "-b", "main")
        (folder / ".forkdesk.toml").write_text('[blocks]\napi = ["api"]\n')
        self.commit("one")

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.agent.env, check=True, capture_output=True).stdout

    def commit(self, content):
        (self.folder / "api/code.txt").write_text(content)
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", content)

    def gate(self, mission):
        printed = self.run(BINARY, "mission", "gate", "--mission", mission, "--", "test", "-s", "api/code.txt")
        return {"id": printed.decode().strip()}

    def phases(self, mission):
        return [letter["phase"] for letter in self.agent("mission.get", mission=mission)["mission"]["letters"]]


@pytest.fixture
def repository(tmp_path, agent):
    return Repository(tmp_path / "shop", agent)


def test_a_moved_boundary_refuses_a_landing_which_is_archived_and_a_second_mission_lands(page, repository):
    board = page.get_by_role("link", name="Board")
    expect(board).to_be_hidden()
    repository.run(BINARY, "block", "hook")
    first = repository.gate("checkout")
    expect(card(page, first)).to_contain_text("by the agent's own report")
    expect(board).to_have_text("Board1")

    repository.commit("two")
    repository.commit("three")
    expect(card(page, first)).to_contain_text("Tested against version 1 of the block, which is now at version 3")
    pick(page, first, "land")
    press_sign(page, first)
    expect(card(page, first).locator(".status")).to_contain_text("Not sent. This was tested against version 1")

    page.get_by_role("button", name="Archive — superseded by newer boundary").click()
    dialog = page.locator("#archive")
    expect(dialog).to_contain_text(
        "Tested against version 1 of the block, which is now at version 3. This receipt cannot land."
    )
    expect(dialog).to_contain_text("last synced just now")
    assert axe_findings(page) == []
    dialog.get_by_role("button", name="Sign and archive").click()
    expect(board).to_have_text("Board")
    assert repository.phases("checkout") == ["executing", "merge_wait", "archived"]

    second = repository.gate("checkout, again")
    board.click()
    page.get_by_role("link", name="checkout, again").click()
    pick(page, second, "land")
    press_sign(page, second)
    expect(page.locator("#letters")).to_contain_text("The receipt is kept, for version 3 of the block.")
    for width in [1280, 390]:
        page.set_viewport_size({"width": width, "height": 800})
        assert axe_findings(page) == [] and not overflows_sideways(page)
    board.click()
    expect(page.locator("#ended .phase")).to_have_text(["landed", "archived"])
    assert axe_findings(page) == [] and not overflows_sideways(page)


def test_of_two_tabs_that_race_one_wins_and_the_other_says_that_the_state_moved(desk, page, repository):
    fork = repository.gate("first")
    other = page.context.new_page()
    other.goto(desk.url)
    other.get_by_role("button", name="Archive", exact=True).click()
    expect(other.locator("#archive")).to_contain_text("Archive anyway?")
    expect(other.locator("#archive")).to_contain_text("This receipt could still land.")
    pick(page, fork, "land")
    press_sign(page, fork)
    expect(card(page, fork)).to_be_hidden()
    other.get_by_role("button", name="Sign and archive").click()
    expect(other.locator("#toast")).to_contain_text("The state moved, so nothing was archived.")
    expect(card(other, fork)).to_be_hidden()
    assert repository.phases("first")[-1] == "landed"

    fork = repository.gate("second")
    other.get_by_role("button", name="Archive", exact=True).click()
    pick(page, fork, "land")
    press_sign(page, fork)
    other.get_by_role("button", name="Sign and archive").click()
    expect(page.locator(".unsent")).to_contain_text("was not sent")
    assert repository.phases("second")[-1] == "archived"
