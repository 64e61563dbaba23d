// Runs the example with a gate's options and a model's turns as JSON, and prints last what the model was sent.

import { randomUUID } from "node:crypto";
import { MockLanguageModelV4 } from "ai/test";
import { Desk } from "forkdesk";
import { run } from "../with-vercel-ai.ts";

const [options, turns] = process.argv.slice(2).map((text) => JSON.parse(text));

const model = new MockLanguageModelV4({
  doGenerate: async () => {
    const [text, ...envs]: [string, ...string[]] = turns.shift() ?? ["Finished"];
    const calls = envs.map((env) => ({ toolCallId: randomUUID(), toolName: "deploy", input: JSON.stringify({ env }) }));
    return {
      content: [{ type: "text", text }, ...calls.map((call) => ({ type: "tool-call" as const, ...call }))],
      finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
      usage: {
        inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 1, text: 1, reasoning: 0 },
      },
      warnings: [],
    };
  },
});
await run(model, "Go", (await Desk.connect()).gate(options));
console.log(JSON.stringify(model.doGenerateCalls.at(-1)?.prompt));
