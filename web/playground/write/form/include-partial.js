// The dialog that chooses a partial, and the edit that includes it.

import { askForPartial } from "../../partials/new-partial.js";
import { partialPaths } from "../../partials/partial-drafts.js";
import { openDialog } from "../../shared/parts/dialog.js";
import { button, labelled, options, select, submitButton } from "../../shared/parts/elements.js";
import { byKey, focusOn } from "./fields.js";

/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @import { FormModel } from "./form-model.js" */

const DATA = /\.(json|ya?ml|csv)$/i;

/**
 * @param {Workspace} workspace @param {FormModel} model
 * @param {{index: number, offset: number}} place The block, and the place in its text.
 */
export function askToInclude(workspace, model, { index, offset }) {
  /** @param {string} path */
  function include(path) {
    const at = ["blocks", index, "text"];
    const text = model.at(at) ?? "";
    // On a line of its own, after the one that the caret is in.
    const cut = offset && text[offset - 1] !== "\n" ? `${text}\n`.indexOf("\n", offset) : offset;
    const [before, after] = [text.slice(0, cut), text.slice(cut)];
    const gaps = [before && !before.endsWith("\n"), after && !after.startsWith("\n")];
    const [opening, closing] = gaps.map((isNeeded) => (isNeeded ? "\n" : ""));
    const value = `${before}${opening}{% include ${JSON.stringify(path)} %}${closing}${after}`;
    model.change([{ op: "set", path: at, value }]);
    focusOn(byKey(...at));
  }
  const create = () => askForPartial(workspace, { onCreated: include });
  const paths = partialPaths(workspace).filter((path) => !DATA.test(path));
  if (!paths.length) return create();

  const choice = select(() => {}, options(paths, paths[0]));
  /** @param {() => void} act */
  const closingFor = (act) => () => {
    dialog.close();
    act();
  };
  const dialog = openDialog(
    `Include a partial in message ${index + 1}`,
    [labelled("Partial", choice), button("New partial…", closingFor(create), { class: "quiet" })],
    { submit: submitButton("Include"), onSubmit: closingFor(() => include(choice.value)) },
  );
}
