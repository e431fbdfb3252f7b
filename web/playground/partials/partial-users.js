// The prompts that use a partial, how its draft suits each, and a preview of the chosen one.

import { originOfDraft } from "../shared/drafts/draft-status.js";
import { draftNames, loadDraft } from "../shared/drafts/drafts.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { badge, bulletList, button, muted, notice } from "../shared/parts/elements.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkTo } from "../shared/state/route.js";
import { draftPreview } from "../write/draft-preview.js";
import { draftsFrom } from "./publish-partial.js";
import { includedIn } from "./used-partials.js";
import { referenceTo, userChecks } from "./user-checks.js";

/** @import { DraftOptions, PartialCopy } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Run, Tested } from "./user-checks.js" */

/** @typedef {{name: string, label?: string, version?: number, isDraft?: boolean}} User */

const ROWS_AT_A_TIME = 50;

/** Those that are served, and then the drafts that would join them. @param {string} path @param {PartialCopy[]} copies @returns {User[]} */
export function usersOf(path, copies) {
  const served = copies.flatMap(({ users }) => users).sort((a, b) => (a.name < b.name ? -1 : 1));
  const names = new Set(served.map(({ name }) => name));
  const drafted = [...draftNames()].filter(
    (name) => !names.has(name) && includedIn(loadDraft(name)?.text ?? "").includes(path),
  );
  return [...served, ...drafted.sort().map((name) => ({ name, isDraft: true }))];
}

/** @param {Workspace} workspace @param {string} path @param {() => string} label @param {() => User[]} users */
export function usersPane(workspace, path, label, users) {
  const state = observed({ name: "", rows: ROWS_AT_A_TIME });
  const chosen = derived(() => users().find(({ name }) => name === state.name) ?? users().at(0));
  const files = derived(() => draftsFrom(path).files);
  const mayDraft = () => !workspace.whyNot("write");
  const subject = derived(() => {
    const served = users().filter(({ isDraft }) => !isDraft);
    const isEdited = Object.hasOwn(files(), path) && mayDraft() && served.length > 0;
    return isEdited ? { files: files(), label: label(), users: served } : undefined;
  });
  const element = h("partial-users", { hidden: () => !users().length });
  const checks = userChecks(workspace, element, subject);
  const preview = madeFor(
    () => mayDraft() && chosen(),
    (user) => (user ? previewOf(workspace, user, label, files) : undefined),
  );

  /** @param {User} user */
  function row({ name, label: at, version, isDraft }) {
    const choice = h("input", {
      type: "radio",
      name: "user",
      "data-key": `user ${name}`,
      checked: name === chosen()?.name,
      oninput: () => Object.assign(state, { name }),
    });
    const link = linkTo({ name, view: "write", at: isDraft || !version ? "" : at });
    return h(
      "li",
      { "data-key": name },
      h("label", {}, mayDraft() && choice, h("span", {}, name)),
      errors().has(name) ? badge("Breaks", "bad") : resultOf(name, checks.run),
      isDraft && badge("Draft", "warn"),
      version && h("span", { class: "muted", title: `In ${at}` }, `v${version}`),
      h("a", { href: link, "aria-label": `Open ${name}` }, "Open"),
    );
  }
  const list = h("ul", { class: "users", "aria-label": "Prompts that use it" }, () => {
    const more = users().length - state.rows;
    const showMore = () => Object.assign(state, { rows: state.rows + ROWS_AT_A_TIME });
    return [
      ...users().slice(0, state.rows).map(row),
      more > 0 &&
        h("li", {}, button(`Show more of ${users().length}`, showMore, { class: "link" })),
    ];
  });
  const news = h("div", { class: "advice", role: "status" }, () =>
    failuresNotice(checks.run.results),
  );
  const heading = h("h3", {}, () => preview() && `Preview of ${chosen()?.name}`);
  element.append(
    list,
    news,
    heading,
    h("div", {}, () => preview()?.element),
  );

  /** The preview knows of its own prompt's error before the pause at which all are compiled. */
  function errors() {
    const [name, shown] = [chosen()?.name, preview()];
    const own = shown?.isBroken() && shown.problems().find(({ severity }) => severity === "error");
    return new Map([
      ...(name && own ? [/** @type {const} */ ([name, own])] : []),
      ...(checks.broken() ?? []),
    ]);
  }
  const variables = () => {
    const declared = workspace.prompts?.get(chosen()?.name ?? "")?.arguments ?? [];
    return declared.map(({ name }) => name);
  };
  return { element, checks, errors, isBroken: () => errors().size > 0, variables };
}

/** @param {string} name @param {Run} run */
function resultOf(name, { running, results }) {
  if (running === name) return muted("Running…");
  const { verdict, failure } = results.get(name) ?? {};
  if (!verdict) return failure ? badge("Not run", "warn") : results.has(name) && muted("No cases");
  const passed = verdict.outcomes.filter(({ status }) => status === "passed").length;
  const tone = verdict.status === "passed" ? "good" : "bad";
  return badge(`${passed} of ${verdict.outcomes.length} passed`, tone);
}

/** @param {Map<string, Tested>} results */
function failuresNotice(results) {
  const lines = [...results].flatMap(([name, { verdict, failure }]) => {
    if (!verdict) return failure ? [`${name}: ${failure}`] : [];
    return verdict.outcomes
      .filter(({ status }) => status !== "passed")
      .map((each) => `${name}: “${verdict.cases[each.case].title}”: ${each.reasons.join("; ")}`);
  });
  const shown = [...lines.slice(0, 10), lines.length > 10 && `and ${lines.length - 10} more`];
  return lines.length && notice("error", h("strong", {}, "What did not pass"), bulletList(shown));
}

/**
 * @param {Workspace} workspace @param {User} user @param {() => string} label
 * @param {() => Record<string, string>} files
 */
function previewOf(workspace, user, label, files) {
  const { name, isDraft } = user;
  const source = new Fetched(workspace, {
    ask: () => {
      const inputs = { label: label(), draft: isDraft ? loadDraft(name) : undefined };
      return { inputs, epoch: workspace.revision };
    },
    /** @returns {Promise<{text: string, origin: DraftOptions}>} */
    load: async ({ label, draft }) => {
      if (draft) return { text: draft.text, origin: await originOfDraft(workspace, name, draft) };
      const base = referenceTo(user);
      return { text: (await workspace.client.source(base)).text, origin: { base, label } };
    },
  });
  return draftPreview(workspace, name, () => {
    const found = source.value();
    return found && { ...found, origin: { ...found.origin, files: files() } };
  });
}
