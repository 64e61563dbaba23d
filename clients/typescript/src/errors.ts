/** Anything that goes wrong between an agent and its desk. */
export class ForkdeskError extends Error {
  override name = "ForkdeskError";

  /**
   * @param code The desk's own code if it refused. Otherwise `not_connected`, `unreachable`, `garbled`, `unproved` or
   * `failed`.
   */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
