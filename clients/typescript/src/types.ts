// Short names for the types that are generated from the desk's OpenAPI document.

import type { components, operations } from "./generated/api.js";
import type { RETRIES } from "./generated/retries.js";

export type Schemas = components["schemas"];
export type Action = Schemas["Action"];
export type Fork = Schemas["Fork"];
export type Precedent = Schemas["Precedent"];
export type Ruling = Schemas["Ruling"];

/** The name of an operation that takes no signature. */
export type Operation = keyof typeof RETRIES;
export type Input<O extends Operation> = Exclude<
  operations[O]["requestBody"]["content"]["application/json"],
  Schemas["Envelope"]
>;
export type Output<O extends Operation> = operations[O]["responses"][200]["content"]["application/json"];

export interface Connection {
  url: string;
  token: string;
  /** A saved connection also holds the root that receipts must lead to. */
  profile?: string | undefined;
}

export interface Cancellable {
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}
