// Dependency tracking. A computation notes the state that it reads, and runs again only once some
// of that state has changed. So no view lists what it depends on.
//
//   const state = observed({ rows: 4 });
//   const shown = derived(() => all().slice(0, state.rows));
//   h("ul", {}, () => shown().map(row));   // An effect, which `state.rows += 50` runs again.
//
// State is replaced, never altered in place. Equal data is not a change.

/** @typedef {[read: () => unknown, seen: unknown][]} Reads */

/** @type {Reads | undefined} Those of the computation that is running. */
let reads;
let changes = 0;
let isScheduled = false;
/** @type {Set<{owner: Node, run: () => void, hasRun?: boolean, onRemoved?: () => void}>} */
const effects = new Set();

/** Makes state of the properties that an object has now. @template {object} T @param {T} object */
export function observed(object) {
  for (let [key, value] of Object.entries(object)) {
    const read = () => value;
    Object.defineProperty(object, key, {
      get: () => tracked(read),
      set(next) {
        if (untracked(() => isSame(value, next))) return;
        value = next;
        changed();
      },
    });
  }
  return object;
}

/**
 * A value that is computed when it is asked for, and kept while what it read stays the same.
 * @template T @param {(last: any) => T} compute It is given its last result. @returns {() => T}
 */
export function derived(compute) {
  /** @type {Reads | undefined} */
  let lastReads;
  /** @type {T} */
  let value;
  let checkedAt = -1;
  const refresh = () => {
    if (checkedAt === changes) return value;
    checkedAt = changes;
    // In the order of reading, so a condition is checked before whatever it guards.
    if (lastReads?.every(([read, seen]) => Object.is(read(), seen))) return value;
    lastReads = [];
    const next = noting(lastReads, () => compute(value));
    if (!isSame(value, next)) value = next;
    return value;
  };
  return () => tracked(refresh);
}

/**
 * Runs soon, and again when what it read has changed, until `owner` is no longer in the page.
 * @param {Node} owner @param {() => unknown} run @returns What ends it sooner.
 */
export function effect(owner, run) {
  const entry = { owner, run: derived(() => void run()) };
  effects.add(entry);
  schedule();
  return () => void effects.delete(entry);
}

/** @param {Node} owner @param {() => void} callback For when `owner` is no longer in the page. */
export function whenRemoved(owner, callback) {
  effects.add({ owner, run: () => {}, onRemoved: callback });
}

/** Runs the effects at once, for code that must measure the page after a change. */
export function drawNow() {
  isScheduled = false;
  // The oldest first, so a view is removed before its own effects can see what removed it.
  for (const entry of effects) {
    try {
      if (entry.owner.isConnected || !entry.hasRun) untracked(entry.run);
    } catch (error) {
      reportError(error);
    }
    entry.hasRun = true;
  }
  for (const entry of effects) {
    if (!entry.owner.isConnected && effects.delete(entry)) entry.onRemoved?.();
  }
}

/**
 * Reads state that is kept elsewhere, as in a Map. Whoever alters that must call `changed`.
 * @template T @param {() => T} read
 */
export function tracked(read) {
  const value = untracked(read);
  reads?.push([read, value]);
  return value;
}

export function changed() {
  changes++;
  schedule();
}

/** What `run` reads is not noted. @template T @param {() => T} run */
export function untracked(run) {
  return noting(undefined, run);
}

/** Arrays and plain objects are compared by content. @param {any} a @param {any} b @returns {boolean} */
export function isSame(a, b) {
  if (Object.is(a, b)) return true;
  const kind = a && Object.getPrototypeOf(a);
  const isData = kind === Object.prototype || kind === Array.prototype;
  if (!isData || !b || kind !== Object.getPrototypeOf(b)) return false;
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  if (keys.length !== others.length) return false;
  return keys.every((key, at) => key === others[at] && isSame(a[key], b[key]));
}

/** @template T @param {Reads | undefined} list @param {() => T} run */
function noting(list, run) {
  const outer = reads;
  reads = list;
  try {
    return run();
  } finally {
    reads = outer;
  }
}

function schedule() {
  if (!isScheduled) queueMicrotask(() => isScheduled && drawNow());
  isScheduled = true;
}
