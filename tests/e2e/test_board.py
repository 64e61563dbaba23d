"""The mission board, with a real git repository."""

import copy
import subprocess

import pytest
from browsing import axe_findings, card, overflows_sideways, pick, press_sign, words
from desk import BINARY
from playwright.sync_api import expect


class Repository:
    def __init__(self, folder, agent):
        self.folder, self.agent = folder, agent
        (folder / "api").mkdir(parents=True)
        self.run("git", "init", "-b", "main")
        (folder / ".forkdesk.toml").write_text('[blocks]\napi = ["api"]\n')
        self.commit("one")

    def worktree(self, branch, agent):
        other = copy.copy(self)
        other.folder, other.agent = self.folder.with_name(branch), agent
        self.run("git", "worktree", "add", "-b", branch, other.folder)
        return other

    def wait(self, fork):
        command = [BINARY, "wait", fork["id"], "--timeout", "60"]
        return subprocess.Popen(command, cwd=self.folder, env=self.agent.env, stderr=subprocess.PIPE, text=True)

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.agent.env, check=True, capture_output=True).stdout

    def commit(self, content, file="api/code.txt"):
        (self.folder / file).write_text(content)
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

    pick(page, first, "land")
    repository.commit("two")
    repository.commit("three")
    expect(card(page, first)).to_contain_text("Tested against version 1 of the block, which is now at version 3")
    expect(card(page, first).locator(".option").first).to_contain_text("needs fresh evidence")
    press_sign(page, first)
    expect(card(page, first).locator(".status")).to_contain_text("Not sent. This was tested against version 1")

    words(page, first).fill("Overtaken by the rewrite.")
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

    assert repository.agent.get(first)["ruling"]["words"] == "Overtaken by the rewrite."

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


def test_the_archive_dialog_says_why_evidence_is_stale_when_its_block_has_not_moved(desk, page, repository):
    cart = repository.worktree("cart", desk.agent("cart"))
    cart.commit("Add cart", "api/cart.txt")
    fork = cart.gate("cart")
    cart.commit("Unchecked", "api/cart.txt")
    cart.run(BINARY, "block", "sync")
    expect(card(page, fork)).to_contain_text("The branch cart moved on")
    card(page, fork).get_by_role("button", name="Archive").click()
    expect(page.locator("#archive")).to_contain_text("now at version 1. The branch cart moved on after the check")
    expect(page.locator("#archive")).to_contain_text("This receipt cannot land.")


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


def test_three_worktrees_are_reviewed_by_line_and_land_or_go_stale(desk, page, repository):
    cart, search, coupons = (repository.worktree(name, desk.agent(name)) for name in ["cart", "search", "coupons"])
    for each in [cart, search, coupons]:
        each.commit(f"Add {each.folder.name}", f"api/{each.folder.name}.txt")
    forks = [each.gate(each.folder.name) for each in [cart, search, coupons]]
    waits = [each.wait(fork) for each, fork in zip([cart, search, coupons], forks, strict=True)]
    page.reload()
    expect(card(page, forks[0]).locator(".commits")).to_contain_text("Add cart")
    expect(page.locator(".comparison.success")).to_have_count(3)

    page.goto(f"{desk.url}/fork/{forks[2]['id']}")
    card(page, forks[2]).locator(".diff ins").click()
    page.get_by_label("Your comment", exact=True).fill("Check the expiry.")
    page.get_by_role("button", name="Keep it").click()
    pick(page, forks[2], "rework")
    press_sign(page, forks[2])
    told = waits[2].communicate()[1]
    assert waits[2].returncode == 3 and "On api/coupons.txt:1," in told and "Check the expiry." in told

    page.goto(desk.url)
    pick(page, forks[0], "land")
    press_sign(page, forks[0])
    assert waits[0].wait() == 0
    repository.run("git", "merge", "cart")
    assert "changed on main" in waits[1].communicate()[1] and waits[1].returncode == 7
    expect(card(page, forks[1]).locator(".comparison.caution")).to_contain_text("shop/api changed on main")
    assert axe_findings(page) == []
