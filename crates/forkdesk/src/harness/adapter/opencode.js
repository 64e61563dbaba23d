/**
 * forkdesk's plugin for OpenCode. `forkdesk connect opencode` writes this file anew, so edits here are lost.
 *
 * It decides nothing. It hands each event to `forkdesk hook`, and does what the reply says.
 */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** @type {{program: string, profile: string, gate: string | null}} */
const SETTINGS = { program: "forkdesk", profile: "opencode", gate: null };

/**
 * @typedef {object} Reply
 * @property {boolean} [allow] Let the call run.
 * @property {string} [deny] Refuse it, and tell the model this.
 * @property {boolean} [halt] End the turn too.
 * @property {Record<string, string>} [answers] The answer to each question.
 * @property {object} [input] Use this input for the call.
 * @property {string} [text] For the model.
 * @property {string} [shown] For whoever watches the terminal.
 * @property {string} [ring] Start a turn with this prompt.
 * @property {string} [failure] The hook gave no reply, for this reason.
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} rootId The session that the human started, if this is a subagent's.
 * @property {string} [subagent]
 * @property {string} [title]
 * @property {string} [task] What the human typed last.
 * @property {string} [said] What the model has said since its last call.
 * @property {object} [setup] The agent and the model of its last prompt, with which it is woken.
 * @property {string[]} untold Text for the model, which goes with the next prompt or result.
 * @property {{name: string, data?: {message?: string}}} [error] What is ending its turn.
 * @property {boolean} [hasStarted]
 * @property {boolean} [isWorking]
 * @property {boolean} [isWatched]
 * @property {Map<string, Call>} calls
 * @property {Promise<Reply>} [afterCall] The hook of the last call that ended.
 * @property {number} undecided How many of its requests wait for an answer.
 * @property {{id: string, call: Call, deny: string}[]} denials Those that OpenCode has not been told of yet.
 * @property {boolean} [isCutShort] Its turn is ending only because several calls were denied.
 */

/** @typedef {{tool: string, args: any, isAllowed?: boolean, result?: string}} Call */

/** @param {string} matcher One that cannot be read holds every call, where an error would switch the plugin off. */
function patternOf(matcher) {
  try {
    return new RegExp(`^(?:${matcher})$`);
  } catch {
    return /^/;
  }
}

