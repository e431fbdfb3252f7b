// All that the page knows of the server. Its public fields are observed.

import { connect, WsserverError } from "../../../dist/client.js";
import { changed, observed, tracked } from "../drawing/reactive.js";
import { figure } from "../parts/elements.js";
import { Fetched } from "./fetched.js";
import { FrameLog } from "./frame-log.js";
import { followRenames } from "./renames.js";
import { route, SERVER_URL } from "./route.js";
import { loadSelected } from "./selection.js";
import { askToSignIn, isSignIn } from "./sign-in.js";
import { attempt, oneAtATime } from "./tasks.js";
import {
  forgetToken,
  keepToken,
  keptToken,
  onSignOutElsewhere,
  signOutEverywhere,
} from "./token.js";

/** @import { Json, Problem, Prompt, Proposal, Receipt } from "../../../dist/client.js" */
/** @import { Selected } from "./selection.js" */

// Room in a message for all but a call's own inputs.
const ENVELOPE_BYTES = 512;
// No watch hears of a change of the policy or of a scope, or that the database is back.
const STATUS_POLL_MS = 2000;

export class Workspace {
  frameLog = new FrameLog();
  token = keptToken();
  /** @type {Json | undefined} */
  status;
  /** @type {ReadonlyMap<string, Prompt> | undefined} The newest version of every prompt. */
  prompts;
  /** @type {Problem[]} */
  problems = [];
  revision = 0;
  /** Rises when the source goes back in time, after which a number may be another version. */
  resets = 0;
  /** Rises when this page has had cases run, which changes what may ship but makes no revision. */
  verdicts = 0;
  /** Rises when access ends, after which nothing that the server said may stay in the page. */
  signOuts = 0;
  /** @type {Receipt | {proposed: number} | undefined} This page's last write, until its progress is hidden. */
  lastWrite;
  selection = this.#newSelection();
  proposals = this.#newProposals();
  connections = 0;
  isRefused = false;
  /** @type {string | undefined} Why the server could not be told of a sign-out. */
  signOutFailure;
  /** @type {string | undefined} */
  watchFailure;
  client = this.#connect();

  constructor() {
    observed(this);
    onSignOutElsewhere(() => this.#leave());
    setInterval(this.#pollStatus, STATUS_POLL_MS);
    document.addEventListener("visibilitychange", this.#pollStatus);
  }

  get state() {
    return this.isRefused ? "unauthorized" : tracked(() => this.client.state);
  }

  get hasStore() {
    return this.status?.source === "store";
  }

  /** Whether the token is one for a public page, which can see nothing of the playground. */
  get isPublic() {
    return this.status?.scope === "use";
  }

  get isConnected() {
    return this.state === "open";
  }

  /** Why what the server last said may no longer be so, if there is a reason. */
  get whyStale() {
    if (!this.isConnected) return "The server cannot be reached";
    return tracked(() => this.client.staleReason) ?? this.watchFailure;
  }

  /** When this changes, everything is asked again. */
  get generation() {
    const {
      reachable,
      scope,
      requiresTests,
      requiresApproval,
      protected: labels,
    } = this.status ?? {};
    const access = [scope, requiresTests, requiresApproval, labels];
    return [this.connections, this.resets, !this.whyStale, reachable, access].join();
  }

  openProposals() {
    return this.proposals.shown() ?? [];
  }

  /** A failed test can make it stale. @param {number} id @returns {Fetched<number, Proposal>} */
  followProposal(id) {
    return new Fetched(this, {
      ask: () => this.hasStore && { inputs: id, epoch: [this.revision, this.verdicts] },
      load: () => this.client.proposal(id),
    });
  }

  /** The token is kept only once the server takes it. @param {string} token @param {boolean} beyondThisTab */
  signIn(token, beyondThisTab) {
    this.#use(token);
    const stop = this.client.onState((state) => {
      if (state !== "open") return;
      stop();
      keepToken(token, beyondThisTab);
    });
  }

  signOut() {
    signOutEverywhere();
    this.#leave();
  }

  /** Each tab may have a sign-in of its own, which the server must end. */
  async #leave() {
    const { token } = this;
    this.#use(undefined);
    if (!isSignIn(token)) return;
    this.signOutFailure = (await attempt(askToSignIn("end", {}, token))).error?.message;
  }

  /** Why this user may not do what takes `scope`, if so. @param {"write" | "promote"} scope */
  whyNot(scope) {
    const held = this.status?.scope;
    if (held === "promote" || held === scope) return undefined;
    return `takes the scope ${scope}, and ${this.status?.why}.`;
  }

  /** Why this user may neither move `label` nor propose to, if so. @param {string} label */
  whyNotMove(label) {
    return this.status?.requiresApproval ? this.whyNot("write") : this.whyNotMoveAlone(label);
  }

  /** For a write that no one has to approve. @param {string} label */
  whyNotMoveAlone(label) {
    return this.whyNot(this.isProtected(label) ? "promote" : "write");
  }

  /** Whether this user may make a first undoing, and no other write. */
  get onlyUndoes() {
    return this.status?.scope === "undo";
  }

  /** @param {string} label */
  isProtected(label) {
    /** @type {string[]} */
    const patterns = this.status?.protected ?? [];
    return label !== "latest" && patterns.some((each) => matches(label, each));
  }

  /** The bytes that a call's inputs may take. */
  get messageRoom() {
    return (this.status?.limits.max_message_bytes ?? Number.POSITIVE_INFINITY) - ENVELOPE_BYTES;
  }

  /** The server ends a connection that sends too much, so the page checks first. @param {string} json */
  sizeError(json) {
    const [room, most] = [this.messageRoom, this.status?.limits.max_message_bytes];
    if (json.length * 3 <= room || new TextEncoder().encode(json).length <= room) return undefined;
    const message = `This is too large to send: the server takes ${figure(most)} bytes in a message.`;
    return new WsserverError({ code: 4013, message, kind: "TooLarge" });
  }

  /** @param {string | undefined} token */
  #use(token) {
    this.#clear();
    this.client.close();
    [this.token, this.isRefused, this.signOutFailure] = [token, false, undefined];
    this.client = this.#connect();
  }

  #clear() {
    this.status = this.prompts = this.watchFailure = this.lastWrite = undefined;
    this.problems = [];
    this.selection = this.#newSelection();
    this.proposals = this.#newProposals();
    this.signOuts++;
    this.frameLog.clear();
  }

