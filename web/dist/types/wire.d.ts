import { WsserverError } from "./errors.js";
import type { Json, Options } from "./types.js";
/** @import { Json, Options } from "./types.js" */
export declare const OPEN_MS = 3000;
export declare const CLOSE_CODES: {
    unauthorized: number;
    tooLarge: number;
};
export declare const HEARTBEAT_ID = -1;
export declare const HEARTBEAT: string;
/** @template Id @param {Id} id @param {string} method @param {Json} params */
export declare function request<Id>(id: Id, method: string, params: Json): {
    jsonrpc: string;
    id: Id;
    method: string;
    params: Json;
};
/** Half of a surrogate pair, as when an emoji is cut, becomes U+FFFD. @param {unknown} message */
export declare function encode(message: unknown): string;
/**
 * Opens a socket, gives the token, and asks for a heartbeat. The outcome has the `socket`, that
 * `beat` and when it was `askedAt`; or the node's `refusal` of this client; or, with no answer, nothing.
 * @param {string} url @param {Options} options @param {AbortSignal} signal
 * @returns {Promise<{socket?: WebSocket, beat?: Json, askedAt?: number, refusal?: WsserverError}>}
 */
export declare function handshake(url: string, { token, onFrame }: Options, signal: AbortSignal): Promise<{
    socket?: WebSocket;
    beat?: Json;
    askedAt?: number;
    refusal?: WsserverError;
}>;
/**
 * Node waits without end for a dead link to answer a close, and so could not exit. It has no public
 * way to stop that, so this ends the TCP socket where it can be found.
 * @param {WebSocket | undefined} socket
 */
export declare function hangUp(socket: WebSocket | undefined): void;
/** Browsers give `randomUUID` only to pages on HTTPS or localhost. */
export declare function randomId(): string;