/** @param {{client: any, directory: string}} opencode */
export const Forkdesk = async ({ client, directory }) => {
  const gate = SETTINGS.gate && patternOf(SETTINGS.gate);
  /** @type {Map<string, Promise<Session>>} */
  const sessions = new Map();
  /** The requests that a hook is waiting on, by their ids. @type {Map<string, AbortController>} */
  const requests = new Map();
  /** The plugin's own client has no call for some routes, and none that gives a denial its message. */
  const post = (/** @type {string} */ url, /** @type {object} */ body) => client._client.post({ url, body });

  /** @param {string} id */
  function sessionOf(id) {
    const find = async () => {
      const { parentID, agent } = (await client.session.get({ path: { id } })).data ?? {};
      const rootId = parentID ? (await sessionOf(parentID)).rootId : id;
      return {
        id,
        rootId,
        subagent: parentID && (agent ?? "subagent"),
        untold: [],
        calls: new Map(),
        undecided: 0,
        denials: [],
      };
    };
    /** @type {Promise<Session>} */
    const session = sessions.get(id) ?? find();
    sessions.set(id, session);
    return session;
  }

  /**
   * @param {Session} session
   * @param {string} name
   * @param {object} [fields]
   * @param {{flag?: string, signal?: AbortSignal}} [options]
   * @returns {Promise<Reply>}
   */
  function hook(session, name, fields, { flag, signal } = {}) {
    const args = ["hook", "opencode", "--profile", SETTINGS.profile, ...(flag ? [flag] : [])];
    const event = {
      hook_event_name: name,
      session_id: session.rootId,
      cwd: directory,
      ...(session.subagent && { agent_id: session.id, agent_type: session.subagent }),
      ...{ task: session.task, explanation: session.said, session_title: session.title, ...fields },
    };
    return new Promise((resolve) => {
      const child = spawn(SETTINGS.program, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true, signal });
      child.on("error", (error) => resolve({ failure: error.message }));
      child.on("close", () => resolve({ failure: "it ended with no reply" }));
      child.stdin.on("error", () => {}).end(JSON.stringify(event));
      /** @type {Reply | undefined} */
      let last;
      const lines = createInterface({ input: child.stdout });
      lines.on("line", (line) => {
        last = /** @type {Reply} */ (JSON.parse(line));
        if (last.ring) void prompt(session, last.ring);
        if (last.shown) void client.tui.showToast({ body: { message: last.shown, variant: "info" } });
      });
      // After its reply a hook tells the desk what it passed on, and the next hook must not come before that.
      child.prependListener("close", () => last && resolve(last));
    });
  }

  /**
   * @param {Session} session
   * @param {string} text
   */
  function prompt(session, text) {
    const body = { ...session.setup, parts: [{ type: "text", text, synthetic: true }] };
    return post(`/session/${session.id}/prompt_async`, body);
  }

  /** @param {Session} session */
  const halt = (session) => void client.session.abort({ path: { id: session.rootId } });

  /**
   * @param {Session} session
   * @param {string} source
   */
  async function start(session, source) {
    const { text } = await hook(session, "SessionStart", { source });
    if (text) session.untold.push(text);
  }

  /** @param {Session} session */
  async function watch(session) {
    if (session.isWatched) return;
    session.isWatched = true;
    await hook(session, "UserPromptSubmit", {}, { flag: "--watch" });
    session.isWatched = false;
  }

  /**
   * Puts a request to the desk. Its dialog in the terminal is live too, and the first answer wins.
   * @param {Session} session
   * @param {string} id
   * @param {Call} call
   */
  async function ask(session, id, { tool, args }) {
    const { signal } = requests.get(id) ?? {};
    if (!signal) return {};
    const reply = await hook(session, "PermissionRequest", { tool_name: tool, tool_input: args }, { signal });
    if (reply.halt) halt(session);
    return requests.delete(id) ? reply : {};
  }

  /**
   * OpenCode takes one rejection for all of a session's open requests, so this waits until the rest are decided.
   * @param {Session} session
   */
  async function reject(session) {
    const denials = session.denials.splice(0);
    if (!denials[0]) return;
    session.isCutShort = denials.length > 1;
    const named = denials.map(({ call, deny }) => `${call.tool} ${JSON.stringify(call.args).slice(0, 200)}\n${deny}`);
    const message = session.isCutShort ? named.join("\n\n") : denials[0].deny;
    await post(`/permission/${denials[0].id}/reply`, { reply: "reject", message });
  }

  /** @type {Record<string, (session: Session, event: any) => unknown>} */
  const events = {
    async "permission.asked"(session, { id, permission, patterns, metadata, tool }) {
      // A loop is no fault of the call in hand, so no rule for that call may answer for it.
      const made = permission === "doom_loop" ? undefined : session.calls.get(tool?.callID);
      const call = made ?? { tool: `permission: ${permission}`, args: { patterns, ...metadata } };
      // One call can need several permissions, and the human has ruled on the whole of it.
      session.undecided += 1;
      const { allow, deny } = call.isAllowed ? { allow: true, deny: undefined } : await ask(session, id, call);
      call.isAllowed = allow;
      if (allow) await post(`/permission/${id}/reply`, { reply: "once" });
      else if (deny) session.denials.push({ id, call, deny });
      session.undecided -= 1;
      if (!session.undecided) await reject(session);
    },
    async "question.asked"(session, { id, questions, tool }) {
      const call = session.calls.get(tool?.callID);
      if (call?.tool !== "question") return;
      const { answers, text, deny, halt } = await ask(session, id, call);
      if (halt || !(answers || deny)) return;
      // The tool would say that the user answered, with no room for their notes or for anything but an answer.
      call.result = text ?? deny;
      const given = questions.map((/** @type {any} */ { question }) => (answers ? [answers[question]] : []));
      await post(`/question/${id}/reply`, { answers: given });
    },
    "message.part.updated"(session, { part }) {
      if (part.type === "text" && part.time) session.said = part.text;
    },
    "session.updated"(session, { info }) {
      if (!info.title.startsWith("New session - ")) session.title = info.title;
    },
    "session.compacted": (session) => start(session, "compact"),
    "session.error": (session, { error }) => Object.assign(session, { error }),
    "session.status"(session, { status }) {
      // It has got over its error, as it does by compacting.
      if (status.type === "busy") Object.assign(session, { isWorking: true, error: undefined });
    },
    async "session.idle"(session) {
      const { isWorking, isCutShort, error, said } = session;
      Object.assign(session, { isWorking: false, isCutShort: false, error: undefined });
      session.calls.clear();
      if (!isWorking || !session.hasStarted) return;
      // That hook reports work, which must not be the desk's last word on a turn that has ended.
      await session.afterCall;
      if (error?.name === "MessageAbortedError") return hook(session, "Interrupt");
      if (error) return hook(session, "StopFailure", { error: error.data?.message ?? error.name });
      if (isCutShort) return prompt(session, "[forkdesk] Those calls were denied, for the reasons given. Go on.");
      const { text } = await hook(session, "Stop", { last_assistant_message: said });
      if (text) await prompt(session, text);
    },
    "session.deleted": end,
  };

  /** @param {Session} session */
  async function end(session) {
    sessions.delete(session.id);
    if (session.hasStarted) await hook(session, "SessionEnd");
  }

  return {
    /** @param {any} config */
    async config(config) {
      const command = [SETTINGS.program, "mcp", "--profile", SETTINGS.profile];
      config.mcp = { forkdesk: { type: "local", command }, ...config.mcp };
    },

    /** @param {{event: {type: string, properties: any}}} _ */
    async event({ event: { type, properties } }) {
      if (type.endsWith(".asked")) requests.set(properties.id, new AbortController());
      if (["permission.replied", "question.rejected"].includes(type)) requests.get(properties.requestID)?.abort();
      if (properties?.requestID) requests.delete(properties.requestID);
      const handle = events[type];
      if (handle && properties.sessionID) void sessionOf(properties.sessionID).then((it) => handle(it, properties));
    },

    /**
     * @param {{sessionID: string}} input
     * @param {{message: any, parts: any[]}} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID);
      const texts = parts.filter(({ type }) => type === "text");
      const typed = texts.filter(({ synthetic }) => !synthetic).map(({ text }) => text);
      Object.assign(session, { task: typed.join("\n") || session.task, said: undefined });
      if (session.subagent) return;
      const { providerID, modelID, variant } = message.model;
      session.setup = { agent: message.agent, model: { providerID, modelID }, variant };
      if (!session.hasStarted) {
        session.hasStarted = true;
        await start(session, "startup");
      }
      void watch(session);
      // The hook knows its own prompts, and nothing else that was not typed may pass for the session's task.
      const words = typed.join("\n") || texts.find(({ text }) => text.startsWith("[forkdesk]"))?.text;
      const { text, deny } = await hook(session, "UserPromptSubmit", { prompt: words });
      if (deny) throw new Error(deny);
      const told = [...session.untold.splice(0), ...(text ? [text] : [])].join("\n\n");
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}f`;
      if (told) parts.push({ id, sessionID, messageID: message.id, type: "text", text: told, synthetic: true });
    },

    /**
     * @param {{tool: string, sessionID: string, callID: string}} input
     * @param {{args: any}} output
     */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const session = await sessionOf(sessionID);
      /** @type {Call} */
      const call = { tool, args };
      session.calls.set(callID, call);
      const fields = { tool_name: tool, tool_input: args };
      const isGated = gate && tool !== "question" && gate.test(tool);
      let reply = await hook(session, "PreToolUse", fields, { flag: "--step" });
      if (!reply.deny && (isGated || tool === "forkdesk_ask")) {
        reply = await hook(session, "PreToolUse", fields);
        if (isGated && reply.failure) throw new Error(`forkdesk gave no ruling (${reply.failure}). Tell the human.`);
        call.isAllowed = reply.allow;
      }
      if (reply.halt) halt(session);
      if (reply.deny) throw new Error(reply.deny);
      // OpenCode keeps this very object, so a new one would change nothing.
      Object.assign(args, reply.input);
    },

    /**
     * @param {{tool: string, sessionID: string, callID: string, args: any}} input
     * @param {{output?: string, content?: object[], metadata?: any}} result
     */
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const session = await sessionOf(sessionID);
      // An interrupted call can end after its turn has.
      if (!session.calls.has(callID)) return;
      result.output = session.calls.get(callID)?.result ?? result.output;
      session.calls.delete(callID);
      session.said = undefined;
      const answer = (/** @type {any} */ { question }, /** @type {number} */ index) => [
        question,
        result.metadata?.answers?.[index]?.join(", "),
      ];
      const answers = tool === "question" ? Object.fromEntries(args.questions.map(answer)) : undefined;
      const fields = { tool_name: tool, tool_input: args, tool_response: { answers } };
      session.afterCall = hook(session, "PostToolUse", fields);
      const reply = await session.afterCall;
      if (reply.halt) halt(session);
      const text = [...session.untold.splice(0), reply.text ?? reply.deny].filter(Boolean).join("\n\n");
      // An MCP tool's result has `content` in place of `output`.
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },

    /**
     * @param {{sessionID?: string}} input
     * @param {{env: Record<string, string>}} output
     */
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.FORKDESK_SESSION = (await sessionOf(sessionID)).rootId;
    },

    async dispose() {
      await Promise.all([...sessions.values()].map(async (session) => end(await session)));
    },
  };
};
