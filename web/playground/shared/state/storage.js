// What the browser keeps between visits. Storage may be full or forbidden.

/** Servers behind one proxy share an origin. */
const SCOPE = `wsserver ${location.pathname} `;
// So that a large input cannot take the room that drafts need.
const MAX_SHARED_LENGTH = 100_000;

class Area {
  #storage;

  /** @param {() => Storage} storage */
  constructor(storage) {
    this.#storage = storage;
  }

  /** @param {string} key */
  get(key) {
    try {
      return parse(this.#storage().getItem(SCOPE + key));
    } catch {
      return undefined;
    }
  }

  /** @param {string} key @param {unknown} value Undefined forgets it. @returns Whether it was kept. */
  set(key, value) {
    try {
      if (value === undefined) this.#storage().removeItem(SCOPE + key);
      else this.#storage().setItem(SCOPE + key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  /** The rest of each key that starts with `prefix`. @param {string} prefix */
  keysAfter(prefix) {
    const start = SCOPE + prefix;
    try {
      const keys = Object.keys(this.#storage()).filter((key) => key.startsWith(start));
      return keys.map((key) => key.slice(start.length));
    } catch {
      return [];
    }
  }
}

export const thisTab = new Area(() => sessionStorage);
export const allTabs = new Area(() => localStorage);

/**
 * Calls back when another tab writes a key that starts with `prefix`.
 * @param {string} prefix @param {(rest: string, value: any) => void} callback
 */
export function onOtherTab(prefix, callback) {
  const start = SCOPE + prefix;
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(start)) callback(key.slice(start.length), parse(newValue));
  });
}

/** @type {Map<string, any>} */
const held = new Map();

/** A setting or an input: this tab's own, or else the last that any tab had. @param {string} key */
export function recall(key) {
  return held.get(key) ?? thisTab.get(key) ?? allTabs.get(key);
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  held.set(key, value);
  if (!thisTab.set(key, value)) thisTab.set(key, undefined);
  const isShared = JSON.stringify(value).length <= MAX_SHARED_LENGTH && allTabs.set(key, value);
  if (!isShared) allTabs.set(key, undefined);
}

/** @param {string | null} text */
function parse(text) {
  try {
    return JSON.parse(text ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}
