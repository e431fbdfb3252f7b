/**
 * A callback that throws is reported as uncaught, and cannot break the client.
 * @template Value @param {(value: Value) => void} callback @param {Value} value
 */
export declare function notify<Value>(callback: (value: Value) => void, value: Value): void;
/** Calls an application's callbacks, and knows how the last call went. */
export declare class Delivery {
    #private;
    /** @type {string | undefined} It is sent to the server, so it holds no error's message. */
    failure: string | undefined;
    /** @param {string} subject @param {() => void} onSettled */
    constructor(subject: string, onSettled: () => void);
    get isBusy(): boolean;
    /**
     * An async callback has had its value once its promise settles. What it throws stays uncaught.
     * @template Value
     * @param {(value: Value) => unknown} callback @param {Value} value
     * @param {string} [failure] The outcome even if the callback succeeds.
     */
    deliver<Value>(callback: (value: Value) => unknown, value: Value, failure?: string): void;
}
/** @param {string} message */
export declare function warn(message: string): void;
/** Waits for a promise, but no longer than this. @param {number} milliseconds @param {Promise<unknown>} promise */
export declare function within(milliseconds: number, promise: Promise<unknown>): Promise<any>;
/** It ends early if `signal` aborts. @param {number} milliseconds @param {AbortSignal} [signal] */
export declare function sleep(milliseconds: number, signal?: AbortSignal): Promise<any>;
