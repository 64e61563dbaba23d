import time
import types

import pytest
from forkdesk import Action, Call, Desk, Gate
from forkdesk import gate as gate_module
from support import background, card, cards, every_fork


def deploy(env="prod", id="c1", **fields):
    return Call(id, "s1", Action("deploy", {"env": env}), **fields)


def approve(*calls, gate=None, **options):
    return background(Desk(patience=0.2).run, (gate or Gate()).approve(calls, **options))


def test_a_resumed_call_finds_its_fork_and_a_new_one_does_not(human):
    first = approve(deploy(), gate=Gate(campaign="site", high_stakes=["deploy"]))
    fork = human.rule(card(human), "allow")
    assert (fork["title"], fork["campaign"], fork["stakes"]) == ("Call deploy", "site", "high")
    assert first() == approve(deploy(), gate=Gate(campaign="site", high_stakes=["deploy"]))()
    assert first()[0] and len(every_fork(human)) == 1
    second = approve(deploy(id="c2"))
    human.rule(card(human), "deny")
    assert not second()[0]


def test_a_lapsed_grant_is_asked_for_again(human, monkeypatch):
    first = approve(deploy())
    human.rule(card(human), "allow")
    assert first()[0]
    monkeypatch.setattr(gate_module, "time", types.SimpleNamespace(time=lambda: time.time() + 3600))
    second = approve(deploy())
    human.rule(card(human), "deny")
    assert not second()[0]


def test_a_remark_reads_the_same_after_a_resume(human):
    first = approve(deploy())
    human("fork.remark", id=card(human)["id"], words="Why now?")
    assert "not a denial" in first()[0].message
    assert approve(deploy())() == first()


def test_a_withdrawal_allows_nothing(server, human):
    verdicts = approve(deploy())
    server.builder("fork.withdraw", id=card(human)["id"], reason="Overtaken")
    assert not verdicts()[0] and "Overtaken" in verdicts()[0].message


def test_an_expiry_allows_nothing(server, human):
    verdicts = approve(deploy())
    server.builder("fork.revise", id=card(human)["id"], expires_in=1)
    assert not verdicts()[0] and "Nobody answered" in verdicts()[0].message


def test_an_outage_allows_nothing(server):
    server.kill()
    [verdict] = approve(deploy())()
    assert not verdict and "Cannot reach" in verdict.message


def test_a_change_of_mind_before_the_batch_runs_holds(human):
    verdicts = approve(deploy(), deploy("dev", "c2"))
    prod, dev = cards(human, 2)
    ruling = human.rule(prod, "allow")["ruling"]
    time.sleep(0.2)
    human.rule(prod, "deny", supersedes=ruling["id"])
    human.rule(dev, "allow")
    assert [bool(verdict) for verdict in verdicts()] == [False, True]


@pytest.mark.parametrize("config", ["[limits]\nopen_forks_per_agent = 1"])
def test_a_batch_that_must_run_whole_keeps_its_grants_for_one_more_try(human):
    gate = Gate()
    verdicts = approve(deploy(), deploy("dev", "c2"), gate=gate, all_or_none=True)
    time.sleep(0.5)
    human.rule(card(human), "allow")
    assert not any(verdicts()) and "limit_reached" in verdicts()[1].message
    assert approve(deploy(id="c3"), gate=gate)()[0]
    gate.timeout = 0.1
    assert not approve(deploy(id="c4"), gate=gate)()[0]


def test_a_standing_rule_answers_at_once_unless_the_stakes_are_high(human):
    human("standing.add", scope={"effect": "allow", "agent": "builder", "tool": "deploy"})
    assert approve(deploy())()[0]
    [fork] = every_fork(human)
    assert fork["ruling"]["authority"] == "standing" and fork["grant"]["redeemed_at"]
    assert not approve(deploy(id="c2"), gate=Gate(high_stakes=["deploy"], timeout=0.1))()[0]


def test_a_repeated_call_gets_its_denial_back_unless_it_appeals(human):
    first = approve(deploy())
    human.rule(card(human), "deny", words="Never")
    assert "Never" in first()[0].message
    assert approve(deploy(id="c2"))() == first() and len(every_fork(human)) == 1
    assert Desk().ask("Call deploy", action=deploy().action, session="s1", appeal="It is fixed").is_open


def test_a_pause_stops_even_an_allowed_call(human):
    verdicts = approve(deploy())
    fork = card(human)
    human("pause.set", agent="builder", paused=True)
    human.rule(fork, "allow")
    for [verdict] in [verdicts(), approve(deploy(id="c2"))()]:
        assert not verdict and "(paused)" in verdict.message


def test_a_remark_that_a_ruling_followed_still_reaches_the_model(human):
    call, gate = deploy(), Gate()
    waiting = Desk().run(gate._raise(gate_module._Case(call)))
    human("fork.remark", id=waiting.id, words="Only after the backup")
    human.rule(waiting.raw, "allow")
    [verdict] = approve(call, gate=gate)()
    assert verdict and "Only after the backup" in verdict.message
