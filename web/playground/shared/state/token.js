// Where the token is kept, and how one tab signs out all of them.

import { allTabs, thisTab } from "./storage.js";
import { randomId } from "./tasks.js";

// It changes with each sign-out, for tabs that were asleep or closed at the time.
const SIGN_OUT = "last sign-out";
const channel = new BroadcastChannel(`wsserver ${location.pathname} sign-out`);
let lastSignOut = allTabs.get(SIGN_OUT);

/** @returns {string | undefined} */
export function keptToken() {
  if (thisTab.get(SIGN_OUT) !== lastSignOut) thisTab.set("token", undefined);
  return thisTab.get("token") ?? allTabs.get("token");
}

/** @param {string} token @param {boolean} beyondThisTab */
export function keepToken(token, beyondThisTab) {
  thisTab.set(SIGN_OUT, lastSignOut);
  thisTab.set("token", token);
  allTabs.set("token", beyondThisTab ? token : undefined);
}

/** @param {string | undefined} token */
export function forgetToken(token) {
  for (const area of [thisTab, allTabs]) {
    if (area.get("token") === token) area.set("token", undefined);
  }
}

export function signOutEverywhere() {
  for (const area of [thisTab, allTabs]) area.set("token", undefined);
  allTabs.set(SIGN_OUT, randomId());
  lastSignOut = allTabs.get(SIGN_OUT);
  channel.postMessage(lastSignOut);
}

/** @param {() => void} callback */
export function onSignOutElsewhere(callback) {
  /** @param {string | undefined} signOut */
  const follow = (signOut) => {
    lastSignOut = signOut;
    thisTab.set("token", undefined);
    callback();
  };
  channel.onmessage = ({ data }) => follow(data);
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted && allTabs.get(SIGN_OUT) !== lastSignOut) follow(allTabs.get(SIGN_OUT));
  });
}
