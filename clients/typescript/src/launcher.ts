#!/usr/bin/env node
// The `forkdesk` command of the npm package. It stands aside for the binary as far as a parent process can.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { carried, PLATFORM_PACKAGE } from "./carried.js";

function fail(message: string): never {
  console.error(`forkdesk: ${message}`);
  process.exit(1);
}

const binary =
  carried() ??
  fail(
    `the package ${PLATFORM_PACKAGE}, which holds the program, is not installed.
Install it together with forkdesk, and without --omit=optional. There is one for each of Linux with glibc, macOS and
Windows, on x64 and arm64. On any other system, build forkdesk from its source with cargo.`,
  );

const isWindows = process.platform === "win32";
const signals: NodeJS.Signals[] = isWindows
  ? ["SIGINT", "SIGBREAK"]
  : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"];
// A Windows console signals the child itself, and `kill` there would end it with no chance to clean up.
for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  // The code is for a signal that Node ignores.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
