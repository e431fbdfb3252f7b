export type LimitName = keyof typeof DEFAULTS;
/** @typedef {keyof typeof DEFAULTS} LimitName */
declare const DEFAULTS: {
    max_render_bytes: number;
    max_loop_steps: number;
    max_message_values: number;
};
export declare const BYTES_PER_STEP = 256;
/** Charge it before doing the work. A refusal spends nothing. */
export declare class Budget {
    limits: Partial<Record<"max_loop_steps" | "max_message_values" | "max_render_bytes", number>> | null | undefined;
    bytes: number;
    steps: number;
    values: number;
    smallOutputFloor: number;
    /** @param {Partial<Record<LimitName, number>> | null} [limits] */
    constructor(limits?: Partial<Record<LimitName, number>> | null);
    /** @param {LimitName} limit @param {string} what */
    exceeded(limit: LimitName, what: string): import("../errors.js").WsserverError & {
        data: {
            limit: "max_loop_steps" | "max_message_values" | "max_render_bytes";
            value: number;
        };
    };
    /** @param {number} count */
    spendOutput(count: number): void;
    /** @param {number} count */
    spendSteps(count: number): void;
    /** For JSON text that is about to be decoded. @param {string} text */
    spendValues(text: string): void;
    /** @param {number} size */
    scan(size: number): void;
}
export {};
