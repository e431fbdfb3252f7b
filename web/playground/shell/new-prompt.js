import { loadDraft, saveDraft } from "../shared/drafts/drafts.js";
import { fill, h } from "../shared/drawing/draw.js";
import { openDialog } from "../shared/parts/dialog.js";
import { labelled, notice, remark, submitButton } from "../shared/parts/elements.js";
import { go } from "../shared/state/route.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const STARTER = `<!-- role: system -->
You are a helpful assistant.
<!-- role: user -->
{{ question }}
`;

/** @param {Workspace} workspace */
export function askForName(workspace) {
  const reason = workspace.whyNot("write");
  if (reason) return void openDialog("New prompt", [notice("info", `Writing a prompt ${reason}`)]);
  /** @type {string[]} */
  const prefixes = workspace.status?.prefixes ?? [];
  const field = h("input", { required: true, placeholder: "support/reply", autocomplete: "off" });
  field.value = prefixes[0] ?? "";
  const confinement = `With your token, a name must start with ${prefixes.join(" or ")}`;
  const refusal = h("div", { role: "alert" });
  const hint = remark("It stays a draft in this browser until you save it.");

  async function onSubmit() {
    const name = field.value.trim().normalize().replace(/\.md$/, "").replace(/\s/g, "-");
    if (!workspace.isConnected)
      return fill(refusal, () => notice("error", `${workspace.whyStale}.`));
    fill(refusal, () => remark("Checking the name…"));
    const { error } = await attempt(workspace.client.preview(name, STARTER));
    if (!dialog.open) return;
    const taken = workspace.prompts?.has(name) && `There is already a prompt named ${name}.`;
    if (error || taken) return fill(refusal, () => notice("error", taken || error?.message));
    const draft = { text: STARTER, label: "staging" };
    if (!loadDraft(name)) saveDraft(name, draft);
    dialog.close();
    go({ name, view: "write", at: "" });
  }

  const submit = submitButton("Start writing");
  const content = [
    labelled("Name", field),
    prefixes.length && h("p", {}, confinement),
    hint,
    refusal,
  ];
  const dialog = openDialog("New prompt", content, { submit, onSubmit });
}
