import asyncio
import json
import subprocess
import time
from pathlib import Path

import httpx
import pytest
from desk import BINARY, eventually
from forkdesk import Action, AsyncDesk, Desk, Fork, Garbled, Gate, NotConnected, Refused, Unproved, Unreachable
from forkdesk.steps import KEYED, UNREPEATABLE
from forkdesk.wire import Exchange
from support import background, card, every_fork, example, forging, relaying, serving

OPTIONS = {"keep": "Keep it", "drop": "Drop it"}
DEPLOY = Action("deploy", {"env": "prod"})


class Awaited:
    """An `AsyncDesk` behind blocking methods, so that both clients take the same tests."""

    def __init__(self, **settings):
        self.settings = settings

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            async with AsyncDesk(**self.settings) as desk:
                return await getattr(desk, name)(*args, **kwargs)

        return lambda *args, **kwargs: asyncio.run(call(*args, **kwargs))


@pytest.fixture(params=[Desk, Awaited])
def connect(request):
    return request.param


def test_a_question_goes_through_remark_ruling_news_and_precedent(connect, human):
    desk = connect()
    fork = desk.ask("Drop the legacy column?", OPTIONS, session="s1", stakes="high")
    assert desk.wait(fork, timeout=0.1).is_open
    human("fork.remark", id=fork.id, words="Who reads it?")
    assert desk.wait(fork).remark.words == desk.wait(fork.id).remark.words == "Who reads it?"
    desk.remark(fork, "Nobody")
    fork = desk.revise(fork, context="Nobody does.")
    assert fork.remark is None
    human.rule(fork.raw, "drop", words="Back it up")
    ruling = desk.wait(fork).ruling
    assert (ruling.choices, ruling.words, ruling.authority) == (["drop"], "Back it up", "operator")
    assert desk.news(session="s1").rulings == [(fork.id, ruling)]
    assert [hit.words for hit in desk.precedents("legacy column")] == ["Back it up"]
    again = desk.ask("Drop the legacy column now?", OPTIONS)
    assert [hit.fork for hit in again.precedents] == [fork.id]
    assert desk.withdraw(again, "Settled").closed.how == "withdrawn"
    assert [each.id for each in desk.forks(limit=1)] == [fork.id, again.id]


def test_a_grant_covers_an_edit_once(connect, human):
    desk = connect()
    fork = desk.ask("Call deploy", action=DEPLOY)
    human.rule(fork.raw, "allow", action={"tool": "deploy", "input": {"env": "dev"}})
    edit = desk.wait(fork).allowed_action
    with pytest.raises(Refused, match="action_differs"):
        desk.redeem(fork, DEPLOY)
    assert desk.redeem(fork, edit).grant.redeemed_at
    with pytest.raises(Refused) as refusal:
        desk.redeem(fork, edit)
    assert refusal.value.code == "already_redeemed"


def test_a_forged_allow_is_not_redeemed(connect, server):
    with relaying(server, forging) as url:
        desk = connect(url=url)
        fork = desk.wait(desk.ask("Call deploy", action=DEPLOY))
        assert fork.allowed_action == DEPLOY
        for named, action in [(fork, DEPLOY), (fork.id, DEPLOY), (fork, Action("deploy", {}))]:
            with pytest.raises(Unproved):
                desk.redeem(named, action)


def test_an_allow_of_an_earlier_request_is_not_redeemed(connect, server, human):
    earlier = human.rule(server.builder.ask("Call deploy", action=DEPLOY.to_json(), key="earlier"), "allow")

    def replay(operation, input, ask):
        return ask({**input, "key": "earlier"} if operation == "fork.raise" else input)

    with relaying(server, replay) as url, pytest.raises(Unproved, match="another request"):
        desk = connect(url=url)
        desk.redeem(desk.wait(desk.ask("Call deploy", action=DEPLOY)), DEPLOY)
    assert not server.builder.get(earlier)["grant"]["redeemed_at"]


