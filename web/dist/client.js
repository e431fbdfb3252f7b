// The wsserver client, for browsers and Node. One module, with no dependencies.

/**
 * @typedef {Record<string, any>} Json
 * @typedef {"connecting" | "open" | "unauthorized" | "closed"} State
 *
 * @typedef {object} Options
 * @property {string | undefined} [token]
 * @property {string | undefined} [name] Lists its watches among the server's clients, and has them confirm updates.
 * @property {boolean | undefined} [counted] If false, its gets do not count as uses of a prompt.
 * @property {number | undefined} [timeout] Milliseconds that a call may take, waiting to connect included.
 * @property {number | undefined} [heartbeat] Milliseconds of silence before a ping, and then before giving up.
 * @property {((direction: "sent" | "received", text: string) => void) | undefined} [onFrame] Never sees a token.
 *
 * @typedef {object} Argument
 * @property {string} name
 * @property {string} type
 * @property {boolean} required
 * @property {string} [description]
 * @property {any} [default]
 * @property {any[]} [choices]
 * @property {string[]} [suggestions]
 *
 * @typedef {object} Prompt
 * @property {string} name
 * @property {string} digest
 * @property {string[]} tags
 * @property {Argument[]} arguments
 * @property {number} [version]
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} [path] In a watch: its file. A Python function has none.
 *
 * @typedef {object} Message
 * @property {string} role
 * @property {string | Json} content Text, or an MCP content block.
 * @property {Json} [original] A history's entry as it was passed in, if MCP cannot express it.
 * @property {boolean} [cache] Whether Anthropic's cache breakpoint follows it.
 *
 * @typedef {ResultData & Conversions} Result
 *
 * @typedef {object} ResultData
 * @property {string} name
 * @property {string} text The text messages, with a blank line between them.
 * @property {Message[]} messages
 * @property {string} digest
 * @property {Json} config
 * @property {string[]} ignored
 * @property {string[]} missing The keys that the template printed and the data lacks.
 * @property {string} [label] The one that was asked for, unless a version was.
 * @property {number} [version]
 * @property {string} [description]
 * @property {string} [key] The one that was given. Not enumerable, so it stays out of logs.
 *
 * @typedef {string | number | bigint} Key Such as a user's id. It decides the side of a canary.
 * @typedef {{key?: Key | null}} GetOptions
 * @typedef {(error: WsserverError) => void} OnError
 *
 * @typedef {object} Conversions Not enumerable, so a spread or stringified result is only data.
 *   Each function throws TypeError for what its API cannot take.
 * @property {(options?: ConversionOptions) => ChatMessage[]} toOpenAI
 * @property {(options?: ConversionOptions) => ResponsesItem[]} toOpenAIResponses
 * @property {(options?: ConversionOptions) => AnthropicParams} toAnthropic
 * @property {Record<string, string>} traceAttributes For a span. It has no argument's value.
 *
 * @typedef {object} ConversionOptions
 * @property {boolean | undefined} [dropReasoning] Leave out another API's reasoning, rather than throw.
 *
 * @typedef {{file: string, line: number, severity: string, message: string}} Problem
 *
 * @typedef {object} Change
 * @property {number} revision
 * @property {Prompt[]} put
 * @property {string[]} deleted
 * @property {boolean} reset Whether the source's history was replaced, as by a restore.
 * @property {ReadonlyMap<string, Prompt>} prompts All that the label now serves.
 * @property {ReadonlyMap<string, Candidate>} candidates Those of the canaries that it runs.
 * @property {Problem[]} problems A folder's broken files.
 *
 * @typedef {Prompt & {canary: {share: number, since: number, guard: boolean}}} Candidate
 *   `share` is of 10,000 keys.
 *
 * @typedef {object} WriteOptions
 * @property {string} [label]
 * @property {string} [message]
 * @property {number} [revision] Refuse with Conflict if the label has moved since.
 * @property {boolean} [allowBreaking]
 * @property {boolean} [skipTests] Go ahead though a version has not passed its cases.
 * @property {boolean} [dryRun]
 * @property {boolean} [diff] In a dry run, give each move its `diff`.
 * @property {string} [plan] A dry run's. Refuse with Conflict rather than do anything else.
 * @property {string} [writeId] Random. A write whose id was used gives that write's receipt.
 * @property {boolean} [queue] If false, fail with Unavailable rather than wait for a connection.
 *
 * @typedef {object} CanaryOptions
 * @property {number} [percent] Below 100, it starts a canary, or changes the share of one.
 * @property {boolean} [guard] If false, the canary is not rolled back when it proves worse.
 *
 * @typedef {object} DraftOptions
 * @property {string} [label]
 * @property {string} [base] The version being edited, as `name@3`.
 * @property {boolean} [preferLabel] Take partials from what `label` serves, before `base`'s.
 *
 * @typedef {object} Move
 * @property {string} name
 * @property {string} label
 * @property {boolean} created
 * @property {number} [from]
 * @property {number} [to]
 * @property {number} [last] The version that a removed label had.
 * @property {string[]} [breaks]
 * @property {string} [untested] Why it took `skipTests`.
 * @property {CanaryStep} [canary] While that runs, `from` and `to` are both its base.
 * @property {{path: string, diff: string}[]} [diff]
 *
 * @typedef {object} CanaryStep
 * @property {"started" | "changed" | "completed" | "ended"} event
 * @property {number} version The candidate.
 * @property {number} percent
 * @property {boolean} guard
 *
 * @typedef {object} Receipt
 * @property {number} revision
 * @property {Move[]} changes
 * @property {string[]} [warnings] What its author may not have meant.
 * @property {{name: string, label: string, version: number}[]} [kept] What `prune` would remove.
 * @property {string} [plan]
 * @property {boolean} [replayed]
 *
 * @typedef {object} Revision
 * @property {number} revision
 * @property {string} time
 * @property {string} author
 * @property {string} action
 * @property {string} [message]
 * @property {number} count How many labels it moved.
 * @property {Move[]} changes The first 20 of those moves.
 *
 * @typedef {{name: string, from?: number, to?: number}} Difference The version under each label.
 * @typedef {{name: string, label: string, version: number, percent: number}} RunningCanary
 * @typedef {{revision: number, changes: Difference[], unchanged: number, canaries?: RunningCanary[]}} Comparison
 *
 * @typedef {object} ListedClient Its name, host, pid, release and error are its own words.
 * @property {string} name
 * @property {"current" | "behind" | "failed" | "gone" | "unconfirmed"} state
 * @property {string} label
 * @property {string} token
 * @property {string} node
 * @property {number} [revision]
 * @property {string} [error]
 * @property {boolean} [closed] If it is gone: whether it stopped on purpose.
 * @property {string} [host]
 * @property {number} [pid]
 * @property {string} [release]
 *
 * @typedef {object} ListedNode
 * @property {string} name
 * @property {"current" | "behind" | "silent"} state
 * @property {number} revision
 * @property {string} release
 *
 * @typedef {object} Clients
 * @property {number} revision
 * @property {ListedClient[]} clients Those in trouble first.
 * @property {Record<string, number>} counts By state, whatever the limit.
 * @property {number} nameless
 * @property {ListedNode[]} nodes
 *
 * @typedef {object} Rollout
 * @property {number} revision
 * @property {boolean} complete Whether every node and every named client has applied it.
 * @property {Revision} [replacedBy] A later write that moved one of its labels away.
 * @property {number} nodes
 * @property {ListedNode[]} waitingNodes
 * @property {number} clients How many named clients are expected to apply it.
 * @property {number} applied
 * @property {number} failed
 * @property {ListedClient[]} waiting The first 100 of those that have not applied it.
 * @property {number} unconfirmed Clients of release 1, which cannot confirm.
 * @property {number} nameless
 * @property {number} lost Named clients that had lost their connection before it was made.
 *
 * @typedef {{servers: number, replicas: number, last?: string}} Renders
 * @typedef {Renders & {version?: number, digest: string, labels: string[]}} VersionStats
 * @typedef {Renders & {name: string, versions: VersionStats[], canaries?: CanaryStats[]}} PromptStats
 * @typedef {{since: string, prompts: PromptStats[], uncounted: number}} Stats
 *
 * @typedef {object} CanarySide
 * @property {number} version
 * @property {number} renders
 * @property {number} reports
 * @property {number} failures
 * @property {number} failedKeys
 * @property {number} [rate] Failures for each call. `low` and `high` are its 95% interval.
 * @property {number} [low]
 * @property {number} [high]
 *
 * @typedef {object} CanaryStats
 * @property {string} label
 * @property {"running" | "completed" | "ended"} state
 * @property {number} percent
 * @property {boolean} guard
 * @property {number} prompts How many it has. The figures are of all together.
 * @property {number} revision Of its last step.
 * @property {string} author
 * @property {CanarySide} base
 * @property {CanarySide} candidate
 * @property {number} keylessRenders
 * @property {number} keylessReports
 * @property {number} evidence That the candidate is worse. It starts at 1, and 20 decides.
 * @property {"no reports" | "not worse" | "worse" | "full"} verdict
 * @property {string} summary
 *
 * @typedef {object} ModelOptions
 * @property {string} [model] One that the server lists.
 * @property {string} [text] A draft's whole file, to use in place of a version.
 * @property {AbortSignal} [signal] Aborting stops the model.
 *
 * @typedef {object} Answer
 * @property {string} text
 * @property {string} model
 * @property {string} stop `end`, `length` if it was cut short, or the provider's own word.
 * @property {number} seconds
 * @property {number} [inputTokens]
 * @property {number} [outputTokens]
 * @property {string} name
 * @property {number} [version]
 * @property {string} digest
 * @property {string[]} ignored
 * @property {string[]} missing
 *
 * @typedef {object} Suite The cases of one prompt.
 * @property {string} name
 * @property {number} [version]
 * @property {string} digest
 * @property {string} [model] If a case needs one, and the server has one.
 * @property {{title: string, digest: string, file: string, line: number}[]} cases
 * @property {{passed: boolean, time: string, author: string}} [verdict] The one recorded.
 *
 * @typedef {"passed" | "failed" | "error"} CaseStatus `error` is a provider's, and no pass.
 * @typedef {object} Outcome
 * @property {number} case Its index in `cases`.
 * @property {number} attempt
 * @property {CaseStatus} status
 * @property {string[]} reasons
 * @property {string} [answer]
 * @property {number} [seconds]
 *
 * @typedef {Suite & {status: CaseStatus, outcomes: Outcome[], recorded: boolean}} Verdict
 *
 * @typedef {object} Listener One user of a watch.
 * @property {(change: Change) => unknown} onChange
 * @property {(error: WsserverError) => void} onError
 * @property {() => boolean} isBusy Whether it is still applying a change.
 * @property {() => string | undefined} failure Why it could not apply its last one.
 *
 * @typedef {object} Exchange One message, until each call in it is answered.
 * @property {number[]} ids
 * @property {string} text
 * @property {boolean} isRepeatable
 * @property {boolean} isSent
 * @property {boolean} mayQueue Whether it may wait for another connection.
 * @property {string} [newParam] One that a release 1 server would ignore.
 * @property {(replies: Json[]) => void} resolve
 * @property {(error: WsserverError) => void} reject
 * @property {(frame: Json) => void} [onUpdate] Makes it a subscription, good for one socket.
 * @property {(frame: Json) => void} [onProgress] Makes it a run, which has no deadline once sent.
 */

// What the conversions write. An entry that passes unchanged may be any other that its API has.
/**
 * @typedef {{type: "text", text: string}} ChatText
 * @typedef {ChatText
 *   | {type: "image_url", image_url: {url: string}}
 *   | {type: "input_audio", input_audio: {data: string, format: "wav" | "mp3"}}
 *   | {type: "file", file: {filename?: string, file_data?: string, file_id?: string}}} ChatPart
 * @typedef {{id: string, type: "function", function: {name: string, arguments: string}}
 *   | {id: string, type: "custom", custom: {name: string, input: string}}} ChatToolCall
 * @typedef {{role: "system", content: string | ChatText[]}
 *   | {role: "developer", content: string | ChatText[]}
 *   | {role: "user", content: string | ChatPart[]}
 *   | {role: "assistant", content: string | ChatText[] | null, tool_calls?: ChatToolCall[]}
 *   | {role: "tool", content: string | ChatText[], tool_call_id: string}} ChatMessage
 *
 * @typedef {{type: "input_text", text: string}
 *   | {type: "input_image", image_url: string, detail: "auto" | "low" | "high"}
 *   | {type: "input_file", filename?: string, file_data?: string, file_url?: string, file_id?: string}} ResponsesPart
 * @typedef {{type?: "message", role: "system" | "developer" | "user" | "assistant", content: string | ResponsesPart[]}
 *   | {type: "function_call", call_id: string, name: string, arguments: string}
 *   | {type: "custom_tool_call", call_id: string, name: string, input: string}
 *   | {type: "function_call_output", call_id: string, output: string | ResponsesPart[]}
 *   | {type: "custom_tool_call_output", call_id: string, output: string | ResponsesPart[]}} ResponsesItem
 *
 * @typedef {{cache_control?: {type: "ephemeral", ttl?: "5m" | "1h"}}} Breakpoint
 * @typedef {{type: "text", text: string} & Breakpoint} AnthropicText
 * @typedef {{type: "url", url: string}} UrlSource
 * @typedef {{type: "base64", media_type: "image/jpeg" | "image/png" | "image/gif" | "image/webp", data: string}} ImageSource
 * @typedef {{type: "base64", media_type: "application/pdf", data: string}} PdfSource
 * @typedef {AnthropicText
 *   | ({type: "image", source: UrlSource | ImageSource} & Breakpoint)
 *   | ({type: "document", source: UrlSource | PdfSource, title?: string} & Breakpoint)} AnthropicContent
 * @typedef {AnthropicContent
 *   | ({type: "tool_use", id: string, name: string, input: Json} & Breakpoint)
 *   | ({type: "tool_result", tool_use_id: string, content?: string | AnthropicContent[], is_error?: boolean} & Breakpoint)} AnthropicBlock
 * @typedef {{role: "user" | "assistant", content: string | AnthropicBlock[] | any[]}} AnthropicMessage
 *   A program may add the SDK's own blocks, of which there are ever more kinds.
 * @typedef {{system?: string | AnthropicText[], messages: AnthropicMessage[]}} AnthropicParams
 */

