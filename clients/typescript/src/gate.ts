// Asks the desk about tool calls, and returns those that may run.

import { ForkdeskError } from "./errors.js";
import type { Action, Cancellable } from "./types.js";

/** A tool call that waits for permission. */
export interface Call {
  /** The same when a framework presents this call again, and different for every other call in the session. */
  id: string;
  session: string;
  action: Action;
  /** Whether the caller can run an edited input in place of this one. True by default. */
  editable?: boolean;
  /** Whether the caller can pass on words with a call that runs. If not, the model gets them first and calls again. */
  takesWords?: boolean;
  /** What the human needs to know, as Markdown. */
  context?: string | undefined;
  /** What the model said just before. */
  explanation?: string | undefined;
}

export interface Verdict {
  /** The call to make, with its grant proved and redeemed. Null if nothing may run. */
  action: Action | null;
  /** What to tell the model. Empty for a plain allow. */
  message: string;
  /** What went wrong, if the call was refused for that. */
  error?: string;
}

export interface GateOptions {
  campaign?: string;
  /** The tools for which no standing rule may answer. */
  highStakes?: readonly string[];
  /** The seconds after which an unanswered fork is withdrawn, and its call refused. */
  timeout?: number;
  /** Whether the forks of an aborted or killed caller stay open, for a resumed run to find. */
  resumable?: boolean;
}

export interface ApproveOptions extends Cancellable {
  /** Whether the caller can only run the whole batch. */
  allOrNone?: boolean;
}

/** An unused grant that the program handed back. Only it reads the rest. */
interface Offer {
  session: string;
}

type Approve = (input: object, options: Cancellable) => Promise<{ verdicts: Verdict[]; offers: Offer[] }>;

/** How an agent asks for permission. `Desk.gate` makes one. */
export class Gate {
  readonly #approve: Approve;
  readonly #options: GateOptions;
  #offers: Offer[] = [];

  constructor(approve: Approve, options: GateOptions) {
    this.#approve = approve;
    this.#options = options;
  }

  /** Raises all the calls, waits for each, and redeems those proved to be allowed. Any failure refuses the call. */
  approve<const Calls extends readonly Call[]>(
    calls: Calls,
    options?: ApproveOptions,
  ): Promise<{ -readonly [Index in keyof Calls]: Verdict }>;
  async approve(calls: readonly Call[], { allOrNone, signal }: ApproveOptions = {}): Promise<Verdict[]> {
    if (calls.length === 0) return [];
    const { campaign, highStakes, timeout, resumable } = this.#options;
    // They are taken out, so that two batches at once cannot both use one.
    const offers = this.#offers.filter((offer) => calls.some((call) => call.session === offer.session));
    this.#offers = this.#offers.filter((offer) => !offers.includes(offer));
    const input = {
      calls: calls.map(({ id, session, action, editable = true, takesWords = true, context, explanation }) => {
        return { id, session, action, editable, takes_words: takesWords, context, explanation };
      }),
      campaign,
      high_stakes: highStakes,
      all_or_none: allOrNone,
      offers,
      timeout,
      resumable,
    };
    try {
      const reply = await this.#approve(input, { signal });
      this.#offers.push(...reply.offers);
      return reply.verdicts;
    } catch (error) {
      if (!(error instanceof ForkdeskError)) throw error;
      const message = `This did not go ahead, because the desk gave no permission: ${error.message}`;
      return calls.map(() => ({ action: null, message, error: error.message }));
    }
  }
}