  /** @returns {Fetched<{name: string, at: string}, Selected>} */
  #newSelection() {
    return new Fetched(this, {
      ask: () => {
        const [{ name, at }, { status, prompts, revision }] = [route, this];
        const epoch = [revision, prompts?.get(name)?.digest];
        return !!(name && status && prompts) && { inputs: { name, at }, subject: name, epoch };
      },
      load: (inputs) => loadSelected(this, inputs),
    });
  }

  /** The open ones. They outlast the policy, but with no tokens no one could approve them. */
  #newProposals() {
    return new Fetched(this, {
      ask: () => {
        const { tokens, requiresApproval } = this.status ?? {};
        const mayHaveAny = this.hasStore && !this.isPublic && (tokens || requiresApproval);
        return mayHaveAny && { inputs: "open", epoch: this.revision };
      },
      load: () => this.client.proposals(),
    });
  }

  #connect() {
    this.frameLog.secret = this.token;
    const client = connect(SERVER_URL, {
      token: this.token,
      // Looking at an unused prompt must not make it look used.
      counted: false,
      onFrame: (direction, text) => this.frameLog.add(direction, text),
    });
    client.onState((state) => {
      if (state === "open") {
        this.connections++;
        this.#loadStatus();
      } else if (state === "unauthorized") {
        // The client would go on trying a token that the page must forget.
        client.close();
        this.isRefused = true;
        forgetToken(this.token);
        this.#clear();
      }
      changed();
    });
    client.onStale(() => {
      changed();
      this.#loadStatus();
    });
    client.watch(
      (change) => {
        const [before, { prompts, problems, revision, reset }] = [this.prompts, change];
        Object.assign(this, { prompts, problems, revision, resets: this.resets + Number(reset) });
        // After a restore, the revision's number may be another write's.
        if (reset) this.lastWrite = undefined;
        if (before && !this.hasStore) followRenames(before, change);
        this.#loadStatus();
      },
      {
        label: "latest",
        everyRevision: true,
        onError: (error) => {
          this.watchFailure = error.message;
        },
      },
    );
    return client;
  }

  #loadStatus = oneAtATime(async () => {
    const { client } = this;
    const { value } = await attempt(client.status());
    if (client !== this.client || !this.isConnected) return;
    // The watch was refused for good under the scope before.
    if (value && this.isPublic && value.scope !== "use") this.#use(this.token);
    else this.status = value ?? this.status;
  });

  /** Like a heartbeat, it would crowd out the frames that matter. */
  #pollStatus = () => {
    const mayChange = !this.status || this.hasStore || this.status?.tokens;
    if (mayChange && this.isConnected && !document.hidden) this.frameLog.omitting(this.#loadStatus);
  };
}

/** @param {string} label @param {string} pattern A label in which `*` and `?` are wildcards. */
function matches(label, pattern) {
  const source = pattern.replaceAll(".", "\\.").replaceAll("?", ".").replace(/\*+/g, ".*");
  return new RegExp(`^${source}$`).test(label);
}
