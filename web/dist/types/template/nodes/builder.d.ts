import type { Expression, Step } from "../rendering.js";
export type Node = Record<string, any>;
export type Builders = Record<string, (node: Node, build: Builder) => Expression>;
/** @import { Expression, Step } from "../rendering.js" */
/** @typedef {Record<string, any>} Node The format is in wsserver/prompt/template/tree.py. */
/** @typedef {Record<string, (node: Node, build: Builder) => Expression>} Builders By the kind of node. */
export declare class Builder {
    #private;
    tree: any;
    pieces: Builder[];
    builders: Builders;
    /** @param {any} tree @param {Builder[]} pieces Those that it names by index. @param {Builders} builders */
    constructor(tree: any, pieces: Builder[], builders: Builders);
    /** A partial is built once, for all that reach it. */
    get body(): Step;
    /** @param {Node} node @returns {Expression} */
    one(node: Node): Expression;
    /** @param {Node[]} nodes */
    each(nodes: Node[]): Expression[];
    /** @param {Record<string, Node>} nodes @returns {[string, Expression][]} */
    byName(nodes: Record<string, Node>): [string, Expression][];
    /** One step for all, which stops at `break` or `continue` and returns it. @param {Node[]} nodes @returns {Step} */
    steps(nodes: Node[]): Step;
    /** @param {Node} template It has `body` and `blocks`. @returns {Step} */
    template({ body, blocks }: Node): Step;
    /**
     * If the node has a line, a Mismatch inside it becomes the caller's error at that line.
     * @template {(first: any, second?: any, third?: any) => any} Work
     * @param {Node} node @param {Work} work @returns {Work}
     */
    located<Work extends (first: any, second?: any, third?: any) => any>({ line }: Node, work: Work): Work;
}
