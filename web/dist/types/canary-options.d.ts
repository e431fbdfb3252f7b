import type { Json } from "./types.js";
/** Null is refused, since to ignore it would give the version to everyone. @param {Json} options */
export declare function canaryParams({ percent, ramp, hold, limits, keys }: Json): {
    share: any;
    ramp: (number | undefined)[] | undefined;
    holdSeconds: number | undefined;
    limits: any;
    keys: string[] | undefined;
};
