// Runs the example with a gate's options as JSON. The model is whatever answers at ANTHROPIC_BASE_URL.

import { Desk } from "forkdesk";
import { run } from "../with-claude-agent.ts";

await run("Go", (await Desk.connect()).gate(JSON.parse(process.argv[2] ?? "")));
