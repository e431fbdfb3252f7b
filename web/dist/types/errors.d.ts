import { ERROR_CODES } from "./generated/methods.js";
import type { Finding, Proposal } from "./generated/results.js";
import type { Json } from "./types.js";
/** Its `name` is that of the Python client's error, such as NotFound or Conflict. */
export declare class WsserverError extends Error {
    code: number;
    data: any;
    /** @type {Finding[]} If it refuses a write, all that the checks found. */
    findings: Finding[];
    /** @type {Proposal | undefined} For ApprovalRequired, the one that the write became. */
    proposal: Proposal | undefined;
    /** @param {{code: number, message: string, data?: any, kind?: string}} error */
    constructor({ code, message, data, kind }: {
        code: number;
        message: string;
        data?: any;
        kind?: string;
    });
}
/**
 * An error that the client itself finds.
 * @param {keyof typeof ERROR_CODES | "NotFound" | "SetupError"} kind @param {string} message
 */
export declare function clientError(kind: keyof typeof ERROR_CODES | "NotFound" | "SetupError", message: string): WsserverError;
/** For a write that may or may not have been made. @param {WsserverError} cause */
export declare function inDoubt(cause: WsserverError): WsserverError;
/** A reply's result. Throws its error. @param {Json} reply */
export declare function unwrap({ result, error }: Json): any;
/** Whether the same call may succeed later. @param {WsserverError} error */
export declare function isTemporary({ name, data }: WsserverError): boolean;
