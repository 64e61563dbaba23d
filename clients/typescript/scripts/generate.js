// Writes src/generated from the OpenAPI document of a built binary, so that the types cannot be stale.

import { mkdir, writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import { scratchDesk } from "./scratch-desk.js";

const desk = await scratchDesk();
/** @type {any} */
const document = await fetch(`${desk.url}/openapi.json`)
  .then((reply) => reply.json())
  .finally(desk.close);

// An agent has no key, so the operations that must be signed are left out.
const operations = Object.values(document.paths).map((path) => path.post);
const retries = operations
  .filter((operation) => !operation.requestBody.content["application/json"].schema["x-statement-input"])
  .map((operation) => [operation.operationId, operation["x-retry"]]);

const folder = new URL("../src/generated/", import.meta.url);
await mkdir(folder, { recursive: true });
await writeFile(new URL("api.ts", folder), astToString(await openapiTS(document, { defaultNonNullable: false })));
await writeFile(
  new URL("retries.ts", folder),
  `export const RETRIES = ${JSON.stringify(Object.fromEntries(retries), null, 2)} as const;\n`,
);
