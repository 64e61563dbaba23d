// The binary comes in a package of its own for each platform.

import { createRequire } from "node:module";

export const PLATFORM_PACKAGE = `forkdesk-${process.platform}-${process.arch}`;

/** The path of the binary, if this platform's package is installed. */
export function carried(): string | undefined {
  const file = process.platform === "win32" ? "forkdesk.exe" : "forkdesk";
  try {
    return createRequire(import.meta.url).resolve(`${PLATFORM_PACKAGE}/bin/${file}`);
  } catch {
    return undefined;
  }
}
