import asyncio
import os
import signal
import subprocess
import sys
import time

import pytest
from desk import eventually
from forkdesk import Action, AsyncDesk, Call, Desk, Gate
from support import background, card, cards, every_fork, forging, relaying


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


def test_a_lapsed_grant_is_asked_for_again(human, monkeypatch, tmp_path):
    first = approve(deploy())
    human.rule(card(human), "allow")
    assert first()[0]
    (tmp_path / "clock").write_text("3600")
    monkeypatch.setenv("FORKDESK_TEST_CLOCK", str(tmp_path / "clock"))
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
    fork = card(human)
    time.sleep(0.5)
    human.rule(fork, "allow")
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
    cancel(human, resumable=True)
    waiting = card(human)
    human("fork.remark", id=waiting["id"], words="Only after the backup")
    human.rule(waiting, "allow")
    [verdict] = approve(deploy())()
    assert verdict and "Only after the backup" in verdict.message


def test_a_forged_allow_allows_nothing(server, caplog):
    with relaying(server, forging) as url:
        [verdict] = Desk(url).run(Gate().approve([deploy()]))
    assert not verdict and "not proved" in verdict.message and "not proved" in caplog.text


def test_without_the_program_nothing_is_allowed(monkeypatch):
    monkeypatch.setenv("FORKDESK_BINARY", "absent")
    [verdict] = approve(deploy())()
    assert not verdict and "Cannot run absent" in verdict.message


def cancel(human, resumable):
    async def main():
        async with AsyncDesk() as desk:
            running = asyncio.create_task(desk.run(Gate().approve([deploy()], resumable=resumable)))
            await asyncio.to_thread(card, human)
            running.cancel()

    asyncio.run(main())


def test_a_cancelled_call_loses_its_card_and_is_asked_anew_on_a_resume(human):
    cancel(human, resumable=False)
    eventually(lambda: every_fork(human)[0]["status"] == "withdrawn")
    resumed = approve(deploy())
    human.rule(card(human), "allow")
    assert resumed()[0] and len(every_fork(human)) == 2


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state and not state.startswith("Z")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_caller_leaves_no_process_and_no_card(human, stop):
    script = "from forkdesk import *; Desk().run(Gate().approve([Call('c', 's', Action('go', {}))], resumable=False))"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {script}"
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, stderr=subprocess.DEVNULL) as caller:
        card(human)
        [child] = subprocess.check_output(["pgrep", "-P", str(caller.pid)], text=True).split()
        os.killpg(caller.pid, stop)
    eventually(lambda: not is_running(child))
    assert [fork["status"] for fork in every_fork(human)] == ["withdrawn"]
