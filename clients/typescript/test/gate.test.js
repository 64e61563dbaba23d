import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { test } from "node:test";
import { Desk } from "forkdesk";
import { DEPLOY, eventually, forging, openDesk } from "./support.js";

const CALL = { id: "c1", session: "s1", action: DEPLOY };

test("an edit that the caller cannot apply is kept for the model's next call", async (t) => {
  const { card, rule, forks } = await openDesk(t);
  const gate = (await Desk.connect()).gate({ campaign: "site", highStakes: ["deploy"] });
  const first = gate.approve([{ ...CALL, editable: false, explanation: "The tests pass." }]);
  const fork = await card();
  assert.deepEqual([fork.campaign, fork.stakes, fork.background?.explanation], ["site", "high", "The tests pass."]);
  const edit = { tool: "deploy", input: { env: "dev" } };
  await rule(fork, "allow", { action: edit });
  const [refused] = await first;
  assert.equal(refused.action, null);
  assert.match(refused.message, /human edited.*"dev"/);
  assert.deepEqual(await gate.approve([{ ...CALL, id: "c2", action: edit }]), [{ action: edit, message: "" }]);
  assert.equal((await forks()).length, 1);
});

test("silence, a forged allow and a missing program each allow nothing", async (t) => {
  const { relay } = await openDesk(t);
  /** @type {(desk: Desk, id: string, why: RegExp) => Promise<void>} */
  const refuses = async (desk, id, why) => {
    const [verdict] = await desk.gate({ timeout: 0.1 }).approve([{ ...CALL, id }]);
    assert.equal(verdict.action, null);
    assert.match(verdict.message, why);
  };
  await refuses(await Desk.connect(), "c1", /Nobody answered/);
  await refuses(await Desk.connect({ url: await relay(forging) }), "c2", /not proved/);
  process.env.FORKDESK_BINARY = "absent";
  await refuses(await Desk.connect(), "c3", /Cannot run absent/);
});

test("an aborted call takes its card with it", async (t) => {
  const { card, forks } = await openDesk(t);
  const stop = new AbortController();
  const approving = (await Desk.connect()).gate().approve([CALL], { signal: stop.signal });
  await card();
  stop.abort();
  await assert.rejects(approving, { name: "AbortError" });
  assert.equal((await forks())[0]?.status, "withdrawn");
});

test("so does a caller that is killed", async (t) => {
  const { card, forks } = await openDesk(t);
  const script = `const { Desk } = await import("${new URL("../dist/index.js", import.meta.url)}");
    await (await Desk.connect()).gate().approve([${JSON.stringify(CALL)}]);`;
  const caller = spawn(process.execPath, ["--input-type=module", "--eval", script]);
  await card().finally(() => caller.kill("SIGKILL"));
  await eventually(async () => (await forks())[0]?.status === "withdrawn");
});
