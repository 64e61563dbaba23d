export { Desk, type DeskOptions, type RedeemOptions, type WaitOptions } from "./desk.js";
export { ForkdeskError } from "./errors.js";
export type { ApproveOptions, Call, Gate, GateOptions, Verdict } from "./gate.js";
export type { Action, Cancellable, Fork, Input, Operation, Output, Precedent, Ruling, Schemas } from "./types.js";
