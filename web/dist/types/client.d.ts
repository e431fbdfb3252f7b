import { WsserverError } from "./errors.js";
import { Replica } from "./replica/replica.js";
import type { Connection } from "./connection.js";
import type { Outcome, Receipt, Stats } from "./generated/results.js";
import type { EarlierTurn, Edit, EditOptions } from "./types.js";
import type { WaitOptions } from "./rollout.js";
import type { CanaryOptions, Change, DraftOptions, GetOptions, HistoryOptions, Json, ModelOptions, OnError, Options, Problem, Prompt, ReplicaOptions, ReportOptions, Result, ResultData, RevertOptions, State, Suite, WriteOptions } from "./types.js";
/** @import { Connection } from "./connection.js" */
/** @import { ResultOf } from "./generated/methods.js" */
/** @import { Outcome, Receipt, Stats } from "./generated/results.js" */
/** @import { EarlierTurn, Edit, EditOptions } from "./types.js" */
/** @import { WaitOptions } from "./rollout.js" */
/**
 * @import { CanaryOptions, Change, DraftOptions, GetOptions, HistoryOptions, Json, ModelOptions,
 *   OnError, Options, Problem, Prompt, ReplicaOptions, ReportOptions, Result, ResultData,
 *   RevertOptions, State, Suite, WriteOptions } from "./types.js"
 */
