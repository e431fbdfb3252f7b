import type { Json } from "../../types.js";
import type { Value } from "../values.js";
import type { Piece } from "./pieces.js";
/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */
/** @import { Piece } from "./pieces.js" */
/** A picture or a file gets a message of its own. @param {string} role @param {Piece[]} pieces @returns {Json[]} */
export declare function said(role: string, pieces: Piece[]): Json[];
/** @param {Value} id @param {Piece[]} pieces @param {boolean} isError @param {Value} [cache] @returns {Json} */
export declare function result(id: Value, pieces: Piece[], isError: boolean, cache?: Value): Json;