def test_only_approvals_and_saved_connections_need_the_program(connect, monkeypatch):
    monkeypatch.delenv("FORKDESK_BINARY")
    monkeypatch.setenv("PATH", "")
    fork = connect().wait(connect().ask("Call deploy", action=DEPLOY), timeout=0)
    with pytest.raises(NotConnected, match="Cannot find the `forkdesk` program"):
        connect().redeem(fork, DEPLOY)
    monkeypatch.setenv("PATH", str(Path(BINARY).parent))
    with pytest.raises(Refused, match="not_allowed"):
        connect().redeem(fork, DEPLOY)


def test_a_wait_rides_out_a_restart_longer_than_the_clients_patience(connect, server, human):
    desk = connect(patience=0)
    fork = desk.ask("Drop it?", OPTIONS)
    waited = background(desk.wait, fork)
    time.sleep(0.2)
    server.kill()
    with pytest.raises(Unreachable):
        desk.wait(fork, timeout=0.3)
    server.start()
    human.rule(fork.raw, "keep")
    assert waited().ruling.choices == ["keep"]


def test_a_lost_reply_repeats_nothing(connect, server, human):
    seen = []

    def lose_first_replies(operation, input, ask):
        reply = ask(input)
        seen.append(operation)
        return reply if seen.count(operation) > 1 or operation == "whoami" else None

    with relaying(server, lose_first_replies) as url:
        desk = connect(url=url)
        fork = desk.ask("Call deploy", action=DEPLOY)
        human("fork.remark", id=fork.id, words="Why?")
        assert desk.wait(fork, timeout=5).remark.words == "Why?"
        human.rule(fork.raw, "allow")
        assert desk.redeem(fork, DEPLOY).grant.redeemed_at
    assert seen.count("fork.raise") == seen.count("fork.redeem") == 2 and len(every_fork(human)) == 1


def test_retries_follow_what_the_desk_declares(connect, server):
    declared = httpx.get(f"{server.url}/v1", trust_env=False).json()["operations"]
    assert {name for name, about in declared.items() if about["retry"] == "key"} == KEYED
    assert {name for name, about in declared.items() if about["retry"] == "never"} == UNREPEATABLE
    seen = []

    def lose_first_replies(path, body):
        reply = server.builder(path.removeprefix("/v1/"), **json.loads(body))
        seen.append(path)
        return (200, "application/json", json.dumps(reply)) if seen.count(path) > 1 else None

    with serving(lose_first_replies) as url:
        desk = connect(url=url)
        desk.call("page.create", name="Notes", text="One.")
        assert desk.call("page.append", name="Notes", text="Two.")["page"]["bytes"] == len("One.Two.")
        with pytest.raises(Unreachable):
            desk.call("leave")
    assert seen.count("/v1/leave") == 1


def test_an_answer_is_collected_only_once_it_has_arrived(connect, human, monkeypatch):
    fork = connect().ask("Drop it?", OPTIONS)
    human.rule(fork.raw, "keep")

    with monkeypatch.context() as lossy, pytest.raises(Unreachable):
        lossy.setattr(Exchange, "_read", lambda *_: Unreachable("The reply was lost."))
        connect(patience=0).get(fork)
    assert len(connect().forks(uncollected=True)) == 1
    assert connect().wait(fork).ruling.choices == ["keep"]
    assert connect().forks(uncollected=True) == []


@pytest.mark.parametrize(("status", "error"), [(200, Garbled), (404, Garbled), (502, Unreachable)])
def test_what_is_not_a_desk_is_an_error(status, error):
    with serving(lambda *_: (status, "text/html", "<p>Hello")) as url, pytest.raises(error):
        Desk(url, patience=0).get("f-1")


def test_loopback_takes_no_proxy(connect, monkeypatch):
    proxied = []
    with serving(lambda path, _: proxied.append(path)) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("all_proxy", proxy)
        assert connect(patience=0).forks() == []
    assert not proxied