const RELEASE = "0.2.0";
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;
const OPEN_MS = 3000;
const LONGEST_SEARCH_MS = 20_000;
const HEARTBEAT = encode(request(-1, "wsserver/heartbeat", {}));
const MAX_HAVE_LENGTH = 1_000_000;
const MAX_ROLLOUT_LABELS = 1000;
const MAX_KEY_LENGTH = 1024;
const REPORT_MS = 1000;
// A failure is sent this soon, since a canary may be hurting people.
const PROMPT_REPORT_MS = 100;
const ENTRIES_PER_REPORT = 200;
// Of successes, and as many again of failures, which successes must not crowd out.
const MAX_UNSENT_OUTCOMES = 10_000;
const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 500;
// What a poll may take even when its wait is over, so that a short wait still has an answer.
const LEAST_ANSWER_MS = 1000;
const METHOD_NOT_FOUND = -32601;
const UNAVAILABLE = 5003;
const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
const OURS = "wsserver/prompt";
// Older versions of MCP turn some content into text.
const NEWEST_PROTOCOL = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
// The calls that are sent again when the connection is lost before their reply.
const REPEATABLE = new Set([
  ...["prompts/get", "prompts/list", "completion/complete"],
  ...["wsserver/status", "wsserver/history", "wsserver/diff", "wsserver/source"],
  ...["wsserver/preview", "wsserver/pull", "wsserver/ancestor", "wsserver/archived"],
  ...["wsserver/compare", "wsserver/revisions"],
  ...["wsserver/clients", "wsserver/rollout", "wsserver/stats"],
  ...["wsserver/suites", "wsserver/report"],
]);
/** @type {Record<string, string[]>} A release 1 server would ignore these, and do something else. */
const UNKNOWN_TO_RELEASE_1 = {
  "wsserver/push": ["prefixes"],
  "wsserver/pull": ["prefixes"],
  "wsserver/promote": ["prune", "share"],
};
const ERROR_KIND = { "wsserver/errorKind": true };
/** @type {Record<number, string>} */
const ERROR_NAMES = {
  [-32602]: "InvalidArguments",
  [-32603]: "InternalError",
  4001: "Unauthorized",
  4003: "Forbidden",
  4009: "Conflict",
  4012: "BreakingChange",
  4013: "LimitExceeded",
  4022: "InvalidPrompt",
  5003: "Unavailable",
  5004: "TimedOut",
};
/** @type {Record<string, string>} The server's messages advise the command line's flags. */
const OPTION_OF_FLAG = {
  "--allow-breaking": "allowBreaking: true",
  "--overwrite": "overwrite: true",
  "--prefix": "prefixes: […]",
  "--skip-tests": "skipTests: true",
  "--token": "connect(url, { token })",
};

/** The flag stays, for programs that look for it in a message. @param {string} message */
function withOptions(message) {
  return message.replace(/\bpass (--[\w-]+)/g, (advice, flag) =>
    OPTION_OF_FLAG[flag] ? `${advice} (in JavaScript, ${OPTION_OF_FLAG[flag]})` : advice,
  );
}

/** Its `name` is that of the Python client's error, such as NotFound or Conflict. */
export class WsserverError extends Error {
  /** @param {{code: number, message: string, data?: any, kind?: string}} error */
  constructor({ code, message, data, kind }) {
    super(message && withOptions(message));
    this.code = code;
    this.data = data;
    // A release 1 server sends no kind, and MCP gives NotFound and InvalidArguments one code.
    const isNotFound = code === -32602 && message.startsWith("Unknown ");
    this.name = kind ?? (isNotFound ? "NotFound" : (ERROR_NAMES[code] ?? "ProtocolError"));
  }
}

/**
 * Connects in the background, and again whenever the connection is lost.
 * @param {string | URL | (string | URL)[]} [url] By default, the server that this module came from,
 *   or in Node WSSERVER_URL; `token` is then by default WSSERVER_TOKEN.
 *   Several are nodes of one store, and the client uses the first that works.
 * @param {Options} [options]
 * @returns {Client}
 */
export function connect(url, options = {}) {
  const home = new URL(".", import.meta.url).href;
  const isServed = home.startsWith("http");
  // The token goes only where the environment meant it to, and never to a URL given here.
  const settings = url == null && !isServed ? /** @type {Json} */ (globalThis).process?.env : {};
  const token = options.token ?? settings?.WSSERVER_TOKEN;
  const urls = [url ?? (isServed ? home : settings?.WSSERVER_URL?.trim() || "localhost:8080")]
    .flat()
    .flatMap((each) => String(each).split(/\s*,\s*(?=\w+:\/\/)/))
    .map((each) => (each.includes("://") ? each.replace(/^http/i, "ws") : `ws://${each}`));
  if (!urls.length) throw new TypeError("Give at least one server's URL");
  if (typeof (options.name ?? "") !== "string") throw new TypeError("A client's name is a string");
  return new Client(new Connection(urls, { ...options, token }), options);
}

