// What a replica holds: how it is read from a bundle, and made from an update.

import { clientError } from "../errors.js";
import { FEATURES } from "../template/index.js";

/** @import { Json, Prompt } from "../types.js" */
/** @import { Held } from "../watch.js" */

/**
 * @typedef {object} Tree What an entry has beside its description: a `program`, or else `needs`.
 * @property {string} program The digest of its first piece.
 * @property {string[]} [pieces] The digests of all that it reaches.
 * @property {string[]} [needs] The features that this client lacks for it.
 * @property {boolean} [isBundled]
 *
 * @typedef {Prompt & Tree} Entry
 * @typedef {Entry & {canary: {salt: string, share: number, since: number, chosen?: string}}} CandidateEntry
 *   `chosen` is the digest of a content that lists the hashes of its chosen keys.
 *
 * @typedef {object} Snapshot Replaced whole, so that no render sees half of a revision.
 * @property {number} revision
 * @property {string} stamp
 * @property {string} time When it was known to be current, by the server's clock.
 * @property {Json} limits
 * @property {ReadonlyMap<string, Entry>} prompts
 * @property {ReadonlyMap<string, CandidateEntry>} candidates
 * @property {Record<string, string>} contents The JSON of each piece, and each list of chosen keys, by its digest.
 * @property {ReadonlyMap<string, string>} heldBack Why a prompt is missing or old, by name.
 * @property {boolean} [isMixed] It is a cache with a newer bundle's changes, and so of no one revision.
 *
 * @typedef {object} Scope What a bundle knows of.
 * @property {string[]} prefixes It has all of the label's prompts whose names start so.
 * @property {Record<string, string> | null} canaries The salt of each that ran, by name. Only a server knows them.
 *
 * @typedef {Snapshot & Scope} Bundle
 */

const BUNDLE_FORMAT = 1;

const isText = (/** @type {unknown} */ value) => typeof value === "string";

/**
 * Each piece is checked against its digest only when it is first used, so that a start is quick.
 * @param {any} bundle @param {string} [label] The one that it must serve. @returns {Bundle}
 */
export function readBundle(bundle, label) {
  if (!Number.isInteger(bundle?.format)) {
    throw clientError("SetupError", "This is no bundle; give the parsed JSON of `wsserver bundle`");
  }
  if (bundle.format > BUNDLE_FORMAT) {
    throw clientError("SetupError", `The bundle has format ${bundle.format}; upgrade this client`);
  }
  if (label && bundle.label && bundle.label !== label) {
    throw clientError("SetupError", `The bundle is of the label ${bundle.label}, not of ${label}`);
  }
  try {
    /** @type {string[][]} */
    const features = bundle.features;
    const lacking = features.map((names) => names.filter((name) => !FEATURES.includes(name)));
    const prompts = /** @type {Json[]} */ (bundle.prompts).map((entry) => {
      const needs = entry.needs ?? lacking[entry.features];
      return { ...entry, needs: needs.length ? needs : undefined, isBundled: true };
    });
    const { prefixes, canaries } = bundle;
    if (!prefixes.every(isText) || typeof canaries !== "object") throw new TypeError();
    return { ...snapshotOf({ ...bundle, prompts, candidates: [] }), prefixes, canaries };
  } catch {
    throw clientError("SetupError", "The bundle is damaged; make it again with `wsserver bundle`");
  }
}

/** Throws if any part is missing. @param {Json} data Of a bundle or a cache. @returns {Snapshot} */
export function snapshotOf({ revision, stamp, time, limits, prompts, candidates, contents }) {
  /** @param {Entry} entry */
  const isWhole = ({ name, digest, needs, program, pieces }) =>
    name &&
    digest &&
    (needs || (pieces?.includes(program) && pieces.every((each) => contents[each])));
  const isDated = Number.isInteger(revision) && isText(stamp) && Date.parse(time);
  const isLimited = limits.max_render_bytes > 0 && limits.max_loop_steps > 0;
  if (!(isDated && isLimited && prompts.every(isWhole) && candidates.every(isWhole))) {
    throw new TypeError("A part is missing");
  }
  /** @param {any[]} entries */
  const byName = (entries) => new Map(entries.map((entry) => [entry.name, entry]));
  const held = { prompts: byName(prompts), candidates: byName(candidates), heldBack: new Map() };
  return { revision, stamp, time, limits, contents, ...held };
}

