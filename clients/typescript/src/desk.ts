import { randomUUID } from "node:crypto";
import { find } from "./connection.js";
import { ForkdeskError } from "./errors.js";
import { Gate, type GateOptions } from "./gate.js";
import { RETRIES } from "./generated/retries.js";
import { step } from "./program.js";
import type { Action, Cancellable, Connection, Fork, Input, Operation, Output } from "./types.js";
import { deadline, secondsLeft, send } from "./wire.js";

/** A wait is split into requests of this length, so that a proxy does not close it as idle. */
const POLL_SECONDS = 30;

export interface DeskOptions extends Partial<Connection> {
  /** The seconds for which a request is tried again while the desk is unreachable or busy. 30 by default. */
  patience?: number;
}

export interface WaitOptions extends Cancellable {
  /** The most seconds to wait. */
  timeout?: number;
}

export interface RedeemOptions extends Cancellable {
  /** A retry key: redeeming again with the same one succeeds again. */
  key?: string;
}

export class Desk {
  readonly #connection: Connection;
  readonly #patience: number;
  /** The retry key that each fork was raised with, which its receipt must name. A fork's `key` is the desk's word. */
  readonly #sentKeys = new WeakMap<Fork, string | undefined>();

  private constructor(connection: Connection, patience: number) {
    this.#connection = connection;
    this.#patience = patience;
  }

  /** What is not given comes from `FORKDESK_URL` and `FORKDESK_TOKEN`, then from what `forkdesk connect` saved. */
  static async connect({ patience = 30, ...given }: DeskOptions = {}): Promise<Desk> {
    return new Desk(await find(given), patience);
  }

  /** Calls any operation. This checks no receipt, so use `redeem` or a gate before a tool call. */
  async call<O extends Operation>(operation: O, input: Input<O>, options: Cancellable = {}): Promise<Output<O>> {
    if (!Object.hasOwn(RETRIES, operation)) {
      throw new ForkdeskError("not_found", `This client knows no operation "${operation}" that an agent can call.`);
    }
    return (await send(this.#connection, operation, input, deadline(this.#patience), options)) as Output<O>;
  }

  /** Raises a question or an approval, and returns at once, with related earlier rulings. */
  async ask(input: Input<"fork.raise">, options?: Cancellable): Promise<Output<"fork.raise">> {
    const key = input.key ?? randomUUID();
    const raised = await this.call("fork.raise", { ...input, key }, options);
    this.#sentKeys.set(raised.fork, key);
    return raised;
  }

  /**
   * Waits until the fork ends or the human remarks, through any restart of the desk. After `timeout` it returns the
   * fork still open, or rejects if the desk is down.
   */
  async wait(fork: Fork | string, { timeout = Infinity, signal }: WaitOptions = {}): Promise<Fork> {
    const until = deadline(timeout);
    const { id, seq, status } = typeof fork === "string" ? { id: fork, seq: 0, status: undefined } : fork;
    let after = seq;
    let latest = status === "open" ? undefined : (await this.call("fork.get", { id }, { signal })).fork;
    // Of a fork's earlier remarks, only one that is still unanswered is news.
    if (latest) after = latest.seq - 1;
    const hasNews = (now: Fork) => now.status !== "open" || now.remarks.some((each) => each.human && each.seq > after);
    while (!latest || !(hasNews(latest) || !secondsLeft(until))) {
      // With `after`, a remark whose reply was lost is delivered again.
      const poll = { id, after: latest?.seq ?? after, timeout: Math.min(secondsLeft(until), POLL_SECONDS) };
      ({ fork: latest } = (await send(this.#connection, "fork.wait", poll, until, { signal })) as Output<"fork.wait">);
    }
    this.#sentKeys.set(latest, this.#sentKey(fork));
    return latest;
  }

  /** Checks an approval's receipt, and uses up its grant. Make the call only if this resolves. */
  async redeem(fork: Fork | string, action: Action, { key, signal }: RedeemOptions = {}): Promise<Fork> {
    const redeem = { id: typeof fork === "string" ? fork : fork.id, action, key };
    const input = { redeem, sent_key: this.#sentKey(fork), patience: this.#patience };
    return (await step<{ fork: Fork }>("redeem", input, this.#connection, { signal })).fork;
  }

  /** A gate for an agent's tool calls. Keep one for a whole run, since it remembers unused grants. */
  gate(options: GateOptions = {}): Gate {
    const patience = this.#patience;
    return new Gate((input, cancel) => step("approve", { ...input, patience }, this.#connection, cancel), options);
  }

  #sentKey(fork: Fork | string): string | undefined {
    return typeof fork === "string" ? undefined : this.#sentKeys.get(fork);
  }
}
