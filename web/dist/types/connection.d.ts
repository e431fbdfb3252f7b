import { WsserverError } from "./errors.js";
import type { ResultOf } from "./generated/methods.js";
import type { Json, Options, State } from "./types.js";
export type Exchange = {
    ids: number[];
    text: string;
    isRepeatable: boolean;
    isSent: boolean;
    resolve: (replies: Json[]) => void;
    reject: (error: WsserverError) => void;
    /**
     * Makes it a subscription, good for one socket.
     */
    onUpdate?: (frame: Json) => void;
    /**
     * Makes it a run, which has no deadline once sent.
     */
    onProgress?: (frame: Json) => void;
    /**
     * Called for each try.
     */
    onSent?: () => void;
};
export type Lease = {
    url: string;
    /**
     * Every update up to this time has been received.
     */
    confirmedAt: number;
    /**
     * Whether the node is still sending one.
     */
    isSending?: boolean;
};
export type CallOptions = {
    /**
     * Milliseconds, if fewer than the client's timeout.
     */
    within?: number;
    signal?: AbortSignal;
    onProgress?: Exchange["onProgress"];
    onSent?: Exchange["onSent"];
};
/** JSON-RPC over a socket that is opened again whenever it is lost. */
export declare class Connection {
    #private;
    /** @type {State} */
    state: State;
    /** @type {Set<(state: State) => void>} */
    listeners: Set<(state: State) => void>;
    /** Messages shorter than this have not been refused. */
    maxMessageLength: number;
    /** @type {WsserverError | undefined} Why the connection has stopped for good. */
    ending: WsserverError | undefined;
    /** @type {WsserverError | undefined} Why a client that was once let in is now kept out. */
    refusal: WsserverError | undefined;
    /** Whether it was the program that stopped it. */
    isClosed: boolean;
    /** @type {string | undefined} */
    staleReason: string | undefined;
    /** @type {Set<(reason: string | undefined) => void>} */
    staleListeners: Set<(reason: string | undefined) => void>;
    /** @type {Lease | undefined} While there is a socket. */
    lease: Lease | undefined;
    /** @param {string[]} urls @param {Options} options */
    constructor(urls: string[], { timeout, heartbeat, ...rest }: Options);
    get timeout(): number;
    /** The host and path of its first URL, which stand for all its nodes. */
    get server(): string;
    /** Whether every node has been tried in vain since the last connection. */
    get isUnreachable(): boolean;
    /** The error of a wait that has run out. */
    whyUnanswered(): WsserverError;
    /** Looks for another node while this one serves a revision that a replica refused. @param {number | undefined} revision */
    avoid(revision: number | undefined): void;
    /**
     * The response to each call. Any but a run or a subscription is sent again if it is cut off.
     * @param {[string, Json][]} calls
     * @param {boolean} asBatch
     * @param {CallOptions} [options]
     * @returns {Promise<Json[]>}
     */
    exchange(calls: [string, Json][], asBatch: boolean, { within, signal, onProgress, onSent }?: CallOptions): Promise<Json[]>;
    /**
     * @template {keyof ResultOf} Method
     * @param {Method} method @param {Json} params @param {CallOptions} [options]
     * @returns {Promise<ResultOf[Method]>}
     */
    call<Method extends keyof ResultOf>(method: Method, params: Json, options?: CallOptions): Promise<ResultOf[Method]>;
    /** @param {Json} params @param {(frame: Json) => void} onUpdate */
    subscribe(params: Json, onUpdate: (frame: Json) => void): {
        replies: Promise<Json[]>;
        cancel: (error: WsserverError) => void;
    };
    /** Sends a notification, if it can at once. @param {string} method @param {Json} params */
    tell(method: string, params: Json): void;
    another(): Connection;
    close(): void;
}
