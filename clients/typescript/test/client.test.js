import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { Desk } from "forkdesk";
import { BINARY } from "../scripts/scratch-desk.js";
import { DEPLOY, forging, openDesk } from "./support.js";

const QUESTION = {
  title: "Drop the legacy column?",
  options: ["keep", "drop"].map((label) => ({ label, text: label })),
};
const APPROVAL = { title: "Call deploy", action: DEPLOY };

test("a question goes through a remark to a ruling, with no program", async (t) => {
  const { human, rule } = await openDesk(t);
  process.env.FORKDESK_BINARY = "absent";
  const desk = await Desk.connect();
  const { fork } = await desk.ask(QUESTION);
  assert.equal((await desk.wait(fork, { timeout: 0.1 })).status, "open");
  await human("fork.remark", { id: fork.id, words: "Who reads it?" });
  for (const named of [fork, fork.id]) assert.equal((await desk.wait(named)).remarks[0]?.words, "Who reads it?");
  await desk.call("fork.remark", { id: fork.id, words: "Nobody" });
  const waiting = desk.wait(fork.id);
  await rule(fork, "drop", { words: "Back it up" });
  const { ruling } = await waiting;
  assert.deepEqual([ruling?.choices, ruling?.words], [["drop"], "Back it up"]);
  assert.deepEqual((await desk.call("fork.list", { uncollected: true })).forks, []);
  await assert.rejects(desk.redeem(fork, DEPLOY), { code: "not_connected", message: /Cannot run absent/ });
});

test("what the types refuse is refused when it runs, too", async (t) => {
  await openDesk(t);
  const desk = await Desk.connect();
  // @ts-expect-error
  await assert.rejects(desk.ask({ ...QUESTION, stakes: "huge" }), { code: "invalid_input" });
  // @ts-expect-error
  await assert.rejects(desk.call("fork.rule", {}), { code: "not_found" });
  for (const options of [{ url: "localhost:1" }, { url: "http://localhost:1/v1" }, { token: "a\nb" }]) {
    await assert.rejects(Desk.connect(options), { code: "not_connected" });
  }
});

test("a lost reply repeats nothing, and a wait outlasts the client's patience", async (t) => {
  const { relay, forks, rule } = await openDesk(t);
  /** @type {string[]} */
  const seen = [];
  const url = await relay(async (operation, input, ask) => {
    const reply = await ask(operation, input);
    const isFirst = !seen.includes(operation);
    seen.push(operation);
    return isFirst ? undefined : reply;
  });
  const { fork } = await (await Desk.connect({ url })).ask(QUESTION);
  assert.equal((await forks()).length, 1);
  await rule(fork, "keep");
  assert.equal((await (await Desk.connect({ url, patience: 0 })).wait(fork)).status, "ruled");
  await assert.rejects((await Desk.connect({ url })).call("leave", {}), { code: "unreachable" });
  assert.equal(seen.filter((operation) => operation === "leave").length, 1);
});

test("an outage, a stranger and an abort each end a wait with an error", async (t) => {
  const { relay } = await openDesk(t);
  const desk = await Desk.connect();
  const { fork } = await desk.ask(QUESTION);
  await assert.rejects(desk.wait(fork, { signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
  for (const [code, reply] of [["unreachable"], ["garbled", "<p>Hello"]]) {
    const other = await Desk.connect({ url: await relay(async () => reply) });
    await assert.rejects(other.wait(fork, { timeout: 0.2 }), { code });
  }
});

test("a grant covers an edit once", async (t) => {
  const { rule } = await openDesk(t);
  const desk = await Desk.connect();
  const { fork } = await desk.ask(APPROVAL);
  const edit = { tool: "deploy", input: { env: "dev" } };
  await rule(fork, "allow", { action: edit });
  const ruled = await desk.wait(fork);
  await assert.rejects(desk.redeem(ruled, DEPLOY), { code: "action_differs" });
  assert.ok((await desk.redeem(ruled, edit)).grant?.redeemed_at);
  await assert.rejects(desk.redeem(ruled, edit), { code: "already_redeemed" });
});

test("neither a forged allow nor an earlier request's is redeemed", async (t) => {
  const { relay, rule } = await openDesk(t);
  await rule((await (await Desk.connect()).ask({ ...APPROVAL, key: "earlier" })).fork, "allow");
  /** @type {import("./support.js").Lie} */
  const replaying = (name, input, ask) => ask(name, name === "fork.raise" ? { ...input, key: "earlier" } : input);
  for (const lie of [forging, replaying]) {
    const desk = await Desk.connect({ url: await relay(lie) });
    const fork = await desk.wait((await desk.ask(APPROVAL)).fork);
    assert.deepEqual(fork.ruling?.choices, ["allow"]);
    await assert.rejects(desk.redeem(fork, DEPLOY), { code: "unproved" });
  }
});

test("a harness's saved token is found, and goes only to its own desk", async (t) => {
  const { url, card, rule, relay } = await openDesk(t);
  delete process.env.FORKDESK_URL;
  delete process.env.FORKDESK_TOKEN;
  const pairing = promisify(execFile)(BINARY, [
    "connect",
    "--url",
    url,
    "--name",
    "paired",
    "--profile",
    "claude-code",
  ]);
  await rule(await card(), "allow");
  await pairing;
  assert.equal((await (await Desk.connect()).ask(QUESTION)).fork.asker, "paired");
  await assert.rejects(Desk.connect({ url: await relay(forging) }), { code: "not_connected" });
});
