// Which desk to talk to, and as whom.

import { ForkdeskError } from "./errors.js";
import { step } from "./program.js";
import type { Connection } from "./types.js";

export async function find(given: Partial<Connection>): Promise<Connection> {
  const profile = given.profile || process.env.FORKDESK_PROFILE || undefined;
  let url = given.url || process.env.FORKDESK_URL || undefined;
  let token = (given.token || process.env.FORKDESK_TOKEN)?.trim() || undefined;
  if (!url || !token) ({ url, token } = await step<Connection>("connection", {}, { url, token, profile }));

  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !["http:", "https:"].includes(parsed.protocol) || parsed.pathname !== "/") {
    throw new ForkdeskError("not_connected", `"${url}" is not a URL like https://desk.example.com, with no path.`);
  }
  // `fetch` would quote the token in its own error message.
  if (!/^[!-~]+$/.test(token)) {
    const why = "The token has a space or another character that no token has. Copy it again.";
    throw new ForkdeskError("not_connected", why);
  }
  return { url: parsed.origin, token, profile };
}
