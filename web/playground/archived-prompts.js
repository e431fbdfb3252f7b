// A store's archived prompts. No watch covers them, so they are asked for after each change.

import { oneAtATime } from "./tasks.js";

/** @import { Workspace } from "./workspace.js" */

export class ArchivedPrompts {
  /** @type {{name: string, version: number}[] | undefined} The last answer. */
  prompts;
  /** @type {string | undefined} Why the last attempt failed. */
  failure;
  #workspace;
  #onChange;
  /** @type {Workspace["prompts"]} What was served when they were last wanted. */
  #served;
  #forgotten = 0;

  /** @param {Workspace} workspace @param {() => void} onChange */
  constructor(workspace, onChange) {
    this.#workspace = workspace;
    this.#onChange = onChange;
    workspace.addEventListener("signout", () => this.#forget());
    workspace.follow(() => {
      if (!workspace.hasStore) return this.#forget();
      const served = workspace.isConnected ? workspace.prompts : undefined;
      if (served && served !== this.#served) this.load();
      this.#served = served;
    });
  }

  get isLoading() {
    return this.#workspace.hasStore && !this.prompts && !this.failure;
  }

  /** One call at a time, so that answers cannot arrive out of order. */
  load = oneAtATime(async () => {
    if (!this.#workspace.hasStore) return;
    const forgotten = this.#forgotten;
    const outcome = await this.#workspace.client.archived().then(
      (prompts) => ({ prompts, failure: undefined }),
      (error) => ({ failure: error.message }),
    );
    if (forgotten !== this.#forgotten) return;
    Object.assign(this, outcome);
    this.#onChange();
  });

  #forget() {
    this.#forgotten++;
    this.prompts = this.failure = this.#served = undefined;
  }
}
