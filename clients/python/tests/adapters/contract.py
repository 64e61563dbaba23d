"""What every adapter must do. Each is driven through its example, by a scripted model."""

import re

import pytest
from forkdesk import Gate
from support import background, card, cards, every_fork, forging, relaying


class Contract:
    """A subclass has `run(turns, gate)`, which returns all that the model was sent.

    A turn is what the model says, then the environments that it deploys to.
    """

    tool = "deploy"
    can_edit = True
    takes_words = True

    @pytest.fixture(autouse=True)
    def capture(self, capsys):
        self.capsys = capsys

    def input(self, env):
        return {"env": env}

    def deployed(self):
        return sorted(re.findall(r"Deployed to (\w+?)(?=Deployed|\n)", self.capsys.readouterr().out))

    def start(self, *turns, **terms):
        return background(self.run, turns, Gate(**terms))

    def test_an_allowed_call_is_redeemed_and_runs(self, human):
        heard = self.start(("The tests pass.", "prod"), campaign="site")
        fork = card(human)
        assert fork["action"] == {"tool": self.tool, "input": self.input("prod")}
        assert (fork["title"], fork["campaign"]) == (f"Call {self.tool}", "site")
        assert fork["source"]["session"] and fork["background"]["explanation"] == "The tests pass."
        assert self.deployed() == []
        human.rule(fork, "allow")
        heard()
        assert self.deployed() == ["prod"]
        assert [bool(each["grant"]["redeemed_at"]) for each in every_fork(human)] == [True]

    def test_words_on_an_allow_reach_the_model(self, human):
        heard = self.start(*[("", "prod")] * (1 if self.takes_words else 2))
        human.rule(card(human), "allow", words="Watch the graphs")
        assert "Watch the graphs" in heard()
        assert self.deployed() == ["prod"] and len(every_fork(human)) == 1

    def test_a_denial_carries_the_words(self, human):
        heard = self.start(("", "prod"))
        human.rule(card(human), "deny", words="Not on a Friday")
        assert "Not on a Friday" in heard()
        assert self.deployed() == []

    def test_an_edit_runs_and_the_human_is_asked_once(self, human):
        heard = self.start(("", "prod"), *[] if self.can_edit else [("", "staging")])
        human.rule(card(human), "allow", action={"tool": self.tool, "input": self.input("staging")})
        assert re.search(r"human edited.{0,140}staging", heard())
        assert self.deployed() == ["staging"] and len(every_fork(human)) == 1

    def test_a_remark_asks_for_an_explanation(self, human):
        heard = self.start(("", "prod"), ("The fix is urgent.", "prod"))
        first = card(human)
        human("fork.remark", id=first["id"], words="Why now?")
        second = card(human, other_than=first)
        assert second["background"]["explanation"] == "The fix is urgent."
        human.rule(second, "allow")
        assert "Why now?" in heard() and "not a denial" in heard()
        assert self.deployed() == ["prod"]

    def test_silence_allows_nothing_and_clears_the_card(self, human):
        assert "Nobody answered" in self.start(("", "prod"), timeout=0.3)()
        assert self.deployed() == []
        assert [each["status"] for each in every_fork(human)] == ["withdrawn"]

    def test_an_error_allows_nothing(self, monkeypatch):
        monkeypatch.setenv("FORKDESK_TOKEN", "wrong")
        assert "unauthenticated" in self.start(("", "prod"))()
        assert self.deployed() == []

    def test_an_allow_that_is_not_proved_allows_nothing(self, server, monkeypatch):
        with relaying(server, forging) as url:
            monkeypatch.setenv("FORKDESK_URL", url)
            assert "not proved" in self.start(("", "prod"))()
        assert self.deployed() == []

    def test_parallel_calls_get_a_ruling_each(self, human):
        heard = self.start(("", "prod", "dev"))
        self.deny_prod_and_allow_dev(human)
        heard()
        assert self.deployed() == ["dev"]

    def deny_prod_and_allow_dev(self, human):
        for fork in reversed(cards(human, 2)):
            human.rule(fork, "allow" if fork["action"]["input"] == self.input("dev") else "deny")
