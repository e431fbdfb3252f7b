// All that the page knows of the server. It fires `change`, and each element then draws what
// differs. It fires `signout` when access ends, and `written`, with the receipt, after each write.

import { connect, WsserverError } from "../dist/client.js";
import { Fetched } from "./fetched.js";
import { FrameLog } from "./frame-log.js";
import { followRenames } from "./renames.js";
import { currentRoute, onRoute } from "./route.js";
import { loadSelected } from "./selection.js";
import { attempt, oneAtATime } from "./tasks.js";
import {
  forgetToken,
  keepToken,
  keptToken,
  onSignOutElsewhere,
  signOutEverywhere,
} from "./token.js";

/** @import { Json, Problem, Prompt } from "../dist/client.js" */
/** @import { Selected } from "./selection.js" */

// Room in a message for all but a call's own inputs.
const ENVELOPE_BYTES = 512;

export class Workspace extends EventTarget {
  frames = new FrameLog();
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
  route = currentRoute();
  selection = this.#newSelection();
  #connections = 0;
  /** @type {WsserverError | undefined} */
  #watchError;
  client = this.#connect();

  constructor() {
    super();
    onRoute(() => {
      this.route = currentRoute();
      this.#changed();
    });
    onSignOutElsewhere(() => this.#use(undefined));
  }

  get hasStore() {
    return this.status?.source === "store";
  }

  get isConnected() {
    return this.client.state === "open";
  }

  /** Why what the server last said may no longer be so, if there is a reason. */
  get whyStale() {
    if (!this.isConnected) return "The server cannot be reached";
    return this.client.staleReason ?? this.#watchError?.message;
  }

  /** When this changes, everything is asked again. */
  get era() {
    return [this.#connections, this.resets, !this.whyStale, this.status?.reachable].join();
  }

  /** Calls back now, and after each change. @param {() => void} draw @returns What stops it. */
  follow(draw) {
    this.addEventListener("change", draw);
    draw();
    return () => this.removeEventListener("change", draw);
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
    this.#use(undefined);
  }

  noteVerdict() {
    this.verdicts++;
    this.#changed();
  }

  /** Why this user may not do what takes `scope`, if so. @param {"write" | "promote"} scope */
  whyNot(scope) {
    const held = this.status?.scope;
    if (held === "promote" || held === scope) return undefined;
    return `takes the scope ${scope}, and ${this.status?.why}.`;
  }

  /** Why this user may not move `label`, if so. @param {string} label */
  whyNotMove(label) {
    return this.whyNot(this.isProtected(label) ? "promote" : "write");
  }

  /** @param {string} label */
  isProtected(label) {
    /** @type {string[]} A release 1 server does not say. */
    const patterns = this.status?.protected ?? ["production"];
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
    const message = `This is too large to send: the server takes ${most.toLocaleString("en")} bytes in a message.`;
    return new WsserverError({ code: 4013, message, kind: "TooLarge" });
  }

  /** @param {string | undefined} token */
  #use(token) {
    this.#clear();
    this.client.close();
    this.token = token;
    this.client = this.#connect();
    this.#changed();
  }

  #clear() {
    this.status = this.prompts = this.#watchError = undefined;
    this.problems = [];
    this.selection = this.#newSelection();
    this.dispatchEvent(new Event("signout"));
    this.frames.clear();
  }

  /** @returns {Fetched<{name: string, at: string}, Selected>} */
  #newSelection() {
    return new Fetched(
      this,
      (route) => loadSelected(this, route),
      () => this.#changed(),
    );
  }

  #connect() {
    this.frames.secret = this.token;
    const client = connect(undefined, {
      token: this.token,
      // Looking at an unused prompt must not make it look used.
      counted: false,
      onFrame: (direction, text) => this.frames.add(direction, text),
    });
    client.onState((state) => {
      if (state === "open") {
        this.#connections++;
        this.#loadStatus();
      } else if (state === "unauthorized") {
        forgetToken(this.token);
        this.#clear();
      }
      this.#changed();
    });
    client.onStale(() => {
      this.#changed();
      this.#loadStatus();
    });
    client.watch(
      (change) => {
        const [before, { prompts, problems, revision, reset }] = [this.prompts, change];
        Object.assign(this, { prompts, problems, revision, resets: this.resets + Number(reset) });
        if (before && !this.hasStore) followRenames(before, change);
        this.#changed();
        this.#loadStatus();
      },
      {
        label: "latest",
        everyRevision: true,
        onError: (error) => {
          this.#watchError = error;
          this.#changed();
        },
      },
    );
    return client;
  }

  #loadStatus = oneAtATime(async () => {
    const { client } = this;
    const { value } = await attempt(client.status());
    if (client !== this.client || !this.isConnected) return;
    if (!value || value.reachable === false) setTimeout(this.#loadStatus, 2000);
    this.status = value ?? this.status;
    this.#changed();
  });

  #changed() {
    const { name, at } = this.route;
    if (name && this.status && this.prompts) {
      const epoch = [this.revision, this.prompts.get(name)?.digest];
      this.selection.ask({ name, at }, { subject: name, epoch });
    }
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {string} label @param {string} pattern A label in which `*` and `?` are wildcards. */
function matches(label, pattern) {
  const source = pattern.replaceAll(".", "\\.").replaceAll("?", ".").replace(/\*+/g, ".*");
  return new RegExp(`^${source}$`).test(label);
}
