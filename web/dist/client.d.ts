export type Json = Record<string, any>;
export type State = "connecting" | "open" | "unauthorized" | "closed";
export type Options = {
    token?: string | undefined;
    /**
     * Lists its watches among the server's clients, and has them confirm updates.
     */
    name?: string | undefined;
    /**
     * If false, its gets do not count as uses of a prompt.
     */
    counted?: boolean | undefined;
    /**
     * Milliseconds that a call may take, waiting to connect included.
     */
    timeout?: number | undefined;
    /**
     * Milliseconds of silence before a ping, and then before giving up.
     */
    heartbeat?: number | undefined;
    /**
     * Never sees a token.
     */
    onFrame?: ((direction: "sent" | "received", text: string) => void) | undefined;
};
export type Argument = {
    name: string;
    type: string;
    required: boolean;
    description?: string;
    default?: any;
    choices?: any[];
    suggestions?: string[];
};
export type Prompt = {
    name: string;
    digest: string;
    tags: string[];
    arguments: Argument[];
    version?: number;
    title?: string;
    description?: string;
    /**
     * In a watch: its file. A Python function has none.
     */
    path?: string;
};
export type Message = {
    role: string;
    /**
     * Text, or an MCP content block.
     */
    content: string | Json;
    /**
     * A history's entry as it was passed in, if MCP cannot express it.
     */
    original?: Json;
    /**
     * Whether Anthropic's cache breakpoint follows it.
     */
    cache?: boolean;
};
export type Result = ResultData & Conversions;
export type ResultData = {
    name: string;
    /**
     * The text messages, with a blank line between them.
     */
    text: string;
    messages: Message[];
    digest: string;
    config: Json;
    ignored: string[];
    /**
     * The keys that the template printed and the data lacks.
     */
    missing: string[];
    /**
     * The one that was asked for, unless a version was.
     */
    label?: string;
    version?: number;
    description?: string;
    /**
     * The one that was given. Not enumerable, so it stays out of logs.
     */
    key?: string;
};
export type Key = string | number | bigint;
export type GetOptions = {
    key?: Key | null;
};
export type OnError = (error: WsserverError) => void;
export type Conversions = {
    toOpenAI: (options?: ConversionOptions) => ChatMessage[];
    toOpenAIResponses: (options?: ConversionOptions) => ResponsesItem[];
    toAnthropic: (options?: ConversionOptions) => AnthropicParams;
    /**
     * For a span. It has no argument's value.
     */
    traceAttributes: Record<string, string>;
};
export type ConversionOptions = {
    /**
     * Leave out another API's reasoning, rather than throw.
     */
    dropReasoning?: boolean | undefined;
};
export type Problem = {
    file: string;
    line: number;
    severity: string;
    message: string;
};
export type Change = {
    revision: number;
    put: Prompt[];
    deleted: string[];
    /**
     * Whether the source's history was replaced, as by a restore.
     */
    reset: boolean;
    /**
     * All that the label now serves.
     */
    prompts: ReadonlyMap<string, Prompt>;
    /**
     * Those of the canaries that it runs.
     */
    candidates: ReadonlyMap<string, Candidate>;
    /**
     * A folder's broken files.
     */
    problems: Problem[];
};
export type Candidate = Prompt & {
    canary: {
        share: number;
        since: number;
        guard: boolean;
    };
};
export type WriteOptions = {
    label?: string;
    message?: string;
    /**
     * Refuse with Conflict if the label has moved since.
     */
    revision?: number;
    allowBreaking?: boolean;
    /**
     * Go ahead though a version has not passed its cases.
     */
    skipTests?: boolean;
    dryRun?: boolean;
    /**
     * In a dry run, give each move its `diff`.
     */
    diff?: boolean;
    /**
     * A dry run's. Refuse with Conflict rather than do anything else.
     */
    plan?: string;
    /**
     * Random. A write whose id was used gives that write's receipt.
     */
    writeId?: string;
    /**
     * If false, fail with Unavailable rather than wait for a connection.
     */
    queue?: boolean;
};
export type CanaryOptions = {
    /**
     * Below 100, it starts a canary, or changes the share of one.
     */
    percent?: number;
    /**
     * If false, the canary is not rolled back when it proves worse.
     */
    guard?: boolean;
};
export type DraftOptions = {
    label?: string;
    /**
     * The version being edited, as `name@3`.
     */
    base?: string;
    /**
     * Take partials from what `label` serves, before `base`'s.
     */
    preferLabel?: boolean;
};
export type Move = {
    name: string;
    label: string;
    created: boolean;
    from?: number;
    to?: number;
    /**
     * The version that a removed label had.
     */
    last?: number;
    breaks?: string[];
    /**
     * Why it took `skipTests`.
     */
    untested?: string;
    /**
     * While that runs, `from` and `to` are both its base.
     */
    canary?: CanaryStep;
    diff?: {
        path: string;
        diff: string;
    }[];
};
export type CanaryStep = {
    event: "started" | "changed" | "completed" | "ended";
    /**
     * The candidate.
     */
    version: number;
    percent: number;
    guard: boolean;
};
export type Receipt = {
    revision: number;
    changes: Move[];
    /**
     * What its author may not have meant.
     */
    warnings?: string[];
    /**
     * What `prune` would remove.
     */
    kept?: {
        name: string;
        label: string;
        version: number;
    }[];
    plan?: string;
    replayed?: boolean;
};
export type Revision = {
    revision: number;
    time: string;
    author: string;
    action: string;
    message?: string;
    /**
     * How many labels it moved.
     */
    count: number;
    /**
     * The first 20 of those moves.
     */
    changes: Move[];
};
export type Difference = {
    name: string;
    from?: number;
    to?: number;
};
export type RunningCanary = {
    name: string;
    label: string;
    version: number;
    percent: number;
};
export type Comparison = {
    revision: number;
    changes: Difference[];
    unchanged: number;
    canaries?: RunningCanary[];
};
export type ListedClient = {
    name: string;
    state: "current" | "behind" | "failed" | "gone" | "unconfirmed";
    label: string;
    token: string;
    node: string;
    revision?: number;
    error?: string;
    /**
     * If it is gone: whether it stopped on purpose.
     */
    closed?: boolean;
    host?: string;
    pid?: number;
    release?: string;
};
export type ListedNode = {
    name: string;
    state: "current" | "behind" | "silent";
    revision: number;
    release: string;
};
export type Clients = {
    revision: number;
    /**
     * Those in trouble first.
     */
    clients: ListedClient[];
    /**
     * By state, whatever the limit.
     */
    counts: Record<string, number>;
    nameless: number;
    nodes: ListedNode[];
};
export type Rollout = {
    revision: number;
    /**
     * Whether every node and every named client has applied it.
     */
    complete: boolean;
    /**
     * A later write that moved one of its labels away.
     */
    replacedBy?: Revision;
    nodes: number;
    waitingNodes: ListedNode[];
    /**
     * How many named clients are expected to apply it.
     */
    clients: number;
    applied: number;
    failed: number;
    /**
     * The first 100 of those that have not applied it.
     */
    waiting: ListedClient[];
    /**
     * Clients of release 1, which cannot confirm.
     */
    unconfirmed: number;
    nameless: number;
    /**
     * Named clients that had lost their connection before it was made.
     */
    lost: number;
};
export type Renders = {
    servers: number;
    replicas: number;
    last?: string;
};
export type VersionStats = Renders & {
    version?: number;
    digest: string;
    labels: string[];
};
export type PromptStats = Renders & {
    name: string;
    versions: VersionStats[];
    canaries?: CanaryStats[];
};
export type Stats = {
    since: string;
    prompts: PromptStats[];
    uncounted: number;
};
export type CanarySide = {
    version: number;
    renders: number;
    reports: number;
    failures: number;
    failedKeys: number;
    /**
     * Failures for each call. `low` and `high` are its 95% interval.
     */
    rate?: number;
    low?: number;
    high?: number;
};
export type CanaryStats = {
    label: string;
    state: "running" | "completed" | "ended";
    percent: number;
    guard: boolean;
    /**
     * How many it has. The figures are of all together.
     */
    prompts: number;
    /**
     * Of its last step.
     */
    revision: number;
    author: string;
    base: CanarySide;
    candidate: CanarySide;
    keylessRenders: number;
    keylessReports: number;
    /**
     * That the candidate is worse. It starts at 1, and 20 decides.
     */
    evidence: number;
    verdict: "no reports" | "not worse" | "worse" | "full";
    summary: string;
};
export type ModelOptions = {
    /**
     * One that the server lists.
     */
    model?: string;
    /**
     * A draft's whole file, to use in place of a version.
     */
    text?: string;
    /**
     * Aborting stops the model.
     */
    signal?: AbortSignal;
};
export type Answer = {
    text: string;
    model: string;
    /**
     * `end`, `length` if it was cut short, or the provider's own word.
     */
    stop: string;
    seconds: number;
    inputTokens?: number;
    outputTokens?: number;
    name: string;
    version?: number;
    digest: string;
    ignored: string[];
    missing: string[];
};
export type Suite = {
    name: string;
    version?: number;
    digest: string;
    /**
     * If a case needs one, and the server has one.
     */
    model?: string;
    cases: {
        title: string;
        digest: string;
        file: string;
        line: number;
    }[];
    /**
     * The one recorded.
     */
    verdict?: {
        passed: boolean;
        time: string;
        author: string;
    };
};
export type CaseStatus = "passed" | "failed" | "error";
export type Outcome = {
    /**
     * Its index in `cases`.
     */
    case: number;
    attempt: number;
    status: CaseStatus;
    reasons: string[];
    answer?: string;
    seconds?: number;
};
export type Verdict = Suite & {
    status: CaseStatus;
    outcomes: Outcome[];
    recorded: boolean;
};
export type Listener = {
    onChange: (change: Change) => unknown;
    onError: (error: WsserverError) => void;
    /**
     * Whether it is still applying a change.
     */
    isBusy: () => boolean;
    /**
     * Why it could not apply its last one.
     */
    failure: () => string | undefined;
};
export type Exchange = {
    ids: number[];
    text: string;
    isRepeatable: boolean;
    isSent: boolean;
    /**
     * Whether it may wait for another connection.
     */
    mayQueue: boolean;
    /**
     * One that a release 1 server would ignore.
     */
    newParam?: string;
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
};
export type ChatText = {
    type: "text";
    text: string;
};
export type ChatPart = ChatText | {
    type: "image_url";
    image_url: {
        url: string;
    };
} | {
    type: "input_audio";
    input_audio: {
        data: string;
        format: "wav" | "mp3";
    };
} | {
    type: "file";
    file: {
        filename?: string;
        file_data?: string;
        file_id?: string;
    };
};
export type ChatToolCall = {
    id: string;
    type: "function";
    function: {
        name: string;
        arguments: string;
    };
} | {
    id: string;
    type: "custom";
    custom: {
        name: string;
        input: string;
    };
};
export type ChatMessage = {
    role: "system";
    content: string | ChatText[];
} | {
    role: "developer";
    content: string | ChatText[];
} | {
    role: "user";
    content: string | ChatPart[];
} | {
    role: "assistant";
    content: string | ChatText[] | null;
    tool_calls?: ChatToolCall[];
} | {
    role: "tool";
    content: string | ChatText[];
    tool_call_id: string;
};
export type ResponsesPart = {
    type: "input_text";
    text: string;
} | {
    type: "input_image";
    image_url: string;
    detail: "auto" | "low" | "high";
} | {
    type: "input_file";
    filename?: string;
    file_data?: string;
    file_url?: string;
    file_id?: string;
};
export type ResponsesItem = {
    type?: "message";
    role: "system" | "developer" | "user" | "assistant";
    content: string | ResponsesPart[];
} | {
    type: "function_call";
    call_id: string;
    name: string;
    arguments: string;
} | {
    type: "custom_tool_call";
    call_id: string;
    name: string;
    input: string;
} | {
    type: "function_call_output";
    call_id: string;
    output: string | ResponsesPart[];
} | {
    type: "custom_tool_call_output";
    call_id: string;
    output: string | ResponsesPart[];
};
export type Breakpoint = {
    cache_control?: {
        type: "ephemeral";
        ttl?: "5m" | "1h";
    };
};
export type AnthropicText = {
    type: "text";
    text: string;
} & Breakpoint;
export type UrlSource = {
    type: "url";
    url: string;
};
export type ImageSource = {
    type: "base64";
    media_type: "image/jpeg" | "image/png" | "image/gif" | "image/webp";
    data: string;
};
export type PdfSource = {
    type: "base64";
    media_type: "application/pdf";
    data: string;
};
export type AnthropicContent = AnthropicText | ({
    type: "image";
    source: UrlSource | ImageSource;
} & Breakpoint) | ({
    type: "document";
    source: UrlSource | PdfSource;
    title?: string;
} & Breakpoint);
export type AnthropicBlock = AnthropicContent | ({
    type: "tool_use";
    id: string;
    name: string;
    input: Json;
} & Breakpoint) | ({
    type: "tool_result";
    tool_use_id: string;
    content?: string | AnthropicContent[];
    is_error?: boolean;
} & Breakpoint);
export type AnthropicMessage = {
    role: "user" | "assistant";
    content: string | AnthropicBlock[] | any[];
};
export type AnthropicParams = {
    system?: string | AnthropicText[];
    messages: AnthropicMessage[];
};
/** Its `name` is that of the Python client's error, such as NotFound or Conflict. */
export declare class WsserverError extends Error {
    code: number;
    data: any;
    /** @param {{code: number, message: string, data?: any, kind?: string}} error */
    constructor({ code, message, data, kind }: {
        code: number;
        message: string;
        data?: any;
        kind?: string;
    });
}
/**
 * Connects in the background, and again whenever the connection is lost.
 * @param {string | URL | (string | URL)[]} [url] By default, the server that this module came from,
 *   or in Node WSSERVER_URL; `token` is then by default WSSERVER_TOKEN.
 *   Several are nodes of one store, and the client uses the first that works.
 * @param {Options} [options]
 * @returns {Client}
 */
