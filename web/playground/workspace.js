// All that the page knows of the server. It fires `change`, and each element then draws what
// differs.

import { connect } from "../client.js";
import { FrameLog } from "./frame-log.js";
import { recall, remember } from "./memory.js";
import { currentRoute } from "./route.js";
import { attempt, oneAtATime } from "./tasks.js";

/** @import { Json, Problem, Prompt, WsserverError } from "../client.js" */

/**
 * @typedef {object} Selected
 * @property {string} name
 * @property {string} at The label or version shown.
 * @property {Prompt & {files?: Json}} [prompt] Missing if nothing is served there.
 * @property {string} [text] Missing for a Python function.
 * @property {number} revision
 * @property {Json} [history] Its first page, with `labels`.
 * @property {WsserverError} [historyError]
 */

export class Workspace extends EventTarget {
  frames = new FrameLog();
  /** @type {string | undefined} */
  token = recall("token");
  /** @type {Json | undefined} */
  status;
  /** @type {ReadonlyMap<string, Prompt> | undefined} The newest version of every prompt. */
  prompts;
  /** @type {Problem[]} */
  problems = [];
  revision = 0;
  /** Rises when the source goes back in time, after which a number may be another version. */
  resets = 0;
  route = currentRoute();
  /** @type {Selected | undefined} */
  selected;
  client = this.#connect();

  constructor() {
    super();
    addEventListener("hashchange", () => {
      this.route = currentRoute();
      this.#changed();
      this.#loadSelected();
    });
  }

  get hasStore() {
    return this.status?.source === "store";
  }

  /** Calls back now, and after each change. @param {() => void} draw */
  follow(draw) {
    this.addEventListener("change", draw);
    draw();
  }

  /** @param {string | undefined} token @param {boolean} [beyondThisTab] */
  signIn(token, beyondThisTab = true) {
    remember("token", undefined);
    remember("token", token, { beyondThisTab });
    this.client.close();
    this.token = token;
    this.status = this.prompts = this.selected = undefined;
    this.client = this.#connect();
    this.#changed();
  }

  /** Why this user may not do what takes `scope`, if so. @param {"write" | "promote"} scope */
  whyNot(scope) {
    const held = this.status?.scope;
    if (held === "promote" || held === scope) return undefined;
    return `takes the scope ${scope}, and ${this.status?.why}.`;
  }

  #connect() {
    this.frames.secret = this.token;
    const client = connect(undefined, {
      token: this.token,
      onFrame: (direction, text) => this.frames.add(direction, text),
    });
    client.onState((state) => {
      if (state === "open") this.#loadStatus();
      this.#changed();
    });
    client.watch(
      ({ prompts, problems, revision, reset }) => {
        Object.assign(this, { prompts, problems, revision, resets: this.resets + Number(reset) });
        this.#changed();
        this.#loadStatus();
      },
      // A rejected token shows in the client's state.
      { label: "latest", everyRevision: true, onError: () => this.#changed() },
    );
    return client;
  }

  #loadStatus = oneAtATime(async () => {
    const { client } = this;
    const { value } = await attempt(client.status());
    if (!value || client !== this.client) return;
    this.status = value;
    this.#changed();
    this.#loadSelected();
    if (value.reachable === false) setTimeout(this.#loadStatus, 2000);
  });

  #loadSelected = oneAtATime(async () => {
    const { client, route, revision } = this;
    const { name } = route;
    if (!name || !this.status || !this.prompts) return;
    const newest = this.prompts.get(name);
    /** @type {Selected} */
    const selected = { name, at: route.at || "production", revision };
    if (newest && !newest.path) {
      selected.prompt = newest;
    } else {
      if (this.hasStore) {
        const { value, error } = await attempt(client.history(name));
        Object.assign(selected, { history: value, historyError: error });
        if (!route.at && value && !value.labels.production) selected.at = "latest";
      }
      const { value, error } = await attempt(client.source(`${name}@${selected.at}`));
      if (error && error.name !== "NotFound" && this.selected?.name === name) return;
      if (newest) Object.assign(selected, value);
    }
    if (route !== this.route || client !== this.client) return;
    this.selected = selected;
    this.#changed();
  });

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
