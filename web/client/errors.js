// The one class of error that calls fail with.

import { ERROR_CODES } from "./generated/methods.js";

/** @import { Finding, Proposal } from "./generated/results.js" */
/** @import { Json } from "./types.js" */

/** @type {Record<string, string>} The server's messages advise the command line's flags. */
const OPTION_OF_FLAG = {
  "--prefix": "prefixes: […]",
  "--token": "connect(url, { token })",
};

/** The flag stays, for programs that look for it in a message. @param {string} message */
function withOptions(message) {
  return message.replace(
    /\bpass (?:((?: ?--accept [\w-]+)+)|(--[\w-]+))/g,
    (advice, accepts, flag) => {
      const codes = accepts?.match(/(?<=--accept )[\w-]+/g);
      const option = codes ? `accept: ["${codes.join('", "')}"]` : OPTION_OF_FLAG[flag];
      return option ? `${advice} (in JavaScript, ${option})` : advice;
    },
  );
}

/** Its `name` is that of the Python client's error, such as NotFound or Conflict. */
export class WsserverError extends Error {
  /** @param {{code: number, message: string, data?: any, kind?: string}} error */
  constructor({ code, message, data, kind }) {
    super(message && withOptions(message));
    this.code = code;
    this.data = data;
    /** @type {Finding[]} If it refuses a write, all that the checks found. */
    this.findings = data?.findings ?? [];
    /** @type {Proposal | undefined} For ApprovalRequired, the one that the write became. */
    this.proposal = data?.proposal;
    // An error has no kind if the server refused a message without reading it.
    const [ofCode] = Object.entries(ERROR_CODES).find(([, each]) => each === code) ?? [];
    this.name = kind ?? ofCode ?? "ProtocolError";
  }
}

/**
 * An error that the client itself finds.
 * @param {keyof typeof ERROR_CODES | "NotFound" | "SetupError"} kind @param {string} message
 */
export function clientError(kind, message) {
  const shared = { NotFound: ERROR_CODES.InvalidArguments, SetupError: ERROR_CODES.InternalError };
  return new WsserverError({ code: { ...ERROR_CODES, ...shared }[kind], message, kind });
}

/** For a write that may or may not have been made. @param {WsserverError} cause */
export function inDoubt(cause) {
  if (cause.data?.inDoubt) return cause;
  const code = cause.name === "TimedOut" ? cause.code : ERROR_CODES.Unavailable;
  const message = `In doubt: the history will show if this write was made. ${cause.message}`;
  return new WsserverError({ code, message, data: { inDoubt: true } });
}

/** A reply's result. Throws its error. @param {Json} reply */
export function unwrap({ result, error }) {
  if (error) throw new WsserverError(error);
  return result;
}

/** Whether the same call may succeed later. @param {WsserverError} error */
export function isTemporary({ name, data }) {
  return ["Unavailable", "TimedOut"].includes(name) || Boolean(data?.retryAfter);
}