export declare function connect(url?: string | URL | (string | URL)[], options?: Options): Client;
/** JSON-RPC over a socket that is opened again whenever it is lost. */
declare class Connection {
    #private;
    /** @type {State} */
    state: State;
    /** @type {Set<(state: State) => void>} */
    listeners: Set<(state: State) => void>;
    /** Messages shorter than this have not been refused. */
    maxMessageLength: number;
    /** @type {WsserverError | undefined} Why the connection has stopped for good. */
    ending: WsserverError | undefined;
    /** @type {string | undefined} */
    staleReason: string | undefined;
    /** @type {Set<(reason: string | undefined) => void>} */
    staleListeners: Set<(reason: string | undefined) => void>;
    /** @param {string[]} urls @param {Options} options */
    constructor(urls: string[], { timeout, heartbeat, ...rest }: Options);
    /**
     * The response to each call. A read that is cut off is sent again; a write never is.
     * @param {[string, Json][]} calls
     * @param {boolean} asBatch
     * @param {{mayQueue?: boolean, within?: number, signal?: AbortSignal, onProgress?: Exchange["onProgress"]}} [options]
     *   `within` shortens the timeout.
     * @returns {Promise<Json[]>}
     */
    exchange(calls: [string, Json][], asBatch: boolean, { mayQueue, within, signal, onProgress }?: {
        mayQueue?: boolean;
        within?: number;
        signal?: AbortSignal;
        onProgress?: Exchange["onProgress"];
    }): Promise<Json[]>;
    /** @param {Json} params @param {(frame: Json) => void} onUpdate */
    subscribe(params: Json, onUpdate: (frame: Json) => void): {
        replies: Promise<Json[]>;
        cancel: (error: WsserverError) => void;
    };
    /** Dropped if there is no connection: a watch that resumes confirms again. @param {Json} params */
    acknowledge(params: Json): void;
    /** Sends a notification, if it can at once. @param {string} method @param {Json} params */
    tell(method: string, params: Json): void;
    another(): Connection;
    close(): void;
    /** @param {"unauthorized" | "closed"} state @param {WsserverError} error */
    stop(state: "unauthorized" | "closed", error: WsserverError): void;
}
export type Part = {
    kind: "text" | "image" | "audio" | "file" | "call" | "result";
    /**
     * Of the message that it came from.
     */
    index?: number;
    cacheControl?: Json;
    text?: string;
    mimeType?: string;
    base64?: string;
    url?: string;
    openAIFileId?: string;
    filename?: string;
    title?: string;
    detail?: string;
    callId?: string;
    name?: string;
    /**
     * A call's arguments: JSON, or free text for a custom tool.
     */
    input?: string;
    isCustom?: boolean;
    /**
     * A result's.
     */
    content?: Part[];
    isError?: boolean;
};
export type Turn = {
    index: number;
    role: string;
    /**
     * The entry, if the API takes it unchanged. Then there are no parts.
     */
    own?: Json;
    parts: Part[];
    /**
     * Translated results that must come straight after this turn.
     */
    results: Part[];
    /**
     * A breakpoint at its end, when no part holds it.
     */
    cacheControl?: Json;
};
export type Target = {
    name: string;
    isOwn: (entry: Json) => boolean;
    hasBreakpoints?: boolean;
};
declare class Client {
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
    /** It is closed at once. The promise never rejects, and settles when the last reports have gone. */
    close(): Promise<void>;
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
     * @param {GetOptions & {ok?: boolean}} [options]
     */
    report(result: ResultData | string, options?: GetOptions & {
        ok?: boolean;
    }): void;
    /**
     * Has one of the server's models answer a prompt.
     * @param {string} name @param {Json} [args]
     * @param {ModelOptions & DraftOptions & {onText?: (piece: string) => void}} [options]
     */
    run(name: string, args?: Json, { onText, signal, ...options }?: ModelOptions & DraftOptions & {
        onText?: (piece: string) => void;
    }): Promise<Answer>;
    /**
     * Has the server run the cases of one prompt, and record the verdict.
     * @param {string} name
     * @param {ModelOptions & DraftOptions & {repeat?: number, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
     */
    test(name: string, { onProgress, signal, ...options }?: ModelOptions & DraftOptions & {
        repeat?: number;
        onProgress?: (progress: {
            suite?: Suite;
            outcome?: Outcome;
        }) => void;
    }): Promise<Verdict>;
    /**
     * The prompts of a label that have cases; or with `name`, that one version if it has any.
     * @param {{label?: string, name?: string}} [options]
     * @returns {Promise<Suite[]>}
     */
    suites(options?: {
        label?: string;
        name?: string;
    }): Promise<Suite[]>;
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
     * @param {{label?: string, everyRevision?: boolean, onError?: (error: WsserverError) => void}} [options]
     * @returns {() => void} What stops it.
     */
    watch(callback: (change: Change) => unknown, { label, everyRevision, onError }?: {
        label?: string;
        everyRevision?: boolean;
        onError?: (error: WsserverError) => void;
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
    status(): Promise<Json>;
    /** @param {string} [name] @param {{limit?: number, cursor?: string}} [options] */
    history(name?: string, options?: {
        limit?: number;
        cursor?: string;
    }): Promise<Json>;
    /**
     * The newest version that two others descend from, if one is known.
     * @param {string} name @param {number} a @param {number} b
     * @returns {Promise<{version?: number}>}
     */
    ancestor(name: string, a: number, b: number): Promise<{
        version?: number;
    }>;
    /** @returns {Promise<{name: string, version: number}[]>} Each with its newest version. */
    archived(): Promise<{
        name: string;
        version: number;
    }[]>;
    /** @param {string} from @param {string} to */
    diff(from: string, to: string): Promise<Json>;
    /**
     * The prompts that two labels disagree on.
     * @param {string} from @param {string} to
     */
    compare(from: string, to: string): Promise<Comparison>;
    /** The writes, the newest first. @param {{label?: string, before?: number, limit?: number}} [options] */
    revisions(options?: {
        label?: string;
        before?: number;
        limit?: number;
    }): Promise<{
        revisions: Revision[];
    }>;
    /** Who runs what, on every node. @param {{label?: string, limit?: number}} [options] */
    clients(options?: {
        label?: string;
        limit?: number;
    }): Promise<Clients>;
    /** Who has applied a revision. @param {number} revision @param {{labels?: string[]}} [options] */
    rollout(revision: number, options?: {
        labels?: string[];
    }): Promise<Rollout>;
    /**
     * Waits until every node, and every named client of the receipt's labels, has applied a write.
     * The result is not `complete` if time runs out, or only failed clients are left. It rides out
     * lost connections, and rejects if the server never answered, or with the reason of `signal`.
     * @param {Receipt} receipt
     * @param {object} [options]
     * @param {number} [options.timeout]
     * @param {(rollout: Rollout) => void} [options.onProgress] Gets each answer that differs.
     * @param {AbortSignal} [options.signal]
     * @param {string} [options.label] Whose clients to wait for if the write moved nothing.
     * @returns {Promise<Rollout>}
     */
    wait(receipt: Receipt, { timeout, onProgress, signal, label }?: {
        timeout?: number;
        onProgress?: (rollout: Rollout) => void;
        signal?: AbortSignal;
        label?: string;
    }): Promise<Rollout>;
    /** How often each version was rendered. @param {string} [name] @returns {Promise<Stats>} */
    stats(name?: string): Promise<Stats>;
    /** @param {string} name */
    source(name: string): Promise<Json>;
    /**
     * Renders text that is in no file.
     * @param {string} name @param {string} text @param {Json} [args]
     * @param {DraftOptions} [options]
     * @returns {Promise<{prompt: Prompt, problems: Problem[], result?: Result, error?: WsserverError}>}
     */
    preview(name: string, text: string, args?: Json, options?: DraftOptions): Promise<{
        prompt: Prompt;
        problems: Problem[];
        result?: Result;
        error?: WsserverError;
    }>;
    /**
     * @param {Record<string, string | {base64: string}>} files By path. They must fit one message.
     * @param {WriteOptions & {prune?: boolean, overwrite?: boolean, prefixes?: string[]}} [options]
     */
    push(files: Record<string, string | {
        base64: string;
    }>, options?: WriteOptions & {
        prune?: boolean;
        overwrite?: boolean;
        prefixes?: string[];
    }): Promise<Receipt>;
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
     * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]}} [options]
     */
    publish(name: string, text: string, options?: WriteOptions & DraftOptions & {
        basedOn?: number;
        merged?: number[];
    }): Promise<Receipt>;
    /** @param {string} name As `name@staging`. @param {string} label @param {WriteOptions & CanaryOptions} [options] */
    promote(name: string, label: string, options?: WriteOptions & CanaryOptions): Promise<Receipt>;
    /**
     * @param {string} from @param {string} label
     * @param {WriteOptions & CanaryOptions & {prune?: boolean, overwrite?: boolean}} [options]
     */
    promoteAll(from: string, label: string, options?: WriteOptions & CanaryOptions & {
        prune?: boolean;
        overwrite?: boolean;
    }): Promise<Receipt>;
    /** @param {string} name @param {WriteOptions & {overwrite?: boolean}} [options] */
    rollback(name: string, options?: WriteOptions & {
        overwrite?: boolean;
    }): Promise<Receipt>;
    /**
     * Undoes all the moves of a revision, as one write.
     * @param {number} revision @param {WriteOptions & {prune?: boolean}} [options]
     */
    revert(revision: number, options?: WriteOptions & {
        prune?: boolean;
    }): Promise<Receipt>;
    /** @param {string} name @param {string} label @param {WriteOptions} [options] */
    unlabel(name: string, label: string, options?: WriteOptions): Promise<Receipt>;
    /** @param {string} name @param {WriteOptions} [options] */
    archive(name: string, options?: WriteOptions): Promise<Receipt>;
}
export { Client };
/**
 * The `labels` to ask `rollout` about for a write. Undefined stands for all.
 * @param {Receipt} receipt
 */
export declare function labelsOf({ changes }: Receipt): string[] | undefined;
