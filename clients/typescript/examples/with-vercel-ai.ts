// An AI SDK agent that may deploy once the desk allows it: node with-vercel-ai.ts MODEL TASK

import { randomUUID } from "node:crypto";
import { type LanguageModel, type ModelMessage, type ToolApprovalResponse, ToolLoopAgent, tool } from "ai";
import { Desk, type Gate } from "forkdesk";
import { z } from "zod";

export async function run(model: LanguageModel, task: string, gate: Gate): Promise<void> {
  const session = randomUUID();
  // An approval cannot carry the human's words to the model, so they go with the tool's result.
  const notes = new Map<string, string>();
  const deploy = tool({
    description: "Deploy the site",
    inputSchema: z.object({ env: z.string() }),
    execute: async ({ env }, { toolCallId }) => {
      console.log(`Deployed to ${env}`);
      return { deployed: env, note: notes.get(toolCallId) };
    },
  });
  const agent = new ToolLoopAgent({ model, tools: { deploy }, toolApproval: { deploy: "user-approval" } });
  const messages: ModelMessage[] = [{ role: "user", content: task }];

  while (true) {
    const { content, responseMessages, text } = await agent.generate({ messages });
    const requests = content.filter((part) => part.type === "tool-approval-request");
    if (requests.length === 0) return console.log(text);

    const verdicts = await gate.approve(
      requests.map(({ approvalId, toolCall }) => ({
        id: approvalId,
        session,
        action: { tool: toolCall.toolName, input: toolCall.input },
        // The SDK runs the call as the model made it, so the model is told an edit and makes that.
        editable: false,
        explanation: text,
      })),
    );
    const responses = requests.map(({ approvalId, toolCall }, index): ToolApprovalResponse => {
      const { action, message } = verdicts[index] ?? {};
      if (message) notes.set(toolCall.toolCallId, message);
      return { type: "tool-approval-response", approvalId, approved: Boolean(action), reason: message };
    });
    messages.push(...responseMessages, { role: "tool", content: responses });
  }
}

if (import.meta.main) {
  const [model, task] = process.argv.slice(2);
  if (!model || !task) throw new Error("usage: node with-vercel-ai.ts MODEL TASK");
  await run(model, task, (await Desk.connect()).gate({ campaign: "site" }));
}
