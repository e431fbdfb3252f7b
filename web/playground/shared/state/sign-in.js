// Signing in with the company's provider: leaving for its page, and coming back.

import { effect, observed } from "../drawing/reactive.js";
import { replaceAddress, SERVER_URL } from "./route.js";
import { thisTab } from "./storage.js";
import { attempt } from "./tasks.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

const BEGUN = "sign-in";

/** Whether the token is a person's sign-in. @param {string | undefined} token */
export function isSignIn(token) {
  return !!token?.startsWith("wss_person_");
}

/** @param {string} step @param {Json} body @param {string} [token] @returns {Promise<Json>} */
export async function askToSignIn(step, body, token) {
  const reply = await fetch(`${SERVER_URL}sign-in/${step}`, {
    method: "POST",
    body: JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
  }).catch(() => undefined);
  const answer = await reply?.json().catch(() => undefined);
  if (reply?.ok && answer) return answer;
  const message = answer?.error?.message ?? "The server cannot be reached";
  throw new Error(message.replace(/^Unauthorized: (.)/, upperCase));
}

/** Its public fields are observed. */
export class SignIn {
  /** @type {{url?: string, issuer?: string} | undefined} It is empty if the server has no provider. */
  offer;
  /** The code of a command line that waits to be confirmed. */
  login = loginCode();
  /** @type {string | undefined} */
  problem;
  isBusy = false;
  #workspace;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    observed(this);
    addEventListener("hashchange", () => {
      this.login = loginCode();
    });
    // The browser may bring the page back just as it was left.
    addEventListener("pageshow", ({ persisted }) => {
      if (persisted) this.isBusy = false;
    });
    effect(document, () => (workspace.state === "unauthorized" || this.login) && this.#loadOffer());
    const query = new URLSearchParams(location.search);
    if (query.has("state")) this.#run(() => this.#finish(query));
    else if (query.has("sign-in")) {
      replaceAddress(location.pathname + location.hash);
      this.#run(() => this.#leave(query.get("sign-in") === "stay"));
    }
  }

  /** @param {boolean} beyondThisTab */
  begin(beyondThisTab) {
    const url = this.offer?.url;
    // The provider sends people back to one address, and only that one can read what the tab keeps.
    if (url && url !== SERVER_URL) {
      location.assign(`${url}?sign-in=${beyondThisTab ? "stay" : ""}${location.hash}`);
    } else this.#run(() => this.#leave(beyondThisTab));
  }

  /** @param {() => Promise<void>} step */
  async #run(step) {
    [this.isBusy, this.problem] = [true, undefined];
    this.problem = (await attempt(step())).error?.message;
    this.isBusy = false;
  }

  /** @param {boolean} beyondThisTab */
  async #leave(beyondThisTab) {
    const { url, secret } = await askToSignIn("begin", {});
    if (!thisTab.set(BEGUN, { secret, beyondThisTab, place: location.hash })) {
      throw new Error("The browser does not let this page use its storage, which signing in needs");
    }
    location.assign(url);
  }

  /** @param {URLSearchParams} query */
  async #finish(query) {
    const { secret, beyondThisTab, place = "" } = thisTab.get(BEGUN) ?? {};
    thisTab.set(BEGUN, undefined);
    replaceAddress(location.pathname + place);
    this.login = loginCode();
    if (!secret) throw new Error("That sign-in was not begun in this tab; try again");
    if (query.has("error")) {
      const why = query.get("error_description") ?? query.get("error");
      throw new Error(`The provider did not sign you in: ${why?.slice(0, 300)}`);
    }
    const [state, code] = [query.get("state"), query.get("code") ?? ""];
    const { token } = await askToSignIn("finish", { secret, state, code, login: this.login });
    this.#workspace.signIn(token, beyondThisTab);
  }

  async #loadOffer() {
    const { value } = await attempt(fetch(`${SERVER_URL}sign-in`).then((reply) => reply.json()));
    this.offer = value ?? this.offer ?? {};
  }
}

function loginCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("login") ?? "";
  return /^[A-Z-]{1,20}$/.test(code) ? code : undefined;
}

/** @param {string} _ @param {string} letter */
function upperCase(_, letter) {
  return letter.toUpperCase();
}
