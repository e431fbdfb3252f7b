/** The error to throw. @param {string} reason Such as "an integer over 2**53". */
export declare function needsServer(reason: string): import("../errors.js").WsserverError & {
    data: {
        needsServer: boolean;
    };
};
