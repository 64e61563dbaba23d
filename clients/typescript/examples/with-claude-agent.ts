// A Claude agent whose permission requests go to the desk: node with-claude-agent.ts TASK

import { randomUUID } from "node:crypto";
import { type CanUseTool, type HookCallback, query } from "@anthropic-ai/claude-agent-sdk";
import { Desk, type Gate } from "forkdesk";

export async function run(task: string, gate: Gate): Promise<void> {
  const session = randomUUID();
  const notes = new Map<string | undefined, string>();
  let explanation: string | undefined;

  const canUseTool: CanUseTool = async (tool, input, { toolUseID, decisionReason, signal }) => {
    const call = { id: toolUseID, session, action: { tool, input }, context: decisionReason, explanation };
    const [{ action, message }] = await gate.approve([call], { signal });
    if (!action) return { behavior: "deny", message };
    notes.set(toolUseID, message);
    return { behavior: "allow", updatedInput: action.input as Record<string, unknown> };
  };

  // An allow cannot carry the human's words, so they follow the tool's result.
  const addNote: HookCallback = async ({ hook_event_name }, toolUseID) => {
    const hookEventName = hook_event_name as "PostToolUse" | "PostToolUseFailure";
    const additionalContext = notes.get(toolUseID);
    return additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : {};
  };

  const messages = query({
    prompt: task,
    options: {
      sessionId: session,
      permissionMode: "default",
      canUseTool,
      hooks: { PostToolUse: [{ hooks: [addNote] }], PostToolUseFailure: [{ hooks: [addNote] }] },
      // This tool needs answers, which an allow does not give.
      disallowedTools: ["AskUserQuestion"],
    },
  });
  for await (const message of messages) {
    if (message.type === "assistant") {
      explanation = message.message.content.find((part) => part.type === "text")?.text ?? explanation;
    }
    if (message.type === "user") explanation = undefined;
    if (message.type === "result") console.log(message.subtype === "success" ? message.result : message.errors);
  }
}

if (import.meta.main) {
  const [task] = process.argv.slice(2);
  if (!task) throw new Error("usage: node with-claude-agent.ts TASK");
  await run(task, (await Desk.connect()).gate({ campaign: "site" }));
}
