// The two versions that Ship compares, and the one that it offers to promote. Both follow the
// label or version that is being looked at, until the user picks others.

import { observed } from "../shared/drawing/reactive.js";
import { route } from "../shared/state/route.js";
import { versionToOffer } from "../shared/writes/promote.js";

/** @import { Json } from "../../dist/client.js" */

export class VersionChoice {
  /** @type {{at: string, versions: number[]} | undefined} */
  picked;
  #history;

  /** @param {() => Json} history */
  constructor(history) {
    this.#history = history;
    observed(this);
  }

  get versions() {
    if (this.#pickedVersions) return this.#pickedVersions;
    const { newest, labels } = this.#history();
    const waiting = labels.staging > (labels.production ?? 0) ? labels.staging : newest;
    const after = this.#lookedAt ?? waiting;
    const { production = after } = labels;
    return [production === after ? Math.max(after - 1, 1) : production, after];
  }

  set versions(versions) {
    this.picked = { at: route.at, versions };
  }

  get toPromote() {
    const picked = this.#pickedVersions?.[1];
    return (!picked && this.#lookedAt) || versionToOffer(this.#history(), picked);
  }

  get #pickedVersions() {
    return this.picked?.at === route.at ? this.picked.versions : undefined;
  }

  /** Unless production serves it. @returns {number | undefined} */
  get #lookedAt() {
    const { newest, labels } = this.#history();
    const version = Object.hasOwn(labels, route.at) ? labels[route.at] : Number(route.at);
    return version >= 1 && version <= newest && version !== labels.production ? version : undefined;
  }
}