/** JSON-RPC over a socket that is opened again whenever it is lost. */
class Connection {
  /** @type {State} */
  state = "connecting";
  /** @type {Set<(state: State) => void>} */
  listeners = new Set();
  /** Messages shorter than this have not been refused. */
  maxMessageLength = Number.POSITIVE_INFINITY;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, Exchange>} */
  #unanswered = new Map();
  /** @type {WsserverError | undefined} Why the connection has stopped for good. */
  ending;
  /** @type {string} The one in use, or being tried. */
  #url;
  /** @type {string[]} */
  #urls;
  /** @type {Set<string>} Those that have rejected the token since the last connection. */
  #rejecting = new Set();
  #searchMs = LONGEST_RETRY_MS;
  #searchAt = 0;
  #passedOver = 0;
  /** @type {string | undefined} */
  staleReason;
  /** @type {Set<(reason: string | undefined) => void>} */
  staleListeners = new Set();
  #options;
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #isPingUnanswered = false;
  /** @type {boolean | undefined} Of this socket's server. Unknown until it answers a heartbeat. */
  #isRelease1;
  /** @type {ReturnType<typeof setTimeout> | undefined} The next attempt, deadline or heartbeat. */
  #timer;

  /** @param {string[]} urls @param {Options} options */
  constructor(urls, { timeout = 35_000, heartbeat = 5000, ...rest }) {
    [this.#urls, this.#url] = [urls, urls[0]];
    this.#options = { timeout, heartbeat, ...rest };
    this.#open();
  }

  /**
   * The response to each call. A read that is cut off is sent again; a write never is.
   * @param {[string, Json][]} calls
   * @param {boolean} asBatch
   * @param {{mayQueue?: boolean, within?: number, signal?: AbortSignal, onProgress?: Exchange["onProgress"]}} [options]
   *   `within` shortens the timeout.
   * @returns {Promise<Json[]>}
   */
  async exchange(calls, asBatch, { mayQueue = true, within = Infinity, signal, onProgress } = {}) {
    signal?.throwIfAborted();
    if (!mayQueue && this.state === "connecting") throw notSent();
    const { replies, cancel } = this.#begin(calls, asBatch, { mayQueue, onProgress });
    const abort = () => cancel(signal?.reason);
    signal?.addEventListener("abort", abort);
    const timer = setTimeout(
      () => {
        const isOpen = this.state === "open";
        if (isOpen && onProgress) return;
        const message = isOpen
          ? `${this.#url} did not answer in time`
          : `Cannot reach ${this.#url}`;
        cancel(new WsserverError({ code: isOpen ? 5004 : UNAVAILABLE, message }));
      },
      Math.min(this.#options.timeout, within),
    );
    try {
      return await replies;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** @param {Json} params @param {(frame: Json) => void} onUpdate */
  subscribe(params, onUpdate) {
    return this.#begin([["wsserver/watch", params]], false, { onUpdate });
  }

  /** Dropped if there is no connection: a watch that resumes confirms again. @param {Json} params */
  acknowledge(params) {
    this.tell("wsserver/acknowledge", params);
  }

  /** Sends a notification, if it can at once. @param {string} method @param {Json} params */
  tell(method, params) {
    if (this.state !== "open" || this.#isRelease1) return;
    this.#write(encode(request(undefined, method, params)));
  }

  another() {
    return new Connection(this.#urls, this.#options);
  }

  close() {
    this.stop("closed", new WsserverError({ code: UNAVAILABLE, message: "The client is closed" }));
  }

  /** @param {"unauthorized" | "closed"} state @param {WsserverError} error */
  stop(state, error) {
    if (this.ending) return;
    this.ending = error;
    this.#abandonSocket();
    this.#fail(() => true, error);
    this.#enter(state);
  }

  /**
   * @param {[string, Json][]} calls @param {boolean} asBatch
   * @param {{mayQueue?: boolean, onUpdate?: Exchange["onUpdate"], onProgress?: Exchange["onProgress"]}} options
   */
  #begin(calls, asBatch, { mayQueue = true, onUpdate, onProgress }) {
    if (this.ending) throw this.ending;
    const requests = calls.map(([method, params]) =>
      request(++this.#lastId, method, { ...params, _meta: { ...params._meta, ...ERROR_KIND } }),
    );
    const ids = requests.map(({ id }) => id);
    const text = encode(asBatch ? requests : requests[0]);
    const isRepeatable = calls.every(([method]) => REPEATABLE.has(method));
    const newParam = calls.map(([method, params]) => newParamOf(method, params)).find(Boolean);
    /** @type {Promise<Json[]>} */
    const replies = new Promise((resolve, reject) => {
      const rules = { isRepeatable, mayQueue, newParam, onProgress };
      const exchange = { ids, text, ...rules, isSent: false, resolve, reject, onUpdate };
      this.#unanswered.set(ids[0], exchange);
      this.#send(exchange);
    });
    /** @param {WsserverError} error */
    const cancel = (error) => {
      for (const requestId of this.#unanswered.get(ids[0])?.isSent ? ids : []) {
        this.#write(encode(request(undefined, "notifications/cancelled", { requestId })));
      }
      this.#fail((exchange) => exchange.ids === ids, error);
    };
    return { replies, cancel };
  }

  #open() {
    const socket = new WebSocket(this.#url);
    this.#use(socket);
    this.#after(OPEN_MS, () => this.#lose());
    socket.onopen = () => {
      const token = this.#options.token?.trim();
      if (!token) return this.#authenticated();
      this.#write(authentication(token), authentication("(hidden)"));
    };
  }

  /** @param {WebSocket} socket */
  #use(socket) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = (event) => this.#lose(event);
    // Node does not always follow an error with a close.
    socket.onerror = () => this.#after(0, () => this.#lose());
  }

  /** With a choice of nodes, no call goes to one until its heartbeat shows how it is. */
  #authenticated() {
    this.#socket?.send(HEARTBEAT);
    if (this.#urls.length === 1) this.#ready();
  }

  /** @param {string | undefined} problem @returns {void} */
  #onHeartbeat(problem) {
    if (this.state !== "open") {
      if (problem && ++this.#passedOver <= this.#urls.length) return this.#lose();
      this.#ready();
    }
    this.#sendWaiting();
    if (problem) this.#findBetterNode();
    else this.#searchMs = LONGEST_RETRY_MS;
    if (problem === this.staleReason) return;
    this.staleReason = problem;
    for (const listener of [...this.staleListeners]) notify(listener, problem);
  }

  #ready() {
    this.#isPingUnanswered = false;
    this.#after(this.#options.heartbeat, () => this.#beat());
    this.#rejecting.clear();
    this.#passedOver = 0;
    this.#enter("open");
    this.#sendWaiting();
  }

  #sendWaiting() {
    for (const exchange of this.#unanswered.values()) this.#send(exchange);
  }

  /** Browsers hide WebSocket's own pings, so this is a call. Any frame at all answers it. */
  #beat() {
    if (this.#isPingUnanswered) return this.#lose();
    this.#isPingUnanswered = true;
    this.#retryMs = FIRST_RETRY_MS;
    this.#socket?.send(HEARTBEAT);
    this.#after(this.#options.heartbeat, () => this.#beat());
  }

  /** Moves to a node that can follow its store, if there is one. Until then this one serves. */
  async #findBetterNode() {
    if (Date.now() < this.#searchAt) return;
    const current = this.#socket;
    this.#searchAt = Number.POSITIVE_INFINITY;
    // The same URL too, as a load balancer may lead it to another node.
    for (const url of this.#othersFirst()) {
      const socket = await healthySocket(url, this.#options.token?.trim());
      // A write is left to get its own answer.
      const isWriting = [...this.#unanswered.values()].some((e) => !e.isRepeatable && !e.onUpdate);
      if (this.#socket !== current || isWriting) socket?.close();
      else if (socket) {
        this.#lose();
        this.#url = url;
        this.#use(socket);
        this.#isRelease1 = false;
        this.#onHeartbeat(undefined);
      }
      if (this.#socket !== current) break;
    }
    this.#searchAt = Date.now() + this.#searchMs * (0.5 + Math.random() / 2);
    this.#searchMs = Math.min(this.#searchMs * 1.5, LONGEST_SEARCH_MS);
  }

  #othersFirst() {
    const after = this.#urls.indexOf(this.#url) + 1;
    return [...this.#urls.slice(after), ...this.#urls.slice(0, after)];
  }

  /** One node alone may have an old copy of the tokens. @param {string} message @returns {void} */
  #rejected(message) {
    this.#rejecting.add(this.#url);
    if (this.state !== "open" && this.#urls.some((url) => !this.#rejecting.has(url))) {
      return this.#lose();
    }
    this.stop("unauthorized", new WsserverError({ code: 4001, message }));
  }

  /** @param {CloseEvent} [event] */
  #lose(event) {
    if (event?.code === 1008) return this.#rejected(event.reason);
    this.#abandonSocket();
    if (event?.code === 1009) {
      const sent = [...this.#unanswered.values()].filter(({ isSent }) => isSent);
      const longest = sent.reduce((most, { text }) => Math.max(most, text.length), 0);
      this.maxMessageLength = Math.min(this.maxMessageLength, longest / 2);
      const tooLarge = new WsserverError({ code: 4013, message: event.reason });
      this.#fail(({ isSent, text }) => isSent && text.length === longest, tooLarge);
    }
    const cutOff = { code: UNAVAILABLE, message: "The connection was lost, which ended the run" };
    this.#fail(({ isSent, onProgress }) => isSent && !!onProgress, new WsserverError(cutOff));
    const message = "The connection was lost during a write; the history will show if it was made";
    const lost = new WsserverError({ code: UNAVAILABLE, message });
    this.#fail(({ isSent, isRepeatable }) => isSent && !isRepeatable, lost);
    this.#fail(({ mayQueue }) => !mayQueue, notSent());
    for (const exchange of this.#unanswered.values()) exchange.isSent = false;
    [this.#url] = this.#othersFirst();
    // Jitter, so that the clients of a restarted server do not all return at once.
    this.#after(this.#retryMs * (0.5 + Math.random() / 2), () => this.#open());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#enter("connecting");
  }

  #abandonSocket() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = this.#isRelease1 = undefined;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
    socket.close();
  }

  /** @param {string} text */
  #receive(text) {
    this.#isPingUnanswered = false;
    const document = JSON.parse(text);
    if (document.id === -1 && document.error?.code !== 4001) {
      if (document.result) this.#isRelease1 = false;
      else if (document.error?.code === METHOD_NOT_FOUND) this.#isRelease1 = true;
      return this.#onHeartbeat(document.result?.problem);
    }
    this.#options.onFrame?.("received", text);
    const replies = [document].flat();
    const [{ id, error, method, params }] = replies;
    if (method) {
      const exchange = this.#unanswered.get(params?._meta?.[SUBSCRIPTION]);
      (exchange?.onUpdate ?? exchange?.onProgress)?.(params);
    } else if (error?.code === 4001) {
      this.#rejected(error.message);
    } else if (id === 0) {
      error ? this.#lose() : this.#authenticated();
    } else if (id == null && error?.data?.limit === "max_batch_calls") {
      this.#fail(({ ids }) => ids.length > error.data.value, new WsserverError(error));
    } else if (id == null && error?.data?.firstId) {
      this.#fail(({ ids }) => ids[0] === error.data.firstId, new WsserverError(error));
    } else {
      this.#unanswered.get(id)?.resolve(replies);
      this.#unanswered.delete(id);
    }
  }

  /** @param {Exchange} exchange */
  #send(exchange) {
    if (this.state !== "open" || exchange.isSent) return;
    if (exchange.newParam && this.#isRelease1 === undefined) return;
    if (exchange.newParam && this.#isRelease1) {
      const message = `${this.#url} runs release 1, which would ignore "${exchange.newParam}", so the call was not sent; upgrade the server`;
      const error = new WsserverError({ code: METHOD_NOT_FOUND, message });
      return this.#fail((each) => each === exchange, error);
    }
    exchange.isSent = true;
    this.#write(exchange.text);
  }

  /** @param {string} text */
  #write(text, shown = text) {
    this.#socket?.send(text);
    this.#options.onFrame?.("sent", shown);
  }

  /** @param {(exchange: Exchange) => boolean} isHit @param {WsserverError} error */
  #fail(isHit, error) {
    for (const [id, exchange] of this.#unanswered) {
      if (!isHit(exchange)) continue;
      this.#unanswered.delete(id);
      exchange.reject(error);
    }
  }

  /** @param {number} milliseconds @param {() => void} action */
  #after(milliseconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, milliseconds);
  }

  /** @param {State} state */
  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    for (const listener of [...this.listeners]) notify(listener, state);
  }
}

/** Calls an application's callbacks, and knows how the last call went. */
class Delivery {
  /** @type {string | undefined} It is sent to the server, so it holds no error's message. */
  failure;
  #subject;
  #onSettled;
  #started = 0;
  #running = 0;

  /** @param {string} subject @param {() => void} onSettled */
  constructor(subject, onSettled) {
    this.#subject = subject;
    this.#onSettled = onSettled;
  }

  get isBusy() {
    return this.#running > 0;
  }

  /**
   * An async callback has had its value once its promise settles. What it throws stays uncaught.
   * @template Value
   * @param {(value: Value) => unknown} callback @param {Value} value
   * @param {string} [failure] The outcome even if the callback succeeds.
   */
  deliver(callback, value, failure) {
    const number = ++this.#started;
    /** @param {string | undefined} outcome */
    const settle = (outcome) => {
      if (number === this.#started) this.failure = outcome && `${this.#subject}: ${outcome}`;
      this.#running--;
      this.#onSettled();
    };
    /** @param {unknown} error @returns {never} */
    const fail = (error) => {
      settle(
        `a callback threw ${error instanceof Error ? `${error.name}`.slice(0, 80) : "a value"}`,
      );
      throw error;
    };
    this.#running++;
    notify(() => {
      try {
        Promise.resolve(callback(value)).then(() => settle(failure), fail);
      } catch (error) {
        fail(error);
      }
    }, undefined);
  }
}

/** What one label serves, kept current across connections for all who listen. */
class Watch {
  /** @type {Map<string, Prompt>} */
  prompts = new Map();
  /** @type {Map<string, Candidate>} */
  candidates = new Map();
  /** @type {Set<Listener>} */
  listeners = new Set();
  /** @type {Change | undefined} */
  last;
  #connection;
  #params;
  #identity;
  #attempts = 0;
  /** @type {{revision: number, sent?: string} | undefined} This attempt's last update. */
  #received;
  /** @type {{revision?: number, stamp?: string}} */
  #position = {};
  /** @type {((error: WsserverError) => void) | undefined} */
  #cancel;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  isStopped = false;

  /** @param {Connection} connection @param {Json} params @param {string | undefined} name */
  constructor(connection, params, name) {
    this.#connection = connection;
    this.#identity = { id: randomId(), name, release: RELEASE, ...describeProcess() };
    this.#params = params;
    connection.listeners.add(this.#follow);
    queueMicrotask(this.#follow);
  }

  stop() {
    const { id, name } = this.#identity;
    if (name && this.#attempts && !this.isStopped)
      this.#connection.acknowledge({ id, closed: true });
    this.isStopped = true;
    this.#connection.listeners.delete(this.#follow);
    clearTimeout(this.#retry);
    this.#cancel?.(new WsserverError({ code: UNAVAILABLE, message: "The watch is closed" }));
  }

  /** Confirms the last update once every listener has had it, and again if the outcome changes. */
  acknowledge() {
    const [{ id, name }, received, listeners] = [
      this.#identity,
      this.#received,
      [...this.listeners],
    ];
    if (!name || !received || this.isStopped) return;
    if (!listeners.length || listeners.some((each) => each.isBusy())) return;
    const error = listeners.map((each) => each.failure()).find(Boolean);
    if (received.sent === (error ?? "")) return;
    received.sent = error ?? "";
    this.#connection.acknowledge({ id, revision: received.revision, error });
  }

  #follow = async () => {
    clearTimeout(this.#retry);
    const connection = this.#connection;
    if (this.isStopped || this.#cancel || connection.state === "connecting") return;
    const have = Object.fromEntries([...this.prompts].map(([name, { digest }]) => [name, digest]));
    const client = { ...this.#identity, attempt: ++this.#attempts };
    const length = JSON.stringify([have, client]).length + 300;
    let isWhole = length > Math.min(MAX_HAVE_LENGTH, connection.maxMessageLength);
    const params = { ...this.#params, ...this.#position, client, have: isWhole ? {} : have };
    /** @type {Json[]} */
    let frames = [];
    let isFirst = true;
    try {
      const { replies, cancel } = connection.subscribe(params, (frame) => {
        frames.push(frame);
        if (frame.more) return;
        this.#apply(frames, isWhole, isFirst);
        [frames, isWhole, isFirst] = [[], false, false];
      });
      this.#cancel = cancel;
      unwrap((await replies)[0]);
    } catch (caught) {
      const error = /** @type {WsserverError} */ (caught);
      const mayPass = ["Unavailable", "LimitExceeded", "InternalError"].includes(error.name);
      const isOneTooMany = error.data?.limit === "max_suspended_calls" && !this.last;
      if (connection.ending || !mayPass || isOneTooMany) {
        this.#cancel = undefined;
        this.stop();
        if (connection.state !== "closed")
          for (const each of this.listeners) notify(each.onError, error);
      }
    }
    this.#cancel = this.#received = undefined;
    if (!this.isStopped) this.#retry = setTimeout(this.#follow, 100 + Math.random() * 900);
  };

  /** @param {Json[]} frames @param {boolean} isWhole @param {boolean} isFirst */
  #apply(frames, isWhole, isFirst) {
    const { revision, stamp, reset = false, problems } = frames[frames.length - 1];
    const before = this.prompts;
    const prompts = new Map(reset || isWhole ? [] : before);
    /** @type {Prompt[]} */
    const received = frames.flatMap((frame) => frame.put);
    for (const name of frames.flatMap((frame) => frame.delete)) prompts.delete(name);
    for (const prompt of received) prompts.set(prompt.name, prompt);
    const ran = this.candidates;
    // The first update of each watch has every candidate.
    const candidates = new Map(reset || isFirst ? [] : ran);
    for (const name of frames.flatMap((frame) => frame.ended ?? [])) candidates.delete(name);
    for (const each of frames.flatMap((frame) => frame.candidates ?? []))
      candidates.set(each.name, each);
    const changed = new Set(
      received.filter((each) => identify(each) !== identify(before.get(each.name))),
    );
    for (const name of new Set([...ran.keys(), ...candidates.keys()])) {
      const [base, hasStepped] = [
        prompts.get(name),
        stepOf(ran.get(name)) !== stepOf(candidates.get(name)),
      ];
      if (base && hasStepped) changed.add(base);
    }
    const put = [...changed];
    this.candidates = candidates;
    const deleted = [...before.keys()].filter((name) => !prompts.has(name));
    const known = this.last;
    /** @type {Change} */
    const change = { revision, put, deleted, reset, prompts, candidates, problems: problems ?? [] };
    if (!problems && known && !isFirst && !reset) change.problems = known.problems;
    [this.prompts, this.last, this.#position] = [prompts, change, { revision, stamp }];
    const isWanted =
      put.length + deleted.length > 0 ||
      reset ||
      JSON.stringify(change.problems) !== JSON.stringify(known?.problems) ||
      (this.#params.everyRevision && revision !== known?.revision);
    // Unset while the listeners are called, so that the first to finish confirms nothing.
    this.#received = undefined;
    if (isWanted) for (const { onChange } of [...this.listeners]) onChange(change);
    this.#received = { revision };
    this.acknowledge();
  }
}

/** Sums the outcomes that a program reports, and sends them later. */
class Reporter {
  /** @type {Map<string, number>} How often each was reported, by its JSON. */
  #successes = new Map();
  /** @type {Map<string, number>} */
  #failures = new Map();
  /** @type {{at: number, timer: ReturnType<typeof setTimeout>} | undefined} */
  #next;
  #isSending = false;
  /** @type {Set<string>} */
  #warnings = new Set();
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @param {[name: string, version: number, label: string | null, key: string | null, ok: boolean]} outcome */
  add(outcome) {
    const ok = outcome[4];
    if (this.#connection.ending) return this.warnOnce("The client is closed, so reports are lost");
    this.#keep(ok ? this.#successes : this.#failures, JSON.stringify(outcome), 1);
    this.#sendWithin(ok ? REPORT_MS : PROMPT_REPORT_MS);
  }

  /** Sends what is left. With no connection, as in a job that only reports, it tries a new one. */
  async close() {
    clearTimeout(this.#next?.timer);
    const reports = [];
    for (const unsent of [this.#successes, this.#failures]) {
      while (unsent.size) reports.push(reportOf(take(unsent)));
    }
    if (this.#connection.state !== "connecting" || !reports.length) {
      for (const report of reports) this.#connection.tell("wsserver/report", report);
      return;
    }
    const last = this.#connection.another();
    try {
      for (const report of reports) {
        unwrap((await last.exchange([["wsserver/report", report]], false, { within: OPEN_MS }))[0]);
      }
    } catch (error) {
      const reason = /** @type {WsserverError} */ (error).message;
      this.warnOnce(`The client closed with reports that it could not send. ${reason}`);
    } finally {
      last.close();
    }
  }

  /** @param {Map<string, number>} unsent @param {string} outcome @param {number} count */
  #keep(unsent, outcome, count) {
    if (unsent.has(outcome) || unsent.size < MAX_UNSENT_OUTCOMES) {
      unsent.set(outcome, (unsent.get(outcome) ?? 0) + count);
    } else this.warnOnce("Too many reports are unsent, so more are dropped");
  }

  /** @param {number} milliseconds */
  #sendWithin(milliseconds) {
    const at = performance.now() + milliseconds;
    if (this.#connection.ending || this.#isSending || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#send(), milliseconds) };
  }

  async #send() {
    [this.#next, this.#isSending] = [undefined, true];
    for (const unsent of [this.#successes, this.#failures]) {
      for (
        let left = unsent.size;
        left > 0 && this.#connection.state === "open";
        left -= ENTRIES_PER_REPORT
      ) {
        await this.#sendSome(unsent);
      }
    }
    this.#isSending = false;
    if (this.#failures.size) this.#sendWithin(PROMPT_REPORT_MS);
    else if (this.#successes.size) this.#sendWithin(REPORT_MS);
  }

  /** @param {Map<string, number>} unsent */
  async #sendSome(unsent) {
    const some = take(unsent);
    try {
      unwrap((await this.#connection.exchange([["wsserver/report", reportOf(some)]], false))[0]);
    } catch (caught) {
      const error = /** @type {WsserverError} */ (caught);
      if (isPassing(error)) for (const [outcome, count] of some) this.#keep(unsent, outcome, count);
      else this.warnOnce(`The server does not count this client's reports. ${error.message}`);
    }
  }

  /** @param {string} message */
  warnOnce(message) {
    if (!this.#warnings.has(message)) console.warn(`wsserver: ${message}`);
    this.#warnings.add(message);
  }
}

/** Removes as many as one report holds. @param {Map<string, number>} unsent */
function take(unsent) {
  const some = [];
  for (const entry of unsent) {
    unsent.delete(entry[0]);
    if (some.push(entry) === ENTRIES_PER_REPORT) break;
  }
  return some;
}

/** @param {[outcome: string, count: number][]} some */
function reportOf(some) {
  return { outcomes: some.map(([outcome, count]) => [...JSON.parse(outcome), count]) };
}

// Arguments: a program's values as JSON data.

/** @type {[RegExp, string][]} How the base64 of each kind of file begins. */
const SIGNATURES = [
  [/^iVBORw0KGg/, "image/png"],
  [/^\/9j\//, "image/jpeg"],
  [/^R0lGOD/, "image/gif"],
  [/^UklGR.{6}XRUJQ/, "image/webp"],
  [/^JVBERi/, "application/pdf"],
];

/** A copy of a call's arguments that JSON can hold. Throws TypeError for a value with no such form. */
class ArgumentData {
  /** @type {Json} */
  #root = {};
  /** @type {Promise<void>[]} One for each Blob, whose bytes cannot be had at once. */
  #reads = [];
  /** @type {Set<object>} */
  #ancestors = new Set();

  /** @param {unknown} args */
  constructor(args) {
    this.#put(this.#root, "args", args, []);
  }

  /** @returns {Json} Whole once `reading` has settled. */
  get value() {
    return this.#root.args;
  }

  /** Undefined if there is nothing to wait for, so that calls are still sent in their order. */
  get reading() {
    return this.#reads.length ? Promise.all(this.#reads) : undefined;
  }

  /** @param {Json} holder @param {string | number} key @param {any} value @param {string[]} path */
  #put(holder, key, value, path) {
    const kind = kindOf(value);
    const bytes = bytesOf(value, kind);
    const form = path.length === 1 ? bytesBlock : dataUrl;
    if (bytes) holder[key] = form(toBase64(bytes));
    else if (kind === "Blob" || kind === "File") {
      holder[key] = null;
      const read = /** @type {Blob} */ (value).arrayBuffer().then((buffer) => {
        holder[key] = form(toBase64(new Uint8Array(buffer)), value);
      });
      // Another argument may be refused before this is awaited.
      read.catch(() => {});
      this.#reads.push(read);
    } else {
      const isWrapped = typeof value === "object" && typeof value?.toJSON === "function";
      holder[key] = this.#copy(isWrapped ? value.toJSON() : value, path);
    }
  }

  /** @param {any} value @param {string[]} path @returns {unknown} */
  #copy(value, path) {
    if (typeof value === "bigint") {
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    }
    if (typeof value !== "object" || value === null) return value;
    const kind = kindOf(value);
    if (["String", "Number", "Boolean"].includes(kind)) return value.valueOf();
    /** @param {string} problem */
    const refusal = (problem) =>
      new TypeError(`In ${path.join(".") || "the arguments"}, ${problem}`);
    if (this.#ancestors.has(value)) throw refusal("a value contains itself");
    const isList = Array.isArray(value) || kind === "Set" || ArrayBuffer.isView(value);
    const entries = isList ? [...value].entries() : kind === "Map" ? value : Object.entries(value);
    if (Array.isArray(entries) && hidesItsData(value, kind, entries.length)) {
      const name = (kind === "Object" && value.constructor?.name) || kind;
      throw refusal(`this ${name} has no JSON form; pass its data`);
    }
    const copy = isList ? [] : Object.create(null);
    this.#ancestors.add(value);
    for (const [key, item] of entries) {
      if (Object(key) === key) throw refusal("a Map has an object as a key");
      this.#put(copy, key, item, [...path, String(key)]);
    }
    this.#ancestors.delete(value);
    return copy;
  }
}

/**
 * Whether an object's own fields are not what it stands for.
 * @param {any} value @param {string} kind @param {number} fieldCount
 */
function hidesItsData(value, kind, fieldCount) {
  const isStream = Symbol.asyncIterator in value || typeof value.pipe === "function";
  if (isStream || kind === "Promise") return true;
  return !fieldCount && (kind !== "Object" || inheritsMembers(value));
}

/** Such as getters of private fields. Those of Object do not count. @param {object} value @returns {boolean} */
function inheritsMembers(value) {
  const parent = Object.getPrototypeOf(value);
  if (!parent || !Object.getPrototypeOf(parent)) return false;
  return Reflect.ownKeys(parent).some((key) => key !== "constructor") || inheritsMembers(parent);
}

/** Unlike `instanceof`, it knows another realm's values, as in Jest. @param {unknown} value */
function kindOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** @param {any} value @param {string} kind */
function bytesOf(value, kind) {
  if (kind === "ArrayBuffer") return new Uint8Array(value);
  if (kind !== "Uint8Array" && kind !== "DataView") return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  // A multiple of three, so that no piece is padded, and few enough to be one call's arguments.
  const step = 3 * 4096;
  let encoded = "";
  for (let at = 0; at < bytes.length; at += step) {
    encoded += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + step)));
  }
  return encoded;
}

/** @param {string} blob @param {{name?: string, type?: string}} [source] */
function bytesBlock(blob, { name, type } = {}) {
  const uri = name ? `wsserver:///${encodeURIComponent(name)}` : "wsserver:bytes";
  return { type: "resource", resource: { uri, ...(type && { mimeType: type }), blob } };
}

/** @param {string} base64 @param {{type?: string}} [source] */
function dataUrl(base64, { type } = {}) {
  const sniffed = SIGNATURES.find(([start]) => start.test(base64))?.[1];
  return `data:${sniffed ?? (type || "application/octet-stream")};base64,${base64}`;
}

// Conversions for the model APIs. They follow wsserver/prompt/providers, which explains them, and
// tests/providers/cases.json holds both to the same rules.

/**
 * @typedef {object} Part What an entry holds, in a form that belongs to no API.
 * @property {"text" | "image" | "audio" | "file" | "call" | "result"} kind
 * @property {number} [index] Of the message that it came from.
 * @property {Json} [cacheControl]
 * @property {string} [text]
 * @property {string} [mimeType]
 * @property {string} [base64]
 * @property {string} [url]
 * @property {string} [openAIFileId]
 * @property {string} [filename]
 * @property {string} [title]
 * @property {string} [detail]
 * @property {string} [callId]
 * @property {string} [name]
 * @property {string} [input] A call's arguments: JSON, or free text for a custom tool.
 * @property {boolean} [isCustom]
 * @property {Part[]} [content] A result's.
 * @property {boolean} [isError]
 *
 * @typedef {object} Turn
 * @property {number} index
 * @property {string} role
 * @property {Json} [own] The entry, if the API takes it unchanged. Then there are no parts.
 * @property {Part[]} parts
 * @property {Part[]} results Translated results that must come straight after this turn.
 * @property {Json} [cacheControl] A breakpoint at its end, when no part holds it.
 *
 * @typedef {{name: string, isOwn: (entry: Json) => boolean, hasBreakpoints?: boolean}} Target
 */

const PDF = "application/pdf";
const ROLES = ["system", "developer", "user", "assistant"];
// Keys that say how an API made or stores something, and nothing to the model.
const BOOKKEEPING = [
  ...["type", "id", "status", "phase", "index", "annotations", "citations", "logprobs", "_meta"],
  ...["parsed", "parsed_arguments", "parsed_output", "cache_control", "prompt_cache_breakpoint"],
];
const REASONING_KEYS = ["reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"];
const REASONING_TYPES = ["reasoning", "thinking", "redacted_thinking"];
const MEDIA_TYPES = [
  ...["image", "document", "image_url", "file"],
  ...["input_image", "input_file", "input_audio"],
];
const RESPONSES_MESSAGE_KEYS = ["role", "content", "type", "id", "status", "phase"];
const TEXT_TYPE = /^(text\/.*|application\/(.*[+-])?(json|xml|yaml))$/;
// How the names of files that are not PDFs end.
const OTHER_ENDINGS =
  `png jpg jpeg gif webp svg wav mp3 m4a ogg flac txt md csv html json xml yaml yml
  doc docx odt rtf pages epub tex rst markdown htm eml msg xls xlsx xlsm ods numbers tsv parquet
  ppt pptx odp key jsonl ndjson toml ini log sql ipynb ics vcf srt vtt py js ts java c cpp h cs go rs
  rb sh css zip tar gz tgz 7z rar mp4 mov webm avi mkv aac opus`.split(/\s+/);
const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i;
/** @type {Record<string, string>} */
const CHAT_AUDIO_FORMATS = {
  "audio/wav": "wav",
  "audio/x-wav": "wav",
  "audio/mpeg": "mp3",
  "audio/mp3": "mp3",
};
/** @type {Record<string, string[]>} */
const ANTHROPIC_MIME_TYPES = {
  image: ["image/jpeg", "image/png", "image/gif", "image/webp"],
  file: [PDF],
};

/** Its message completes "This API takes no …". */
class Untranslatable extends Error {}

/** @template Value @param {Target} target @param {number | undefined} index @param {() => Value} action */
function naming(target, index, action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    throw new TypeError(`messages[${index}]: ${target.name} takes no ${error.message}`);
  }
}

/** @param {unknown} value @returns {value is string} */
function isString(value) {
  return typeof value === "string";
}

/** @param {unknown} value @returns {value is Json} */
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @param {unknown} value */
function isEmpty(value) {
  return !value || (typeof value === "object" && !Object.keys(value).length);
}

/** Those that take this content part as it is. @param {any} part @returns {string[]} */
function apisOf(part) {
  const type = part?.type;
  if (!isString(type)) return [];
  if (type === "text" && "citations" in part) return ["anthropic"];
  if (type === "text") return "prompt_cache_breakpoint" in part ? ["chat"] : ["chat", "anthropic"];
  if (type === "refusal") return ["chat", "responses"];
  if (type === "file" || (type === "input_audio" && "input_audio" in part)) return ["chat"];
  if (["resource", "resource_link", "audio"].includes(type)) return [];
  if (type === "image" && "mimeType" in part) return [];
  if (type.endsWith("_url")) return ["chat"];
  return /^(input|output)_/.test(type) ? ["responses"] : ["anthropic"];
}

/** @param {string} api @param {Json} entry */
function hasContentOf(api, { role, content }) {
  if (!Array.isArray(content)) return isString(content);
  if (!content.length || !content.every((part) => apisOf(part).includes(api))) return false;
  return role === "user" || !content.some(({ type }) => MEDIA_TYPES.includes(type));
}

/** @param {Json} entry @param {boolean} dropReasoning @returns {[role: string, parts: Part[]]} */
function readEntry(entry, dropReasoning) {
  const { role, type } = entry;
  if (role === "tool") {
    const callId = entry.tool_call_id;
    if (!isString(callId)) throw new Untranslatable("tool message without a tool_call_id");
    checkKeys(entry, "role", "tool_call_id", "content", "name");
    return ["user", [{ kind: "result", callId, content: readBlocks(entry.content) }]];
  }
  if (ROLES.includes(role)) return [role, [...readMessage(entry, dropReasoning)]];
  if ("role" in entry) throw new Untranslatable(`role '${role}'`);
  if (type === "function_call" || type === "custom_tool_call") {
    return ["assistant", [readCall(entry.call_id, entry, type === "custom_tool_call")]];
  }
  if (/^(function|custom_tool)_call_output$/.test(type) && isString(entry.call_id)) {
    checkKeys(entry, "call_id", "output", "name");
    return ["user", [{ kind: "result", callId: entry.call_id, content: readBlocks(entry.output) }]];
  }
  if (type !== "reasoning") throw new Untranslatable(`'${type}' item`);
  checkReasoning(dropReasoning);
  return ["assistant", []];
}

/** @param {Json} entry @param {boolean} dropReasoning @returns {Generator<Part>} */
function* readMessage(entry, dropReasoning) {
  const { role, content, refusal } = entry;
  if (REASONING_KEYS.some((key) => !isEmpty(entry[key]))) checkReasoning(dropReasoning);
  const more = role === "assistant" ? ["tool_calls", "refusal"] : role === "user" ? [] : ["name"];
  checkKeys(entry, "role", "content", ...more, ...REASONING_KEYS);
  if (role !== "assistant" && content == null) {
    throw new Untranslatable(`${role} message without content`);
  }
  for (const block of blocksOf(content)) {
    const { type, id, name, input = {}, cache_control: cacheControl } = block ?? {};
    if (REASONING_TYPES.includes(type)) checkReasoning(dropReasoning);
    else if (type === "tool_use" && role === "assistant" && isString(id) && isString(name)) {
      checkKeys(block, "name", "input");
      yield { kind: "call", callId: id, name, input: JSON.stringify(input), cacheControl };
    } else if (type === "tool_result" && role === "user" && isString(block.tool_use_id)) {
      yield readToolResult(block);
    } else yield* readBlock(block);
  }
  if (isString(refusal)) yield textPart(refusal);
  for (const call of blocksOf(entry.tool_calls)) {
    const fields = [call?.function, call?.custom].find(isRecord);
    if (fields) checkKeys(call, "function", "custom");
    yield readCall(call?.id, fields ?? {}, fields === call?.custom);
  }
}

/** @param {unknown} callId @param {Json} fields @param {boolean} isCustom @returns {Part} */
function readCall(callId, fields, isCustom) {
  const key = isCustom ? "input" : "arguments";
  checkKeys(fields, "call_id", "name", key);
  const { name, [key]: input } = fields;
  if (!(isString(callId) && isString(name) && isString(input))) {
    throw new Untranslatable("tool call without an id, a name and arguments");
  }
  return { kind: "call", callId, name, input, isCustom };
}

/** @param {Json} block @returns {Part} */
function readToolResult(block) {
  checkKeys(block, "tool_use_id", "content", "is_error");
  const { tool_use_id: callId, status, cache_control: cacheControl } = block;
  if (status === "running") throw new Untranslatable("result of a tool that is still running");
  const isError = Boolean(block.is_error) || status === "failed";
  return { kind: "result", callId, content: readBlocks(block.content), isError, cacheControl };
}

/** @param {unknown} content @returns {any[]} */
function blocksOf(content) {
  if (isString(content)) return [{ type: "text", text: content }];
  return content == null ? [] : [content].flat();
}

/** @param {unknown} content */
function readBlocks(content) {
  return blocksOf(content).flatMap(readBlock);
}

/** @param {any} block @returns {Part[]} */
function readBlock(block) {
  if (!isString(block?.type)) {
    throw new Untranslatable("content that is neither text nor parts with a type");
  }
  const parts =
    block.type === "document" ? readDocument(block) : asTextIfDocument(readTextOrMedia(block));
  parts[parts.length - 1].cacheControl = block.cache_control;
  return parts;
}

/** A file that holds UTF-8 text becomes that text, after its title. @param {Part} part @returns {Part[]} */
function asTextIfDocument(part) {
  const { kind, mimeType = "", base64, title } = part;
  if (kind !== "file" || base64 === undefined || !TEXT_TYPE.test(mimeType)) return [part];
  try {
    const bytes = Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? [part] : [...(title ? [title] : []), text].map(textPart);
  } catch {
    // It is not base64, or not UTF-8.
    return [part];
  }
}

/** @param {string} text @returns {Part} */
function textPart(text) {
  return { kind: "text", text };
}

/** @param {Json} block @returns {Part} */
function readTextOrMedia(block) {
  const { type, text, detail, image_url: image, input_audio: audio, resource } = block;
  if (["text", "input_text", "output_text"].includes(type) && isString(text)) {
    checkKeys(block, "text");
    return textPart(text);
  }
  if (type === "refusal" && isString(block.refusal)) return textPart(block.refusal);
  if (type === "image_url" && isString(image?.url)) {
    return atUrl({ kind: "image", detail: image.detail }, image.url);
  }
  if (type === "input_image" && isString(image)) return atUrl({ kind: "image", detail }, image);
  if (type === "input_image" && isString(block.file_id)) {
    return { kind: "image", openAIFileId: block.file_id, detail };
  }
  if (type === "file" && isRecord(block.file)) return readOpenAIFile(block.file);
  if (type === "input_file") return readOpenAIFile(block);
  if (type === "input_audio" && isString(audio?.data) && isString(audio.format)) {
    const mimeType = audio.format === "mp3" ? "audio/mpeg" : `audio/${audio.format}`;
    return { kind: "audio", mimeType, base64: audio.data };
  }
  if (type === "input_audio" && isString(block.audio_url)) {
    checkKeys(block, "audio_url");
    return atUrl({ kind: "audio" }, block.audio_url);
  }
  if (type === "image" && "source" in block) {
    checkKeys(block, "source");
    return fromSource({ kind: "image" }, block.source);
  }
  if (["image", "audio"].includes(type) && isString(block.data) && isString(block.mimeType)) {
    return { kind: type, mimeType: block.mimeType, base64: block.data };
  }
  if (type === "resource" && isString(resource?.text)) return textPart(resource.text);
  if (type === "resource" && isString(resource?.uri) && isString(resource.blob)) {
    const { mimeType, blob: base64, uri } = resource;
    return byMimeType({ kind: "file", mimeType, base64, filename: filenameIn(uri) });
  }
  if (type === "resource_link" && isString(block.uri) && isString(block.name)) {
    return textPart(`${block.name}: ${block.uri}`);
  }
  throw new Untranslatable(`'${type}' part like this one`);
}

/** @param {string} uri */
function filenameIn(uri) {
  const name = uri.includes("/") ? uri.slice(uri.lastIndexOf("/") + 1) : undefined;
  try {
    return name && decodeURIComponent(name);
  } catch {
    // It has a percent sign of its own.
    return name;
  }
}

/** @param {Json} block @returns {Part[]} */
function readDocument(block) {
  checkKeys(block, "source", "title", "context");
  const { source } = block;
  const [title, context] = [block.title, block.context].map((each) => String(each || ""));
  const content = source?.type === "text" ? source.data : source?.content;
  if (content !== undefined) {
    const body = readBlocks(content);
    const notes = [title, context].filter(Boolean).map(textPart);
    return [...notes, ...(body.length ? body : [textPart("")])];
  }
  const filename = title && (/\.pdf$/i.test(title) ? title : `${title}.pdf`);
  const file = fromSource({ kind: "file", filename, title }, source);
  return context ? [textPart(context), file] : [file];
}

/** @param {Part} media @param {any} source @returns {Part} */
function fromSource(media, source) {
  if (source?.type === "base64" && isString(source.media_type) && isString(source.data)) {
    return { ...media, mimeType: source.media_type, base64: source.data };
  }
  if (source?.type === "url" && isString(source.url)) return atUrl(media, source.url);
  throw new Untranslatable(`${media.kind} from Anthropic's file store, or with no source`);
}

/** @param {Json} fields @returns {Part} */
function readOpenAIFile({ filename, file_id: id, file_url: url, file_data: data }) {
  /** @type {Part} */
  const media = { kind: "file", filename, title: filename };
  if (isString(id)) return { ...media, openAIFileId: id };
  if (isString(url)) return byMimeType(atUrl(media, url));
  if (!isString(data)) throw new Untranslatable("file without data, a URL or an id");
  if (DATA_URL.test(data)) return byMimeType(atUrl(media, data));
  return { ...media, mimeType: data.startsWith("JVBERi") ? PDF : undefined, base64: data };
}

/** @param {Part} media @param {string} url @returns {Part} */
function atUrl(media, url) {
  const found = DATA_URL.exec(url);
  if (found)
    return { ...media, mimeType: found[1].toLowerCase(), base64: url.slice(found[0].length) };
  if (/^data:/i.test(url)) throw new Untranslatable("data URL that is not base64");
  return { ...media, url };
}

/** @param {Part} media @returns {Part} */
function byMimeType(media) {
  const [kind] = String(media.mimeType).split("/");
  return kind === "image" || kind === "audio" ? { ...media, kind } : media;
}

/** @param {Json} fields @param {string[]} translated */
function checkKeys(fields, ...translated) {
  for (const [key, value] of Object.entries(fields)) {
    if (isEmpty(value) || (key === "caller" && value.type === "direct")) continue;
    if (!translated.includes(key) && !BOOKKEEPING.includes(key))
      throw new Untranslatable(`'${key}'`);
  }
}

/** @param {boolean} dropReasoning */
function checkReasoning(dropReasoning) {
  if (dropReasoning) return;
  throw new Untranslatable("reasoning from another API; to leave it out, pass dropReasoning: true");
}

/** @param {Part} media */
function urlOf({ url, mimeType, base64 }) {
  return base64 === undefined ? url : `data:${mimeType};base64,${base64}`;
}

/** @param {Part} media @param {string} role */
function refusalOf({ kind, url, mimeType, base64 }, role) {
  const reference = `${kind} given by ${url ? "URL" : "an OpenAI file id"}`;
  let what = base64 === undefined ? reference : mimeType || "binary content";
  if (what.startsWith("text/") && role === "user") what += " that is not UTF-8";
  return new Untranslatable(`${what} in ${role === "assistant" ? "an" : "a"} ${role} message`);
}

/** The string that can stand for these parts, if there is one. @param {Part[]} parts */
function onlyText(parts) {
  return parts.length > 1 ? undefined : parts.length ? parts[0].text : "";
}

/** For OpenAI, which has no flag for a tool that failed. @param {Part} result */
function contentWithError({ content = [], isError }) {
  if (!isError) return content;
  if (content[0]?.kind !== "text") return [textPart("Error"), ...content];
  return [textPart(`Error: ${content[0].text}`), ...content.slice(1)];
}

/** @param {Part | undefined} part */
function isCall(part) {
  return part?.kind === "call";
}

/** @param {Message[]} messages @param {Target} target @param {ConversionOptions} [options] */
function toTurns(messages, target, { dropReasoning = false } = {}) {
  /** @type {Turn[]} */
  const turns = [];
  /** @type {Map<unknown, Turn>} */
  const turnOfCall = new Map();
  for (const [index, message] of messages.entries()) {
    const turn = readTurn(index, message, target, dropReasoning);
    for (const result of turn.parts.filter(({ kind }) => kind === "result")) {
      if (!turns.length) turns.push({ index, role: "user", parts: [], results: [] });
      (turnOfCall.get(result.callId) ?? turns[turns.length - 1]).results.push(result);
    }
    turn.parts = turn.parts.filter(({ kind }) => kind !== "result");
    const last = turns.at(-1);
    if (last && continues(last, turn)) last.parts.push(...turn.parts);
    else if (turn.own || turn.parts.length || turn.cacheControl) turns.push(turn);
    for (const callId of callIdsOf(turn)) turnOfCall.set(callId, turns[turns.length - 1]);
  }
  return turns;
}

/**
 * @param {number} index @param {Message} message @param {Target} target
 * @param {boolean} dropReasoning @returns {Turn}
 */
function readTurn(index, message, target, dropReasoning) {
  const { cache_control: given, ...entry } = entryOf(message);
  const marked = given ?? (message.cache ? { type: "ephemeral" } : undefined);
  const cacheControl = target.hasBreakpoints ? marked : undefined;
  if (!target.hasBreakpoints && Array.isArray(entry.content)) {
    entry.content = entry.content.map((block) => {
      if (!isRecord(block)) return block;
      const { cache_control: _, ...rest } = block;
      return rest;
    });
  }
  const turn = { index, role: message.role, parts: [], results: [] };
  if (target.isOwn(entry)) return { ...turn, own: entry, cacheControl };
  const [role, read] = naming(target, index, () => readEntry(entry, dropReasoning));
  // Models often put blank text before a tool call, and Anthropic refuses it.
  const parts = read
    .filter(({ text }) => role !== "assistant" || text?.trim() !== "")
    .map((part) => ({ ...part, index }));
  if (!parts.length) return { ...turn, role, cacheControl };
  parts[parts.length - 1].cacheControl ??= cacheControl;
  return { ...turn, role, parts };
}

/** @param {Message} message @returns {Json} */
function entryOf({ role, content, original }) {
  if (!original) return { role, content: isString(content) ? content : [content] };
  const isWholeResponse = original.type === "message" && "model" in original;
  return isWholeResponse ? { role: original.role, content: original.content } : original;
}

/**
 * The Responses API makes an item of each call, where the others have one message for all.
 * @param {Turn} last @param {Turn} turn
 */
function continues(last, turn) {
  const isTranslated = [last, turn].every(
    ({ role, parts }) => role === "assistant" && parts.length,
  );
  return isTranslated && !last.results.length && [last.parts.at(-1), ...turn.parts].some(isCall);
}

/** @param {Turn} turn */
function callIdsOf({ own, role, parts }) {
  if (!own || role !== "assistant") return parts.filter(isCall).map(({ callId }) => callId);
  const calls = [own.tool_calls, own.content].filter(Array.isArray).flat();
  return [...calls.map((call) => call?.id), own.call_id].filter(isString);
}

/** @type {Target} */
const CHAT = {
  name: "OpenAI's API",
  isOwn(entry) {
    const { role, content } = entry;
    if ("type" in entry || "status" in entry || "phase" in entry) return false;
    if ((role === "assistant" || role === "function") && content == null) return true;
    const isResult = role === "function" || (role === "tool" && "tool_call_id" in entry);
    return (ROLES.includes(role) || isResult) && hasContentOf("chat", entry);
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
function toOpenAI(messages, options) {
  return toTurns(messages, CHAT, options).flatMap(({ own, role, parts, results }) => [
    ...(own || parts.length ? [own ?? chatMessage(role, parts)] : []),
    ...results.map((result) => ({
      role: "tool",
      tool_call_id: result.callId,
      content: chatContent(contentWithError(result), "tool", result.index),
    })),
  ]);
}

/** @param {string} role @param {Part[]} parts */
function chatMessage(role, parts) {
  const calls = parts.filter(isCall).map(({ callId: id, name, input, isCustom }) => {
    if (isCustom) return { id, type: "custom", custom: { name, input } };
    return { id, type: "function", function: { name, arguments: input } };
  });
  const said = parts.filter((part) => !isCall(part));
  const content = said.length ? chatContent(said, role) : null;
  return calls.length ? { role, content, tool_calls: calls } : { role, content };
}

/** @param {Part[]} parts @param {string} role @param {number} [index] */
function chatContent(parts, role, index) {
  return (
    onlyText(parts) ??
    parts.map((part) => naming(CHAT, index ?? part.index, () => chatPart(part, role)))
  );
}

/** @param {Part} part @param {string} role */
function chatPart(part, role) {
  const { kind, text, mimeType = "", base64, openAIFileId, detail } = part;
  if (kind === "text") return { type: "text", text };
  if (role !== "user") throw refusalOf(part, role);
  if (kind === "image" && !openAIFileId) {
    return { type: "image_url", image_url: { url: urlOf(part), ...(detail && { detail }) } };
  }
  if (kind === "audio" && Object.hasOwn(CHAT_AUDIO_FORMATS, mimeType)) {
    const format = CHAT_AUDIO_FORMATS[mimeType];
    return { type: "input_audio", input_audio: { data: base64, format } };
  }
  if (kind === "file" && openAIFileId) return { type: "file", file: { file_id: openAIFileId } };
  if (kind !== "file" || mimeType !== PDF) throw refusalOf(part, role);
  const filename = part.filename || "document.pdf";
  return { type: "file", file: { filename, file_data: urlOf(part) } };
}

/** @type {Target} */
const RESPONSES = {
  name: "OpenAI's Responses API",
  isOwn(entry) {
    if (!("role" in entry) || entry.type === "additional_tools") return true;
    if (!ROLES.includes(entry.role) || !hasContentOf("responses", entry)) return false;
    if (entry.type === "message") return true;
    // Chat Completions has the same part for a refusal, in a message with no type.
    if (entry.content[0]?.type === "refusal") return false;
    return Object.keys(entry).every((key) => RESPONSES_MESSAGE_KEYS.includes(key));
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
function toOpenAIResponses(messages, options) {
  return toTurns(messages, RESPONSES, options).flatMap((turn) => {
    const items = turn.own ? [turn.own] : responsesItems(turn);
    const custom = items.filter(({ type }) => type === "custom_tool_call");
    const outputs = turn.results.map((result) => {
      const isCustom = custom.some((call) => call.call_id === result.callId);
      const type = isCustom ? "custom_tool_call_output" : "function_call_output";
      const output = responsesContent(contentWithError(result), "tool", result.index);
      return { type, call_id: result.callId, output };
    });
    return [...items, ...outputs];
  });
}

/** @param {Turn} turn @returns {Json[]} */
function responsesItems({ index, role, parts }) {
  if (role !== "assistant") {
    return parts.length ? [{ role, content: responsesContent(parts, role, index) }] : [];
  }
  // An assistant's message can have several parts only with the id that OpenAI gave it.
  return parts.map((part) => {
    const { callId: call_id, name, input } = part;
    if (!isCall(part)) return { role, content: responsesContent([part], role, part.index) };
    if (part.isCustom) return { type: "custom_tool_call", call_id, name, input };
    return { type: "function_call", call_id, name, arguments: input };
  });
}

/** @param {Part[]} parts @param {string} role @param {number | undefined} index */
function responsesContent(parts, role, index) {
  const write = () => parts.map((part) => responsesPart(part, role));
  return onlyText(parts) ?? naming(RESPONSES, index, write);
}

/** @param {Part} part @param {string} role */
function responsesPart(part, role) {
  const { kind, text, mimeType, base64, url, openAIFileId, filename } = part;
  if (kind === "text") return { type: "input_text", text };
  if (role !== "user" && role !== "tool") throw refusalOf(part, role);
  if (kind === "image" && !openAIFileId) {
    return { type: "input_image", image_url: urlOf(part), detail: part.detail || "auto" };
  }
  if (kind === "audio" && isString(base64)) return { type: "input_audio", audio_url: urlOf(part) };
  if (kind !== "file") throw refusalOf(part, role);
  if (openAIFileId) return { type: "input_file", file_id: openAIFileId };
  if (url) return { type: "input_file", file_url: url };
  if (!mimeType || !(filename || mimeType === PDF)) throw refusalOf(part, role);
  return { type: "input_file", filename: filename || "document.pdf", file_data: urlOf(part) };
}

/** @type {Target} */
const ANTHROPIC = {
  name: "Anthropic's API",
  hasBreakpoints: true,
  isOwn(entry) {
    const isTurn = Object.keys(entry).length === 2 && ["user", "assistant"].includes(entry.role);
    return isTurn && hasContentOf("anthropic", entry);
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json} */
function toAnthropic(messages, options) {
  /** @type {Json[][]} */
  const [system, written] = [[], []];
  /** @type {Json[]} */
  let results = [];
  const turns = toTurns(messages, ANTHROPIC, options);
  renameRepeatedCalls(turns);
  for (const turn of turns) {
    const { own, role, parts, cacheControl } = turn;
    if (role === "system" || role === "developer") {
      system.push(...anthropicBlocks(parts, role));
      markLast(system, cacheControl);
    } else {
      const message = own ?? anthropicMessage(role, parts);
      // The only message that may be empty.
      const isPrefill = own && role === "assistant" && turn.index === messages.length - 1;
      if (results.length && message.content[0]?.type === "tool_result") {
        // All the results of one turn's calls must be in one message.
        results.push(...message.content);
      } else if (!isBlank(message) || isPrefill) written.push(message);
      const last = written.length - 1;
      if (cacheControl && last >= 0) written[last] = withBreakpoint(written[last], cacheControl);
    }
    results = anthropicBlocks(turn.results, "user");
    if (results.length) written.push({ role: "user", content: results });
  }
  const lastSaid = messages.findLastIndex(({ role }) => role !== "system" && role !== "developer");
  if (written.at(-1)?.role === "assistant" && messages[lastSaid].role === "user") {
    // Without it, the model would go on with its last answer.
    naming(ANTHROPIC, lastSaid, () => {
      throw new Untranslatable("blank last message from the user");
    });
  }
  if (!system.length) return { messages: written };
  const isCached = system.some((block) => block.cache_control);
  const joined = system.map(({ text }) => text).join("\n\n");
  return { system: isCached ? withoutBlanks(system) : joined, messages: written };
}

/**
 * Some servers number each turn's calls afresh, and Anthropic takes an id only once.
 * @param {Turn[]} turns
 */
function renameRepeatedCalls(turns) {
  const seen = new Set();
  for (const { parts, results, index } of turns) {
    const calls = parts.filter(({ kind }) => kind === "call");
    const ids = calls.map(({ callId }) => callId);
    const repeated = new Set(ids.filter((id) => seen.has(id)));
    for (const part of [...calls, ...results]) {
      if (repeated.has(part.callId)) part.callId += `_at_${index}`;
    }
    for (const id of ids) seen.add(id);
  }
}

/** @param {string} role @param {Part[]} parts @returns {Json} */
function anthropicMessage(role, parts) {
  const blocks = withoutBlanks(anthropicBlocks(parts, role));
  const isPlain = blocks.length === 1 && blocks[0].type === "text" && !blocks[0].cache_control;
  return { role, content: isPlain ? blocks[0].text : blocks };
}

/** @param {Json} message */
function isBlank({ content }) {
  return !(isString(content) ? content.trim() : content).length;
}

/** The API refuses blank text. Its breakpoint moves to the block before it. @param {Json[]} blocks */
function withoutBlanks(blocks) {
  /** @type {Json[]} */
  const kept = [];
  for (const block of blocks) {
    if (block.type !== "text" || block.text.trim()) kept.push(block);
    else markLast(kept, block.cache_control);
  }
  return kept;
}

/** @param {Json} message @param {Json} cacheControl */
function withBreakpoint(message, cacheControl) {
  if (isBlank(message)) return message;
  const content = blocksOf(message.content);
  markLast(content, cacheControl);
  return { ...message, content };
}

/**
 * Replaces the block, which may be the caller's. Thinking cannot hold a breakpoint.
 * @param {Json[]} blocks @param {Json | undefined} cacheControl
 */
function markLast(blocks, cacheControl) {
  const at = blocks.findLastIndex(({ type }) => !REASONING_TYPES.includes(type));
  if (!cacheControl || at < 0) return;
  blocks[at] = { ...blocks[at], cache_control: blocks[at].cache_control ?? cacheControl };
}

/** @param {Part[]} parts @param {string} role */
function anthropicBlocks(parts, role) {
  return parts.map((part) => naming(ANTHROPIC, part.index, () => anthropicBlock(part, role)));
}

/** @param {Part} part @param {string} role @returns {Json} */
function anthropicBlock(part, role) {
  const { kind, text, name, callId = "", content = [], cacheControl } = part;
  // Escaped rather than replaced, so that two ids stay different.
  const id = callId.replace(
    /[^a-zA-Z0-9_-]/gu,
    (found) => `_${found.codePointAt(0)?.toString(16)}_`,
  );
  /** @type {Json} */
  let block;
  if (kind === "text") block = { type: "text", text };
  else if (kind === "call") block = { type: "tool_use", id, name, input: parseInput(part) };
  else if (kind === "result") {
    const plain = content.some((each) => each.cacheControl) ? undefined : onlyText(content);
    const written = plain ?? withoutBlanks(content.map((each) => anthropicBlock(each, "tool")));
    block = { type: "tool_result", tool_use_id: id, ...(written && { content: written }) };
    if (part.isError) block.is_error = true;
  } else block = anthropicMedia(part, role);
  return cacheControl ? { ...block, cache_control: cacheControl } : block;
}

/** @param {Part} media @param {string} role */
function anthropicMedia(media, role) {
  const { kind, url, mimeType = "", base64: data, title } = media;
  const mimeTypes = ANTHROPIC_MIME_TYPES[kind];
  const isTaken = mimeTypes && (url || mimeTypes.includes(mimeType));
  if (!isTaken || (role !== "user" && role !== "tool")) throw refusalOf(media, role);
  const path = url?.split(/[?#]/, 1)[0].replace(/^[^/]*\/\/[^/]*/, "");
  if (kind === "file" && url && [path, media.filename].some(rulesOutPdf)) {
    throw new Untranslatable("file given by URL that is not a PDF");
  }
  const source = url ? { type: "url", url } : { type: "base64", media_type: mimeType, data };
  if (kind === "image") return { type: "image", source };
  return { type: "document", source, ...(title && { title }) };
}

/** Whether a file's name ends as that of another kind does. @param {unknown} name */
function rulesOutPdf(name) {
  return OTHER_ENDINGS.some((ending) => String(name).toLowerCase().endsWith(`.${ending}`));
}

/** @param {Part} call */
function parseInput({ name, input = "", isCustom }) {
  if (isCustom) throw new Untranslatable("call of a custom tool, whose input is free text");
  let parsed;
  try {
    parsed = JSON.parse(input.trim() || "{}");
  } catch {
    // Refused below.
  }
  const tokens = parsed ? (input.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.eE+-]*/g) ?? []) : [];
  if (!isRecord(parsed) || tokens.some((token) => Number(token) === Infinity)) {
    throw new Untranslatable(`call of '${name}' whose arguments are not a JSON object`);
  }
  if (tokens.some((token) => /^\d+$/.test(token) && !Number.isSafeInteger(Number(token)))) {
    throw new Untranslatable(`call of '${name}' with an integer that JavaScript would round`);
  }
  return parsed;
}

class Client {
  #connection;
  #name;
  #isCounted;
  #reporter;
  /** @type {Map<string, Watch>} */
  #watches = new Map();

  /** @param {Connection} connection @param {Options} options */
  constructor(connection, { name, counted = true }) {
    this.#name = name || undefined;
    this.#isCounted = counted;
    this.#reporter = new Reporter(connection);
    this.#connection = connection;
  }

  /** @returns {State} */
  get state() {
    return this.#connection.state;
  }

  /** @param {(state: State) => void} callback @returns {() => void} What stops it. */
  onState(callback) {
    this.#connection.listeners.add(callback);
    return () => void this.#connection.listeners.delete(callback);
  }

  /** @returns {string | undefined} Why the node may be serving old prompts. */
  get staleReason() {
    return this.#connection.staleReason;
  }

  /** @param {(reason: string | undefined) => void} callback @returns {() => void} What stops it. */
  onStale(callback) {
    this.#connection.staleListeners.add(callback);
    return () => void this.#connection.staleListeners.delete(callback);
  }

  /** It is closed at once. The promise never rejects, and settles when the last reports have gone. */
  close() {
    for (const watch of this.#watches.values()) watch.stop();
    const reported = this.#reporter.close();
    this.#connection.close();
    return reported;
  }

  /**
   * @param {string} name Or `name@label`, or `name@version`.
   * @param {Json} [args] @param {GetOptions} [options]
   */
  async get(name, args = {}, options = {}) {
    const key = keyOf(options.key);
    return toResult(await this.#get(name, args, key), labelIn(name), key);
  }

  /** @param {string} name @param {Json} args @param {string | undefined} key */
  async #get(name, args, key) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    return this.#call(...getCall(name, data.value, this.#isCounted, key));
  }

  /**
   * Several gets in one message. A member that fails leaves its error in its place.
   * @param {[name: string, args?: Json][]} gets @param {GetOptions} [options]
   * @returns {Promise<(Result | WsserverError)[]>}
   */
  async batch(gets, options = {}) {
    const [names, key] = [gets.map(([name]) => name), keyOf(options.key)];
    const data = gets.map(([, args]) => new ArgumentData(args ?? {}));
    for (const { reading } of data) if (reading) await reading;
    const calls = names.map((name, at) => getCall(name, data[at].value, this.#isCounted, key));
    const replies = calls.length ? await this.#connection.exchange(calls, true) : [];
    return replies.map(({ result, error }, index) =>
      error ? new WsserverError(error) : toResult(result, labelIn(names[index]), key),
    );
  }

  /**
   * Tells how a result worked out. It is sent later, so it neither waits nor fails in an outage.
   * @param {ResultData | string} result Or the version that was rendered, as `greet@7`.
   * @param {GetOptions & {ok?: boolean}} [options]
   */
  report(result, options = {}) {
    if (typeof options !== "object") throw new TypeError("Give a report's outcome as { ok }");
    const { ok = true, key } = options;
    const [, name, number] =
      typeof result === "string" ? (/^([^@]{1,255})@(\d{1,9})$/.exec(result) ?? []) : [];
    /** @type {Partial<ResultData>} */
    const rendered =
      typeof result === "string" ? { name, version: Number(number) } : (result ?? {});
    if (!rendered.name) throw new TypeError("A report takes a result, or a version, as greet@7");
    const given = keyOf(key ?? rendered.key) ?? null;
    // A prompt that has no versions has no canary.
    if (rendered.version === undefined) return;
    if (key === undefined && typeof result === "object" && !("key" in result)) {
      this.#reporter.warnOnce("A copy of a result has no key, so give `key` to report()");
    }
    this.#reporter.add([rendered.name, rendered.version, rendered.label ?? null, given, !!ok]);
  }

  /**
   * Has one of the server's models answer a prompt.
   * @param {string} name @param {Json} [args]
   * @param {ModelOptions & DraftOptions & {onText?: (piece: string) => void}} [options]
   */
  async run(name, args = {}, { onText, signal, ...options } = {}) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { ...options, name, arguments: data.value, stream: !!onText };
    /** @param {Json} progress */
    const onProgress = ({ text }) => text && onText && notify(onText, text);
    return /** @type {Promise<Answer>} */ (
      this.#call("wsserver/run", params, { signal, onProgress })
    );
  }

  /**
   * Has the server run the cases of one prompt, and record the verdict.
   * @param {string} name
   * @param {ModelOptions & DraftOptions & {repeat?: number, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
   */
  test(name, { onProgress, signal, ...options } = {}) {
    const params = { ...options, name, stream: !!onProgress };
    /** @param {Json} progress */
    const pass = ({ _meta, ...progress }) => onProgress && notify(onProgress, progress);
    return /** @type {Promise<Verdict>} */ (
      this.#call("wsserver/test", params, { signal, onProgress: pass })
    );
  }

  /**
   * The prompts of a label that have cases; or with `name`, that one version if it has any.
   * @param {{label?: string, name?: string}} [options]
   * @returns {Promise<Suite[]>}
   */
  async suites(options = {}) {
    return (await this.#pages("wsserver/suites", options)).flatMap((page) => page.suites);
  }

  /** @returns {Promise<Prompt[]>} What `production` serves, by name. */
  async list() {
    const listed = (await this.#pages("prompts/list", {})).flatMap((page) => page.prompts);
    return listed.map(({ _meta, ...prompt }) => ({ ...prompt, ..._meta[OURS] }));
  }

  /**
   * @param {string} name @param {string} argument @param {Record<string, string>} [others]
   * @returns {Promise<string[]>}
   */
  async complete(name, argument, typed = "", others = {}) {
    const { completion } = await this.#call("completion/complete", {
      ref: { type: "ref/prompt", name },
      argument: { name: argument, value: typed },
      context: { arguments: others },
    });
    return completion.values;
  }

  /**
   * Calls back with all that a label serves, and then with each change.
   * @param {(change: Change) => unknown} callback
   * @param {{label?: string, everyRevision?: boolean, onError?: (error: WsserverError) => void}} [options]
   * @returns {() => void} What stops it.
   */
  watch(callback, { label = "production", everyRevision = false, onError = console.error } = {}) {
    const watch = this.#watchOf(label, everyRevision);
    const delivery = new Delivery(`The watch of ${label}`, () => watch.acknowledge());
    return this.#listen(watch, {
      onChange: (change) => delivery.deliver(callback, change),
      onError,
      isBusy: () => delivery.isBusy,
      failure: () => delivery.failure,
    });
  }

  /** @param {string} label @param {boolean} everyRevision */
  #watchOf(label, everyRevision) {
    const key = `${label} ${everyRevision}`;
    const shared = this.#watches.get(key);
    if (shared && !shared.isStopped) return shared;
    const watch = new Watch(
      this.#connection,
      { label, everyRevision, contents: false, canaries: true },
      this.#name,
    );
    this.#watches.set(key, watch);
    return watch;
  }

  /** @param {Watch} watch @param {Listener} listener @returns {() => void} What stops it. */
  #listen(watch, listener) {
    watch.listeners.add(listener);
    const known = watch.last;
    queueMicrotask(() => {
      if (!known || !watch.listeners.has(listener)) return;
      listener.onChange({ ...known, put: [...known.prompts.values()], deleted: [], reset: false });
    });
    return () => {
      watch.listeners.delete(listener);
      // Later, so that a listener which is only being replaced keeps the watch.
      queueMicrotask(() => {
        if (watch.listeners.size) return queueMicrotask(() => watch.acknowledge());
        watch.stop();
        for (const [key, each] of this.#watches) if (each === watch) this.#watches.delete(key);
      });
    };
  }

  /**
   * Calls back with the rendered prompt, and again each time that it has really changed.
   * @param {string} name @param {Json} args
   * @param {(result: Result) => unknown} callback
   * @param {OnError | (GetOptions & {onError?: OnError})} [options] Or `onError` alone. That gets
   *   errors such as NotFound, when the prompt goes.
   * @returns {() => void} What stops it.
   */
  live(name, args, callback, options = {}) {
    const given = typeof options === "function" ? { onError: options } : options;
    const [onError, key] = [given.onError ?? console.error, keyOf(given.key)];
    const [bare, selector = "production"] = name.split("@");
    const isVersion = /^\d+$/.test(selector);
    /** @type {string | undefined} */
    let shown;
    let wanted = "";
    /** @type {string | undefined} Of the last result, which a canary's step may leave as it is. */
    let delivered;
    let [isAsking, isStopped] = [false, false];
    const watch = this.#watchOf(isVersion ? "latest" : selector, false);
    const delivery = new Delivery(name, () => watch.acknowledge());

    // One get at a time, and only a result that matches the watch is used: a get that was sent
    // again may have reached a node that is behind.
    const refresh = async () => {
      if (isAsking) return;
      isAsking = true;
      while (!isStopped && !this.#connection.ending && shown !== wanted) {
        const [asked, atLeast] = [wanted, watch.last?.revision ?? 0];
        let isBehind = false;
        /** @type {Result | WsserverError} */
        const got = await this.#get(name, args, key).then(
          (body) => {
            isBehind = body._meta[OURS].revision < atLeast;
            return toResult(body, labelIn(name), key);
          },
          (error) => error,
        );
        if (isStopped || this.#connection.ending || asked !== wanted) continue;
        if (!isBehind && matchesWatch(got, asked, isVersion)) {
          const before = delivered;
          [shown, delivered] = [asked, got instanceof Error ? undefined : identify(got)];
          if (!(got instanceof Error)) {
            if (delivered !== before) delivery.deliver(callback, got);
          } else if (got.name === "NotFound") delivery.deliver(onError, got);
          else delivery.deliver(onError, got, `rendering failed with ${got.name}`);
        } else {
          await sleep(100 + Math.random() * 400);
        }
      }
      isAsking = false;
      watch.acknowledge();
    };
    const stop = this.#listen(watch, {
      onChange: ({ prompts, candidates }) => {
        wanted = isVersion && prompts.has(bare) ? "present" : identify(prompts.get(bare));
        const candidate = key === undefined || isVersion ? undefined : candidates.get(bare);
        if (candidate) wanted += `,${identify(candidate)},${stepOf(candidate)}`;
        refresh();
      },
      onError,
      isBusy: () => shown !== wanted || delivery.isBusy,
      failure: () => delivery.failure,
    });
    return () => {
      isStopped = true;
      stop();
    };
  }

  status() {
    return this.#call("wsserver/status", {});
  }

  /** @param {string} [name] @param {{limit?: number, cursor?: string}} [options] */
  history(name, options) {
    return this.#call("wsserver/history", { name, ...options });
  }

  /**
   * The newest version that two others descend from, if one is known.
   * @param {string} name @param {number} a @param {number} b
   * @returns {Promise<{version?: number}>}
   */
  ancestor(name, a, b) {
    return this.#call("wsserver/ancestor", { name, a, b });
  }

  /** @returns {Promise<{name: string, version: number}[]>} Each with its newest version. */
  async archived() {
    return (await this.#pages("wsserver/archived", {})).flatMap((page) => page.prompts);
  }

  /** @param {string} from @param {string} to */
  diff(from, to) {
    return this.#call("wsserver/diff", { from, to });
  }

  /**
   * The prompts that two labels disagree on.
   * @param {string} from @param {string} to
   */
  compare(from, to) {
    return /** @type {Promise<Comparison>} */ (this.#call("wsserver/compare", { from, to }));
  }

  /** The writes, the newest first. @param {{label?: string, before?: number, limit?: number}} [options] */
  revisions(options = {}) {
    return /** @type {Promise<{revisions: Revision[]}>} */ (
      this.#call("wsserver/revisions", options)
    );
  }

  /** Who runs what, on every node. @param {{label?: string, limit?: number}} [options] */
  clients(options = {}) {
    return /** @type {Promise<Clients>} */ (this.#call("wsserver/clients", options));
  }

  /** Who has applied a revision. @param {number} revision @param {{labels?: string[]}} [options] */
  rollout(revision, options) {
    return /** @type {Promise<Rollout>} */ (
      this.#call("wsserver/rollout", { ...options, revision })
    );
  }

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
  async wait(receipt, { timeout = 30_000, onProgress, signal, label } = {}) {
    if (receipt.plan)
      throw new TypeError("A dry run changes nothing, so there is nothing to wait for");
    const labels = label && !receipt.changes.length ? [label] : labelsOf(receipt);
    const params = { revision: receipt.revision, labels };
    const deadline = performance.now() + timeout;
    const left = () => deadline - performance.now();
    /** @type {Rollout | undefined} */
    let last;
    for (let gap = FIRST_POLL_MS; ; gap = Math.min(gap * 2, LONGEST_POLL_MS)) {
      try {
        const options = { within: Math.max(left(), LEAST_ANSWER_MS), signal };
        const rollout = /** @type {Rollout} */ (
          await this.#call("wsserver/rollout", params, options)
        );
        if (onProgress && JSON.stringify(rollout) !== JSON.stringify(last))
          notify(onProgress, rollout);
        last = rollout;
        if (isSettled(rollout)) return rollout;
      } catch (error) {
        const mayPass =
          error instanceof WsserverError && isPassing(error) && !this.#connection.ending;
        if (!mayPass || (!last && left() <= 0)) throw error;
      }
      if (last && !(left() > 0)) return last;
      await sleep(Math.min(gap, left()), signal);
    }
  }

  /** How often each version was rendered. @param {string} [name] @returns {Promise<Stats>} */
  async stats(name) {
    const pages = await this.#pages("wsserver/stats", { name });
    const [{ since, uncounted }] = pages;
    return { since, uncounted, prompts: pages.flatMap((page) => page.prompts) };
  }

  /** @param {string} name */
  source(name) {
    return this.#call("wsserver/source", { name });
  }

  /**
   * Renders text that is in no file.
   * @param {string} name @param {string} text @param {Json} [args]
   * @param {DraftOptions} [options]
   * @returns {Promise<{prompt: Prompt, problems: Problem[], result?: Result, error?: WsserverError}>}
   */
  async preview(name, text, args, options) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { name, text, arguments: data.value, ...options };
    const { prompt, problems, result, error } = await this.#call("wsserver/preview", params);
    return error
      ? { prompt, problems, error: new WsserverError(error) }
      : { prompt, problems, result: toResult(result) };
  }

  /**
   * @param {Record<string, string | {base64: string}>} files By path. They must fit one message.
   * @param {WriteOptions & {prune?: boolean, overwrite?: boolean, prefixes?: string[]}} [options]
   */
  push(files, options) {
    return this.#write("wsserver/push", { files, ...options });
  }

  /**
   * @param {{label?: string, prefixes?: string[]}} [options]
   * @returns {Promise<Record<string, string | {base64: string}>>} Every file, by path.
   */
  async pull(options = {}) {
    const pages = await this.#pages("wsserver/pull", options);
    /** @type {Map<string, string | {base64: string}>} */
    const contents = new Map();
    for (const { digest, text, base64 } of pages.flatMap((page) => page.contents)) {
      const earlier = /** @type {{base64: string} | undefined} */ (contents.get(digest));
      contents.set(digest, text ?? { base64: (earlier?.base64 ?? "") + base64 });
    }
    const files = Object.create(null);
    for (const { name, path, source, files: reached } of pages.flatMap((page) => page.prompts)) {
      for (const [each, digest] of path ? [[path, source], ...Object.entries(reached)] : []) {
        files[each] ??= contents.get(digest);
        if (files[each] !== contents.get(digest)) {
          const message = `${name} and another prompt hold different copies of ${each}`;
          throw new WsserverError({ code: 4009, message });
        }
      }
    }
    return files;
  }

  /**
   * @param {string} name @param {string} text
   * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]}} [options]
   */
  publish(name, text, options) {
    return this.#write("wsserver/publish", { name, text, ...options });
  }

  /** @param {string} name As `name@staging`. @param {string} label @param {WriteOptions & CanaryOptions} [options] */
  async promote(name, label, options) {
    return this.#write("wsserver/promote", { ...withShare(options), name, label });
  }

  /**
   * @param {string} from @param {string} label
   * @param {WriteOptions & CanaryOptions & {prune?: boolean, overwrite?: boolean}} [options]
   */
  async promoteAll(from, label, options) {
    return this.#write("wsserver/promote", { ...withShare(options), from, label });
  }

  /** @param {string} name @param {WriteOptions & {overwrite?: boolean}} [options] */
  rollback(name, options) {
    return this.#write("wsserver/rollback", { ...options, name });
  }

  /**
   * Undoes all the moves of a revision, as one write.
   * @param {number} revision @param {WriteOptions & {prune?: boolean}} [options]
   */
  revert(revision, options) {
    return this.#write("wsserver/revert", { ...options, target: revision });
  }

  /** @param {string} name @param {string} label @param {WriteOptions} [options] */
  unlabel(name, label, options) {
    return this.#write("wsserver/unlabel", { ...options, name, label });
  }

  /** @param {string} name @param {WriteOptions} [options] */
  archive(name, options) {
    return this.#write("wsserver/archive", { ...options, name });
  }

  /** @param {string} method @param {Json} params */
  #write(method, { queue, ...params }) {
    return /** @type {Promise<Receipt>} */ (
      this.#call(method, params, { mayQueue: queue !== false })
    );
  }

  /** @param {string} method @param {Json} params @param {Parameters<Connection["exchange"]>[2]} [options] */
  async #call(method, params, options) {
    return unwrap((await this.#connection.exchange([[method, params]], false, options))[0]);
  }

  /** @param {string} method @param {Json} params */
  async #pages(method, params) {
    const pages = [];
    let cursor;
    do {
      const page = await this.#call(method, { ...params, cursor });
      pages.push(page);
      cursor = page.nextCursor;
    } while (cursor);
    return pages;
  }
}

export { Client };

/** @template Id @param {Id} id @param {string} method @param {Json} params */
function request(id, method, params) {
  return { jsonrpc: "2.0", id, method, params };
}

function notSent() {
  const message = "There is no connection, so the write was not sent";
  return new WsserverError({ code: UNAVAILABLE, message });
}

/** @param {string} method @param {Json} params */
function newParamOf(method, params) {
  return UNKNOWN_TO_RELEASE_1[method]?.find((name) => params[name]);
}

/** Browsers give `randomUUID` only to pages on HTTPS or localhost. */
function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}

/** @returns {{pid?: number, host?: string}} Empty in a browser. */
function describeProcess() {
  const { process } = /** @type {Json} */ (globalThis);
  try {
    return { pid: process?.pid, host: process?.getBuiltinModule?.("node:os").hostname() };
  } catch {
    // A sandbox may forbid asking for the host's name.
    return { pid: process.pid };
  }
}

/**
 * The `labels` to ask `rollout` about for a write. Undefined stands for all.
 * @param {Receipt} receipt
 */
export function labelsOf({ changes }) {
  const moved = changes.flatMap(({ label, created }) => (created ? [label, "latest"] : label));
  const labels = [...new Set(moved)];
  return labels.length && labels.length <= MAX_ROLLOUT_LABELS ? labels : undefined;
}

/** Whether more waiting would change nothing. @param {Rollout} rollout */
function isSettled({ complete, replacedBy, waitingNodes, clients, applied, failed }) {
  if (replacedBy) return true;
  return complete || (failed > 0 && applied + failed >= clients && !waitingNodes.length);
}

/** Whether the same call may succeed later. @param {WsserverError} error */
function isPassing({ name, data }) {
  return ["Unavailable", "TimedOut"].includes(name) || Boolean(data?.retryAfter);
}

/** It ends early if `signal` aborts. @param {number} milliseconds @param {AbortSignal} [signal] */
function sleep(milliseconds, signal) {
  return new Promise((resume) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resume(undefined);
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.max(milliseconds, 0));
    signal?.addEventListener("abort", wake);
  });
}

/** @param {string} token */
function authentication(token) {
  return encode(request(0, "wsserver/authenticate", { token }));
}

/**
 * An open socket to `url`, if the node there follows its source.
 * @param {string} url @param {string | undefined} token
 * @returns {Promise<WebSocket | undefined>}
 */
function healthySocket(url, token) {
  return new Promise((resolve) => {
    const socket = new WebSocket(url);
    /** @param {boolean} isHealthy */
    const finish = (isHealthy) => {
      clearTimeout(timer);
      socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
      if (!isHealthy) socket.close();
      resolve(isHealthy ? socket : undefined);
    };
    const timer = setTimeout(() => finish(false), OPEN_MS);
    socket.onclose = socket.onerror = () => finish(false);
    socket.onopen = () => socket.send(token ? authentication(token) : HEARTBEAT);
    socket.onmessage = ({ data }) => {
      const { id, result } = JSON.parse(data);
      if (id === 0 && result) socket.send(HEARTBEAT);
      else finish(Boolean(result) && !result.problem);
    };
  });
}

/** Undefined for no key. The error never holds the key. @param {unknown} key */
function keyOf(key) {
  if (key == null || key === "") return undefined;
  const isKey = typeof key === "string" || typeof key === "bigint" || Number.isSafeInteger(key);
  if (isKey && String(key).length <= MAX_KEY_LENGTH) return String(key);
  throw new TypeError(`A key is an integer, or text of up to ${MAX_KEY_LENGTH} characters`);
}

/** The wire counts in ten thousandths. @param {CanaryOptions} [options] */
function withShare({ percent = 100, ...options } = {}) {
  // The server would ignore it, and give the version to everyone.
  const slip = Object.keys(options).find((each) => /^(perc|pct|canary)/i.test(each));
  if (slip) throw new TypeError(`There is no option ${slip}; a canary's share is percent`);
  const share = typeof percent === "number" ? Math.round(percent * 100) : 0;
  if (!(share > 0 && percent <= 100 && Math.abs(share / 100 - percent) < 1e-9)) {
    throw new TypeError("percent is a number from 0.01 to 100, with up to two decimals");
  }
  return percent === 100 ? options : { ...options, share };
}

/** It differs after each step of a canary. @param {Candidate | undefined} candidate */
function stepOf(candidate) {
  return candidate && JSON.stringify(Object.values(candidate.canary));
}

/**
 * @param {string} name @param {Json} args @param {boolean} isCounted @param {string} [key]
 * @returns {[string, Json]}
 */
function getCall(name, args, isCounted, key) {
  const ours = { ...(!isCounted && { counted: false }), ...(key && { key }) };
  const _meta = isCounted && !key ? NEWEST_PROTOCOL : { ...NEWEST_PROTOCOL, [OURS]: ours };
  return ["prompts/get", { name, arguments: args, _meta }];
}

/** Half of a surrogate pair, as when an emoji is cut, becomes U+FFFD. @param {unknown} message */
function encode(message) {
  const escapes = /\\(?:\\|ud[89a-f]..)/g;
  return JSON.stringify(message).replace(escapes, (found) => (found.length > 2 ? "\ufffd" : found));
}

/** @param {Json} reply @returns {Json} */
function unwrap({ result, error }) {
  if (error) throw new WsserverError(error);
  return result;
}

/** Undefined if it names a version. @param {string} reference */
function labelIn(reference) {
  const selector = reference.split("@")[1] || "production";
  return /^\d{1,9}$/.test(selector) ? undefined : selector;
}

/** @param {Json} body @param {string} [label] @param {string} [key] @returns {Result} */
function toResult(body, label, key) {
  const { roles, originals, cached, revision: _, ...ours } = body._meta[OURS];
  const messages = /** @type {Json[]} */ (body.messages).map(({ role, content }, index) => ({
    role: roles?.[index] ?? role,
    content: content.type === "text" ? content.text : content,
    ...(originals?.[index] && { original: originals[index] }),
    ...(cached?.includes(index) && { cache: true }),
  }));
  const texts = messages.map(({ content }) => content).filter((each) => typeof each === "string");
  const text = texts.join("\n\n");
  const known = { ...ours, ...(label && { label }), description: body.description };
  const result = { config: {}, ignored: [], missing: [], ...known, messages, text };
  /** @param {(messages: Message[], options?: ConversionOptions) => unknown} convert */
  const method = (convert) => ({
    value: (/** @type {ConversionOptions} */ options) => convert(result.messages, options),
    writable: true,
    configurable: true,
  });
  return Object.defineProperties(result, {
    key: { value: key, writable: true, configurable: true },
    toOpenAI: method(toOpenAI),
    toOpenAIResponses: method(toOpenAIResponses),
    toAnthropic: method(toAnthropic),
    traceAttributes: { get: () => traceAttributesOf(result), configurable: true },
  });
}

/** @param {ResultData} result */
function traceAttributesOf({ name, version, label, digest }) {
  return {
    "gen_ai.prompt.name": name,
    ...(version !== undefined && { "gen_ai.prompt.version": String(version) }),
    ...(label && { "wsserver.prompt.label": label }),
    "wsserver.prompt.digest": digest,
  };
}

/** @param {{digest: string, version?: number} | undefined} prompt */
function identify(prompt) {
  return prompt ? `${prompt.digest} ${prompt.version}` : "absent";
}

/** @param {Result | WsserverError} got @param {string} watched @param {boolean} isVersion */
function matchesWatch(got, watched, isVersion) {
  if (!(got instanceof Error)) return isVersion || watched.split(",").includes(identify(got));
  if (got.name === "NotFound") return isVersion || watched === "absent";
  return !isPassing(got);
}

/**
 * A callback that throws is reported as uncaught, and cannot break the client.
 * @template Value @param {(value: Value) => void} callback @param {Value} value
 */
function notify(callback, value) {
  try {
    callback(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
