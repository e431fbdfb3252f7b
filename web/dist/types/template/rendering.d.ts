import { Absent, Undefined } from "./language/kinds.js";
import type { Message } from "../types.js";
import type { Budget } from "./budget.js";
import type { Value } from "./values.js";
export type Scope = Map<string, Value>;
export type Expression = (rendering: Rendering) => Value;
export type Step = (rendering: Rendering) => "break" | "continue" | void;
export declare function tooDeep(): import("../errors.js").WsserverError;
export declare class Rendering {
    values: Scope;
    /** The top level of the template that is running, which its blocks see. */
    root: Scope;
    decodedTexts: Map<any, any> | undefined;
    budget: Budget;
    missing: string[];
    /** Whether it can build values and call macros, so that it must weigh what it reads. */
    isFull: boolean;
    isJinja: boolean;
    given: any[] | undefined;
    role: string;
    /** @type {Message[]} */
    messages: Message[];
    text: string;
    leading: number;
    trailing: number;
    /** While a role marker with `cache` is in force: how many messages came before it. */
    cachedFrom: number;
    setsCache: boolean;
    /** Whether any value holds the path of a missing key. Until one does, none is searched. */
    hasPaths: boolean;
    /** How deep it is in macros, and others whose output becomes a value. */
    captures: number;
    /** @type {Map<string, Step[]> | undefined} Each block by its name: the child's first. */
    blocks: Map<string, Step[]> | undefined;
    /**
     * @param {{values: Scope, decodedTexts?: Map<Value, Value>}} bound
     * @param {Budget} budget
     * @param {{full: object | null, dialect: string}} tree
     * @param {string[]} missing
     */
    constructor({ values, decodedTexts }: {
        values: Scope;
        decodedTexts?: Map<Value, Value>;
    }, budget: Budget, { full, dialect }: {
        full: object | null;
        dialect: string;
    }, missing: string[]);
    /** @param {string} name */
    read(name: string): any;
    /** @param {string} reason */
    absent(reason: string): Absent | Undefined;
    /** The caller weighs the key. @param {Value} data @param {Value} key */
    lookUp(data: Value, key: Value): any;
    /** A value as it prints, paid for. @param {Value} given @returns {string} */
    textOf(given: Value): string;
    /** @param {Value} value */
    print(value: Value): void;
    /** The template's own text. @param {string} text @param {number} leading @param {number} trailing */
    write(text: string, leading: number, trailing: number): void;
    /** The text written since the last call, less the template's blank lines around it. */
    takeText(): string;
    endMessage(): void;
    /** @param {Message} message @param {number} size */
    add(message: Message, size: number): void;
    endCached(): void;
    /** @param {string} path */
    noteMissing(path: string): void;
    /** @param {Value} value */
    notePrinted(value: Value): void;
    /** What a look-up gave for a missing key, as a value that names it. @param {Value} absent @param {string} path */
    withPath(absent: Value, path: string): Absent | Undefined;
    /** If an outcome is text, it takes on its operands' paths. @param {Value} operands @param {Value} outcome */
    madeFrom(operands: Value, outcome: Value): any;
    /**
     * For a value that is used as a list or an object. The server decodes JSON text here if it is the
     * very string that it was given, which JavaScript cannot tell from an equal one.
     * @param {Value} value
     */
    checkNotJsonText(value: Value): void;
    /** A copy, so that what is set in it stays in it. @param {Scope} [values] @returns {Scope} */
    newScope(values?: Scope): Scope;
    /** @template Outcome @param {(rendering: Rendering) => Outcome} step @param {Scope} values */
    run<Outcome>(step: (rendering: Rendering) => Outcome, values: Scope): Outcome;
    /** Run a step, and return what it writes. @param {Step} step @param {Scope} values */
    capture(step: Step, values: Scope): string;
}
