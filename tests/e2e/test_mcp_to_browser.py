"""The whole spine: the official MCP client asks, Chromium rules, and the server is killed halfway."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from browsing import card, join, pick, words
from desk import BINARY, OPTIONS, Agent
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

OWN_FORKS = [
    {"key": f"own-{n}", "campaign": "own", "title": f"Keep the {thing}?", "context": "It is *old*.", "options": OPTIONS}
    for n, thing in enumerate(["cache", "queue", "cron job", "staging host", "feature flag", "wiki"])
]


def real_forks():
    folder = os.environ.get("FORKDESK_TEST_DATA")
    if not folder:
        pytest.skip("needs FORKDESK_TEST_DATA")
    return [json.loads(line) for line in (Path(folder) / "forks.jsonl").read_text().splitlines()]


def over_http(agent, **options):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {agent.token}"}, timeout=60, trust_env=False)
    return Client(streamable_http_client(f"{agent.desk.url}/mcp", http_client=http), **options)


def over_stdio(agent, **options):
    return Client(StdioServerParameters(command=BINARY, args=["mcp"], env=agent.env), **options)


async def ask_and_wait(agent, decision):
    """What an agent does: ask, wait until it is no longer open, and start over if the connection breaks."""
    for _ in range(100):
        try:
            async with over_http(agent) as client:
                fork = (await client.call_tool("ask", decision)).structured_content["fork"]
                while fork["status"] == "open":
                    fork = (await client.call_tool("wait", {"id": fork["id"]})).structured_content["fork"]
                return fork["ruling"]
        except Exception:
            await asyncio.sleep(0.5)
    raise AssertionError("the desk never answered")


async def ask_all(agent, asked):
    return await asyncio.wait_for(asyncio.gather(*(ask_and_wait(agent, decision) for decision in asked)), 240)


@pytest.mark.parametrize("forks", [OWN_FORKS.copy, real_forks], ids=["own", "real"])
def test_every_answer_reaches_its_caller_across_a_crash(unclaimed, new_page, forks):
    desk, page, asked = unclaimed, new_page(), forks()
    join(page, desk.claim_link, name="Ada")
    page.get_by_role("link", name="Agents").click()
    page.get_by_label("The new agent's name").fill("architect")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#secret-text")).to_contain_text("fdk_")
    agent = Agent(desk, page.locator("#secret-text").inner_text())
    page.goto(desk.url)

    answers = [([d["options"][n % len(d["options"])]["label"]], f"Ruling {n} — “mine”.") for n, d in enumerate(asked)]
    half = len(asked) // 2
    with ThreadPoolExecutor() as pool:
        rulings = pool.submit(asyncio.run, ask_all(agent, asked))
        expect(page).to_have_title(f"({len(asked)}) Desk · forkdesk")
        forks = {fork["key"]: fork for fork in agent("fork.list")["forks"]}
        for n, (decision, (choices, typed)) in enumerate(zip(asked, answers, strict=True)):
            fork = forks[decision["key"]]
            pick(page, fork, choices[0])
            words(page, fork).fill(typed)
            if n == half:
                expect(page).to_have_title(f"({len(asked) - half}) Desk · forkdesk")
                desk.kill()
                expect(page.locator("#outage")).to_be_visible()
                desk.start()
                expect(page.locator("#outage")).to_be_hidden()
            card(page, fork).locator("[data-act=sign]").press("Enter")
        expect(page.get_by_role("heading", name="Nothing waits")).to_be_visible()
        received = [(ruling["choices"], ruling["words"]) for ruling in rulings.result()]
    assert received == answers
    assert agent("fork.list")["total"] == len(asked)
    expect(page.locator(".uncollected")).to_have_count(0)


@pytest.mark.parametrize("connect", [over_http, over_stdio])
@pytest.mark.parametrize("mode, revision", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_both_transports_speak_both_kinds_of_revision(desk, agent, connect, mode, revision):
    async def converse():
        async with connect(agent, mode=mode) as client:
            assert client.protocol_version == revision
            assert len((await client.list_tools()).tools) == 6
            fork = (await client.call_tool("ask", OWN_FORKS[0])).structured_content["fork"]
            pending = await client.call_tool("wait", {"id": fork["id"], "timeout": 0.1})
            assert not pending.is_error and "Pending" in pending.content[0].text
            if connect is over_stdio:
                desk.kill()
                desk.start()
            desk.human.rule(fork, "drop")
            return (await client.call_tool("wait", {"id": fork["id"]})).structured_content["fork"]["ruling"]

    # In a thread, since the browser's driver may hold this one's event loop.
    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, converse()).result()["choices"] == ["drop"]
