// Fills in the arguments from one of the prompt's cases.

import { draftPartials } from "../../partials/partial-drafts.js";
import { plainTitle } from "../../test/input-gists.js";
import { originOfDraft } from "../drafts/draft-status.js";
import { loadDraft } from "../drafts/drafts.js";
import { h } from "../drawing/draw.js";
import { observed } from "../drawing/reactive.js";
import { button, muted, options, select } from "../parts/elements.js";
import { Fetched } from "../state/fetched.js";
import { attempt } from "../state/tasks.js";
import { inputsOf, inputsOfCase, replaceInputs, typedFor } from "./inputs.js";

/** @import { Cases, DescribedCase } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Inputs } from "./inputs.js" */

const MOST_BUTTONS = 4;
const FRONT_MATTER = /^---[ \t]*\n.*?\n---[ \t]*(?:\n|$)/s;

/** @param {Workspace} workspace @param {string} name @param {() => void} onFilled */
export function casePicker(workspace, name, onFilled) {
  /** @type {{filled?: {digest: string, before: Inputs, after: Inputs}}} */
  const state = observed({ filled: undefined });
  const listing = new Fetched(workspace, {
    ask: () => {
      const [selected, isServed] = [
        workspace.selection.shown(),
        !!workspace.prompts?.get(name)?.path,
      ];
      const at = selected?.name === name && selected.prompt ? selected.at : "latest";
      // The body says nothing of the cases, and changes with every keystroke.
      const head = !workspace.whyNot("write") && loadDraft(name)?.text.match(FRONT_MATTER)?.[0];
      const inputs = { reference: isServed && `${name}@${at}`, head };
      return { inputs, subject: name, epoch: [workspace.revision, head && draftPartials()] };
    },
    load: ({ reference, head }) => casesOf(workspace, name, reference, head),
  });
  /** Until something else is typed. */
  const filled = () => (state.filled?.after.typed === typedFor(name) ? state.filled : undefined);

  /** @param {DescribedCase} chosen */
  function fill(chosen) {
    const [before, after] = [filled()?.before ?? inputsOf(name), inputsOfCase(chosen)];
    replaceInputs(name, after);
    state.filled = { digest: chosen.digest, before, after };
    onFilled();
  }

  function undo() {
    if (state.filled) replaceInputs(name, state.filled.before);
    /** @type {HTMLElement | null} */ (element.querySelector("button, select"))?.focus();
    onFilled();
  }

  /** @param {DescribedCase[]} cases */
  function choices(cases) {
    const present = cases.findIndex(({ digest }) => digest === filled()?.digest);
    if (cases.length <= MOST_BUTTONS) {
      return cases.map((each, at) => {
        const title = plainTitle(each);
        const more = { "aria-pressed": String(at === present), title, "data-key": at };
        return button(title, () => fill(each), more);
      });
    }
    const titles = cases.map(
      (each, at) => /** @type {[string, string]} */ ([`${at}`, plainTitle(each)]),
    );
    const content = options([["-1", "Choose…"], ...titles], String(present));
    const choose = (/** @type {string} */ at) => cases[+at] && fill(cases[+at]);
    return [select(choose, content, { "aria-label": "Case", "data-key": "case" })];
  }

  const element = h("case-picker", { role: "group", "aria-label": "Fill from a case" }, () => {
    const cases = listing.shown()?.cases.filter((each) => Object.keys(each.arguments ?? {}).length);
    if (!cases?.length) return undefined;
    const hadInputs = filled() && (filled()?.before.typed.size || filled()?.before.files.size);
    const back = hadInputs && button("Put mine back", undo, { class: "link" });
    return [muted("Fill from a case"), ...choices(cases), back];
  });
  return element;
}

/**
 * The draft's, unless it cannot be read.
 * @param {Workspace} workspace @param {string} name
 * @param {string | false} reference @param {string | false | undefined} head
 * @returns {Promise<Cases | undefined>}
 */
async function casesOf(workspace, name, reference, head) {
  const [{ client }, draft] = [workspace, loadDraft(name)];
  if (draft && head) {
    const origin = await originOfDraft(workspace, name, draft);
    const { value } = await attempt(client.cases(name, { ...origin, text: `${head}\nBody` }));
    if (value) return value;
  }
  return reference ? client.cases(reference) : undefined;
}
