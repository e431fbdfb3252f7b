// What the browser keeps between visits. Storage may be full or forbidden, so this tab's own
// copy comes first.

/** @type {Map<string, any>} */
const held = new Map();

/** Servers behind one proxy share an origin. @param {string} key */
const scoped = (key) => `wsserver ${location.pathname} ${key}`;

/** @param {string} key */
export function recall(key) {
  if (!held.has(key)) {
    try {
      const text = sessionStorage.getItem(scoped(key)) ?? localStorage.getItem(scoped(key));
      held.set(key, JSON.parse(text ?? "null"));
    } catch {
      held.set(key, null);
    }
  }
  return held.get(key) ?? undefined;
}

/** The rest of each key that starts with `prefix`. @param {string} prefix */
export function keysAfter(prefix) {
  const keys = [...held.keys()].map(scoped);
  try {
    keys.push(...Object.keys(sessionStorage), ...Object.keys(localStorage));
  } catch {
    // Only this tab's own copy, then.
  }
  const start = scoped(prefix);
  return keys.filter((key) => key.startsWith(start)).map((key) => key.slice(start.length));
}

/**
 * A tab has its own copy too, so that two tabs cannot overwrite each other's drafts.
 * @param {string} key
 * @param {unknown} value Undefined forgets it.
 * @returns {boolean} Whether it will survive a reload.
 */
export function remember(key, value, { beyondThisTab = true } = {}) {
  held.set(key, value);
  try {
    for (const storage of beyondThisTab ? [sessionStorage, localStorage] : [sessionStorage]) {
      storage.removeItem(scoped(key));
      if (value !== undefined) storage.setItem(scoped(key), JSON.stringify(value));
    }
    return true;
  } catch {
    return false;
  }
}
