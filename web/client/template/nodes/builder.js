// Turns the nodes of one piece into closures.

import { clientError } from "../../errors.js";
import { Mismatch } from "../language/kinds.js";
import { substring } from "../language/text.js";
import { needsServer } from "../refusal.js";

/** @import { Expression, Step } from "../rendering.js" */
/** @typedef {Record<string, any>} Node The format is in wsserver/prompt/template/tree.py. */
/** @typedef {Record<string, (node: Node, build: Builder) => Expression>} Builders By the kind of node. */

export class Builder {
  /** @type {Step | undefined} */
  #body;

  /** @param {any} tree @param {Builder[]} pieces Those that it names by index. @param {Builders} builders */
  constructor(tree, pieces, builders) {
    this.tree = tree;
    this.pieces = pieces;
    this.builders = builders;
  }

  /** A partial is built once, for all that reach it. */
  get body() {
    this.#body ??= this.template(this.tree);
    return this.#body;
  }

  /** @param {Node} node @returns {Expression} */
  one(node) {
    const build = this.builders[node.is];
    if (!build) throw needsServer(`node:${node.is}`);
    return this.located(node, build(node, this));
  }

  /** @param {Node[]} nodes */
  each(nodes) {
    return nodes.map((node) => this.one(node));
  }

  /** @param {Record<string, Node>} nodes @returns {[string, Expression][]} */
  byName(nodes) {
    return Object.entries(nodes).map(([name, node]) => [name, this.one(node)]);
  }

  /** One step for all, which stops at `break` or `continue` and returns it. @param {Node[]} nodes @returns {Step} */
  steps(nodes) {
    const steps = this.each(nodes);
    if (steps.length === 1) return steps[0];
    return (rendering) => {
      for (const step of steps) {
        const jump = step(rendering);
        if (jump) return jump;
      }
    };
  }

  /** @param {Node} template It has `body` and `blocks`. @returns {Step} */
  template({ body, blocks }) {
    const run = this.steps(body);
    const offered = Object.keys(blocks).map((name) => ({ name, block: this.steps(blocks[name]) }));
    if (!offered.length) return run;
    return (rendering) => {
      rendering.blocks ??= new Map();
      for (const { name, block } of offered) {
        rendering.blocks.set(name, [...(rendering.blocks.get(name) ?? []), block]);
      }
      run(rendering);
    };
  }

  /**
   * If the node has a line, a Mismatch inside it becomes the caller's error at that line.
   * @template {(first: any, second?: any, third?: any) => any} Work
   * @param {Node} node @param {Work} work @returns {Work}
   */
  located({ line }, work) {
    if (!line) return work;
    return /** @type {Work} */ (
      (first, second, third) => {
        try {
          return work(first, second, third);
        } catch (error) {
          if (!(error instanceof Mismatch)) throw error;
          const [place, reason] = [`${this.tree.file}:${line}`, substring(error.message, 0, 300)];
          const message = `Invalid arguments for the template at ${place}: ${reason}`;
          throw clientError("InvalidArguments", message);
        }
      }
    );
  }
}