/** @param {Snapshot} bundled @param {Snapshot} cached */
export function isNewer(bundled, cached) {
  const isSame = bundled.revision === cached.revision && bundled.stamp === cached.stamp;
  return !isSame && Date.parse(bundled.time) > Date.parse(cached.time);
}

/**
 * A bundle that is newer than the cache replaces only what it knows to have changed.
 * @param {Bundle} bundle @param {Snapshot} cached @returns {Snapshot}
 */
export function mix({ prefixes, canaries, ...bundled }, cached) {
  const prompts = new Map(bundled.prompts);
  const candidates = new Map();
  let { time } = bundled;
  for (const [name, entry] of cached.prompts) {
    const isOutside = !prefixes.some((prefix) => name.startsWith(prefix));
    if (isOutside) time = cached.time;
    else if (prompts.get(name)?.digest !== entry.digest) continue;
    // An earlier release may have cached only that it needs the server.
    if (isOutside || !entry.needs) prompts.set(name, entry);
    const candidate = cached.candidates.get(name);
    if (candidate && (isOutside || !canaries || canaries[name] === candidate.canary.salt)) {
      candidates.set(name, candidate);
    }
  }
  // A folder knows no more of the server's limits than of its canaries.
  const { limits } = canaries ? bundled : cached;
  const contents = { ...bundled.contents, ...cached.contents };
  return { ...bundled, prompts, candidates, time, limits, contents, isMixed: true };
}

/** Python functions do not count. @param {Snapshot} snapshot */
export function hasFiles({ prompts, heldBack }) {
  return heldBack.size > 0 || [...prompts.values()].some(({ needs }) => !needs?.includes("python"));
}

/**
 * @param {Snapshot | undefined} before @param {Json[]} frames Of one update.
 * @param {Held} held The entries, with that update applied.
 * @returns {Snapshot}
 */
export function afterUpdate(before, frames, held) {
  const { time, limits, withheld = {}, broken = [] } = frames[frames.length - 1];
  const { prompts, candidates } = /** @type {Snapshot} */ (/** @type {unknown} */ (held));
  const received = joinParts(frames.flatMap((frame) => frame.contents ?? []));
  /** @type {Record<string, string>} */
  const contents = {};
  for (const entry of [...prompts.values(), ...candidates.values()]) {
    const { name, pieces = [], canary } = /** @type {CandidateEntry} */ (entry);
    for (const digest of pieces.concat(canary?.chosen ?? [])) {
      contents[digest] = received.get(digest) ?? before?.contents[digest] ?? "";
      if (!contents[digest]) throw new Error(`A piece of ${name} is missing`);
    }
  }
  const heldBack = new Map(Object.entries(withheld));
  for (const name of broken) {
    if (prompts.has(name)) heldBack.set(name, `The file of ${name} on the server is broken`);
  }
  return {
    ...held,
    prompts,
    candidates,
    time,
    limits: limits ?? before?.limits,
    contents,
    heldBack,
  };
}

/** @param {Json[]} parts In order. @returns {Map<string, string>} Each text, by its digest. */
function joinParts(parts) {
  const texts = new Map();
  // It keeps the bytes of a character that is split between two parts.
  const decoder = new TextDecoder();
  for (const { digest, start, text, base64 = "" } of parts) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    const earlier = start ? texts.get(digest) : "";
    texts.set(digest, text ?? earlier + decoder.decode(bytes, { stream: true }));
  }
  return texts;
}