@pytest.mark.parametrize("profile", ["default", "claude-code"])
def test_a_saved_token_is_found_and_goes_only_to_its_own_desk(server, human, monkeypatch, profile):
    command = [BINARY, "connect", "--url", server.url, "--name", "paired", "--profile", profile]
    paired = background(subprocess.run, command, env=server.env, capture_output=True, check=True, timeout=50)
    human.rule(card(human), "allow")
    paired()
    monkeypatch.delenv("FORKDESK_URL")
    monkeypatch.delenv("FORKDESK_TOKEN")
    assert Desk().ask("Drop it?", OPTIONS).raw["asker"] == "paired"
    assert Desk(server.url + "/").forks()
    for settings in [{"url": f"http://127.0.0.1:{server.port}"}, {"profile": "other"}, {"profile": "../default"}]:
        with pytest.raises(NotConnected):
            Desk(**settings)


@pytest.mark.parametrize("settings", [{"url": "localhost:1"}, {"url": "http://localhost/v1"}, {"token": "a\nb"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(NotConnected):
        Desk(**settings)


def test_a_newer_desks_reply_still_reads():
    raw = Desk().ask("Drop it?", OPTIONS).raw
    closed = {"how": "novel", "by": "ada", "reason": "", "extra": 1}
    assert Fork.read({**raw, "status": "novel", "extra": 1, "closed": closed}).closed.how == "novel"


def test_the_example(human):
    output = example("ask.py")
    human("fork.remark", id=card(human)["id"], words="Who reads it?")
    eventually(lambda: card(human).get("context"))
    human.rule(card(human), "drop", words="Go")
    assert output() == "Ruled: drop Go\n"


def test_a_duplicate_points_to_its_original(human):
    desk = Desk()
    original, copy = desk.ask("Drop it?", OPTIONS), desk.ask("Shall I drop it?", OPTIONS)
    human("fork.decline", id=copy.id, shown=copy.raw["shown"], duplicate_of=original.id)
    ended = desk.wait(copy)
    assert (ended.ruling, ended.closed.how, ended.closed.see) == (None, "duplicate", original.id)
    assert desk.news().closed == [(copy.id, ended.closed)]


def test_files_go_by_path_and_values_comments_and_files_come_back(connect, human, tmp_path):
    desk, project = connect(), Path.cwd()
    for name in ["a/shot.txt", "b/shot.txt", "notes.md", ".env", "../.ssh/id"]:
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(f"In {name}")
    (project / "innocent.txt").symlink_to("../.ssh/id")
    for risky in [".env", "innocent.txt"]:
        with pytest.raises(Refused, match="marked risk"):
            desk.ask("Which?", attachments=[risky])
    form = {"type": "object", "properties": {"seconds": {"type": "integer"}}}
    on_options = {"keep": ["a/shot.txt"], "drop": [project / "b/shot.txt"]}
    fork = desk.ask("Which?", OPTIONS, form=form, attachments=["notes.md"], option_attachments=on_options)
    assert [option["attachments"][0]["name"] for option in fork.raw["options"]] == ["shot.txt", "shot-2.txt"]
    comment = {"on": "shot-2.txt", "line": 1, "words": "This one."}
    human.rule(
        fork.raw, "drop", values={"seconds": 45}, comments=[comment], attachments=[{"name": "../x", "data": "eHl6"}]
    )
    ruled = desk.wait(fork)
    assert (ruled.ruling.values, ruled.ruling.comments[0].quote) == ({"seconds": 45}, "In b/shot.txt")
    assert '"In b/shot.txt"\nThe human comments: This one.' in desk.run(Gate().answer(ruled))[1]
    saved = desk.save(ruled.ruling.attachments[0], tmp_path)
    assert (saved.parent, saved.read_text()) == (tmp_path, "xyz")