export declare class Client {
    #private;
    /** @param {Connection} connection @param {Options} options */
    constructor(connection: Connection, { name, counted }: Options);
    /** @returns {State} */
    get state(): State;
    /** @param {(state: State) => void} callback @returns {() => void} What stops it. */
    onState(callback: (state: State) => void): () => void;
    /** @returns {string | undefined} Why the node may be serving old prompts. */
    get staleReason(): string | undefined;
    /** @param {(reason: string | undefined) => void} callback @returns {() => void} What stops it. */
    onStale(callback: (reason: string | undefined) => void): () => void;
    /** It is closed at once. The promise never rejects, and settles when the last reports have gone and caches are saved. */
    close(): Promise<void>;
    /**
     * A local copy that follows a label, and renders without the server. With a `fallback`, or a
     * `cache` that has been written, it can also start with no server.
     * @param {ReplicaOptions} [options]
     * @returns {Promise<Replica>}
     */
    replica(options?: ReplicaOptions): Promise<Replica>;
    /**
     * @param {string} name Or `name@label`, or `name@version`.
     * @param {Json} [args] @param {GetOptions} [options]
     */
    get(name: string, args?: Json, options?: GetOptions): Promise<Result>;
    /**
     * Several gets in one message. A member that fails leaves its error in its place.
     * @param {[name: string, args?: Json][]} gets @param {GetOptions} [options]
     * @returns {Promise<(Result | WsserverError)[]>}
     */
    batch(gets: [name: string, args?: Json][], options?: GetOptions): Promise<(Result | WsserverError)[]>;
    /**
     * Tells how a result worked out. It is sent later, so it neither waits nor fails in an outage.
     * @param {ResultData | string} result Or the version that was rendered, as `greet@7`.
     * @param {ReportOptions} [options]
     */
    report(result: ResultData | string, options?: ReportOptions): void;
    /**
     * Has one of the server's models answer a prompt.
     * @param {string} name @param {Json} [args]
     * @param {ModelOptions & DraftOptions & {turns?: EarlierTurn[], onText?: (piece: string) => void, onModel?: (model: string) => void}} [options]
     */
    run(name: string, args?: Json, { onText, onModel, signal, ...options }?: ModelOptions & DraftOptions & {
        turns?: EarlierTurn[];
        onText?: (piece: string) => void;
        onModel?: (model: string) => void;
    }): Promise<import("./index.js").Answer>;
    /**
     * Has the server run the cases of one prompt, and record the verdict.
     * @param {string} name
     * @param {ModelOptions & DraftOptions & {repeat?: number, casesOf?: string, on?: string, reuse?: boolean, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
     */
    test(name: string, { onProgress, signal, ...options }?: ModelOptions & DraftOptions & {
        repeat?: number;
        casesOf?: string;
        on?: string;
        reuse?: boolean;
        onProgress?: (progress: {
            suite?: Suite;
            outcome?: Outcome;
        }) => void;
    }): Promise<import("./index.js").Verdict>;
    /**
     * The prompts of a label that have cases; or with `name`, that one version if it has any.
     * @param {{label?: string, name?: string}} [options]
     * @returns {Promise<Suite[]>}
     */
    suites(options?: {
        label?: string;
        name?: string;
    }): Promise<Suite[]>;
    /**
     * The cases of a version or a draft, with their inputs and assertions.
     * @param {string} name @param {DraftOptions & {text?: string}} [options]
     */
    cases(name: string, options?: DraftOptions & {
        text?: string;
    }): Promise<import("./index.js").Cases>;
    /**
     * The stored test results of a version or a draft, beside those of what it would replace.
     * @param {string} name @param {string} [against]
     * @param {DraftOptions & {text?: string, model?: string, outcomes?: boolean}} [options]
     */
    comparison(name: string, against?: string, options?: DraftOptions & {
        text?: string;
        model?: string;
        outcomes?: boolean;
    }): Promise<Record<string, any>>;
    /** @returns {Promise<Prompt[]>} What `production` serves, by name. */
    list(): Promise<Prompt[]>;
    /**
     * @param {string} name @param {string} argument @param {Record<string, string>} [others]
     * @returns {Promise<string[]>}
     */
    complete(name: string, argument: string, typed?: string, others?: Record<string, string>): Promise<string[]>;
    /**
     * Calls back with all that a label serves, and then with each change.
     * @param {(change: Change) => unknown} callback
     * @param {{label?: string, everyRevision?: boolean, onError?: OnError}} [options]
     * @returns {() => void} What stops it.
     */
    watch(callback: (change: Change) => unknown, { label, everyRevision, onError }?: {
        label?: string;
        everyRevision?: boolean;
        onError?: OnError;
    }): () => void;
    /**
     * Calls back with the rendered prompt, and again each time that it has really changed.
     * @param {string} name @param {Json} args
     * @param {(result: Result) => unknown} callback
     * @param {OnError | (GetOptions & {onError?: OnError})} [options] Or `onError` alone. That gets
     *   errors such as NotFound, when the prompt goes.
     * @returns {() => void} What stops it.
     */
    live(name: string, args: Json, callback: (result: Result) => unknown, options?: OnError | (GetOptions & {
        onError?: OnError;
    })): () => void;
    status(): Promise<import("./index.js").Status>;
    /** @param {string | HistoryOptions} [name] Or the options alone. @param {HistoryOptions} [options] */
    history(name?: string | HistoryOptions, options?: HistoryOptions): Promise<import("./index.js").History>;
    /**
     * The newest version that two others descend from, if one is known.
     * @param {string} name @param {number} a @param {number} b
     */
    ancestor(name: string, a: number, b: number): Promise<import("./index.js").Ancestor>;
    /** The archived prompts, each with its newest version. */
    archived(): Promise<import("./index.js").ArchivedPrompt[]>;
    /** @param {string} from @param {string} to */
    diff(from: string, to: string): Promise<import("./index.js").Diff>;
    /**
     * The prompts that two labels disagree on.
     * @param {string} from @param {string} to
     */
    compare(from: string, to: string): Promise<import("./index.js").Comparison>;
    /** The writes, the newest first. @param {{label?: string, before?: number, limit?: number}} [options] */
    revisions(options?: {
        label?: string;
        before?: number;
        limit?: number;
    }): Promise<import("./index.js").Revisions>;
    /** Who runs what, on every node. @param {{label?: string, limit?: number}} [options] */
    clients(options?: {
        label?: string;
        limit?: number;
    }): Promise<import("./index.js").Clients>;
    /** Who has applied a revision. @param {number} revision @param {{labels?: string[]}} [options] */
    rollout(revision: number, options?: {
        labels?: string[];
    }): Promise<import("./index.js").Rollout>;
    /**
     * Waits until every node, and every named client of the receipt's labels, has applied a write.
     * The result is not `complete` if time runs out, or only failed clients are left. It rides out
     * lost connections, and rejects if the server never answered, or with the reason of `signal`.
     * @param {Receipt} receipt @param {WaitOptions} [options]
     */
    wait(receipt: Receipt, options?: WaitOptions): Promise<import("./index.js").Rollout>;
    /**
     * How often each version was rendered.
     * @param {string} [name]
     * @param {{versions?: number}} [options] Of each prompt, only this many, and those with a label.
     */
    stats(name?: string, { versions }?: {
        versions?: number;
    }): Promise<Stats>;
    /** @param {string} name */
    source(name: string): Promise<import("./index.js").PromptSource>;
    /**
     * The text of a partial, and the prompts that use it.
     * @param {string} path @param {{label?: string, fillFrom?: string}} [options]
     */
    partial(path: string, options?: {
        label?: string;
        fillFrom?: string;
    }): Promise<import("./index.js").PartialCopies>;
    /**
     * Renders text that is in no file. With `files` and no text, it takes the prompt's own.
     * @param {string} name @param {string | undefined} text @param {Json} [args]
     * @param {DraftOptions} [options]
     * @returns {Promise<{prompt: Prompt, problems: Problem[], paths: string[], files?: string[], result?: Result, error?: WsserverError}>}
     */
    preview(name: string, text: string | undefined, args?: Json, options?: DraftOptions): Promise<{
        prompt: Prompt;
        problems: Problem[];
        paths: string[];
        files?: string[];
        result?: Result;
        error?: WsserverError;
    }>;
    /**
     * Reads a prompt's file as a form, after any edits. It stores nothing.
     * @param {string} text @param {Edit[]} [edits]
     */
    edit(text: string, edits?: Edit[]): Promise<import("./index.js").Edited>;
    /**
     * @param {Record<string, string | {base64: string}>} files By path. They must fit one message.
     * @param {WriteOptions & {prune?: boolean, prefixes?: string[]}} [options]
     * @param {...never} extra
     */
    push(files: Record<string, string | {
        base64: string;
    }>, options?: WriteOptions & {
        prune?: boolean;
        prefixes?: string[];
    }, ...extra: never[]): Promise<Receipt>;
    /**
     * @param {{label?: string, prefixes?: string[]}} [options]
     * @returns {Promise<Record<string, string | {base64: string}>>} Every file, by path.
     */
    pull(options?: {
        label?: string;
        prefixes?: string[];
    }): Promise<Record<string, string | {
        base64: string;
    }>>;
    /**
     * @param {string} name @param {string} text
     * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]} & EditOptions} [options]
     * @param {...never} extra
     */
    publish(name: string, text: string, options?: WriteOptions & DraftOptions & {
        basedOn?: number;
        merged?: number[];
    } & EditOptions, ...extra: never[]): Promise<Receipt>;
    /**
     * Changes partials, and so every prompt that uses one, in one revision.
     * @param {Record<string, string>} files The new text of each, by path.
     * @param {WriteOptions & EditOptions} [options]
     * @param {...never} extra
     */
    publishFiles(files: Record<string, string>, options?: WriteOptions & EditOptions, ...extra: never[]): Promise<Receipt>;
    /** @param {string} name As `name@staging`. @param {string} label @param {WriteOptions & CanaryOptions} [options] @param {...never} extra */
    promote(name: string, label: string, options?: WriteOptions & CanaryOptions, ...extra: never[]): Promise<Receipt>;
    /**
     * @param {string} from @param {string} label
     * @param {WriteOptions & CanaryOptions & {prune?: boolean}} [options]
     * @param {...never} extra
     */
    promoteAll(from: string, label: string, options?: WriteOptions & CanaryOptions & {
        prune?: boolean;
    }, ...extra: never[]): Promise<Receipt>;
    /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
    rollback(name: string, options?: WriteOptions, ...extra: never[]): Promise<Receipt>;
    /** Stops a ramp from widening. @param {string} name @param {WriteOptions} [options] @param {...never} extra */
    pause(name: string, options?: WriteOptions, ...extra: never[]): Promise<Receipt>;
    /**
     * Undoes all the moves of a revision, as one write. With no revision, it undoes the last change
     * to `label`, by default `production`. Doing so twice changes nothing more.
     * @param {[revision: number, options?: RevertOptions] | [options?: RevertOptions]} given
     */
    revert(...given: [revision: number, options?: RevertOptions] | [options?: RevertOptions]): Promise<Receipt>;
    /** @param {string} name @param {string} label @param {WriteOptions} [options] @param {...never} extra */
    unlabel(name: string, label: string, options?: WriteOptions, ...extra: never[]): Promise<Receipt>;
    /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
    archive(name: string, options?: WriteOptions, ...extra: never[]): Promise<Receipt>;
    /** The open proposals, the newest first. @param {{all?: boolean}} [options] */
    proposals(options?: {
        all?: boolean;
    }): Promise<import("./index.js").Proposal[]>;
    /** Only 50 of them. `nextCursor` leads to the next 50. @param {{all?: boolean, cursor?: string}} [options] */
    proposalPage(options?: {
        all?: boolean;
        cursor?: string;
    }): Promise<import("./index.js").Proposals>;
    /**
     * With its findings, and the diffs and verdicts of 20 moves. `nextCursor` leads to the next 20.
     * @param {number} id @param {{cursor?: string}} [options]
     */
    proposal(id: number, options?: {
        cursor?: string;
    }): Promise<import("./index.js").Proposal>;
    /**
     * @param {number} id
     * @param {Pick<WriteOptions, "message" | "plan" | "dryRun" | "writeId" | "queue">} [options]
     * @param {...never} extra
     */
    approve(id: number, options?: Pick<WriteOptions, "message" | "plan" | "dryRun" | "writeId" | "queue">, ...extra: never[]): Promise<Receipt>;
    /** @param {number} id @param {string} message Why. */
    reject(id: number, message: string): Promise<import("./index.js").Proposal>;
}
