// Where JavaScript cannot be sure of the server's text, it gives none.

import { clientError } from "../errors.js";

/** The error to throw. @param {string} reason Such as "an integer over 2**53". */
export function needsServer(reason) {
  const message = `Only the server can render this (${reason}); use client.get`;
  return Object.assign(clientError("InvalidPrompt", message), { data: { needsServer: true } });
}
