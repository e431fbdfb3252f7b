// How to take a draft away as a file. It has the original's name only if it can replace it.

import { errorsInFile } from "../shared/state/selection.js";

/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {Selected} selected @param {boolean} isUnsettled
 * @returns {{fileName: string, warning?: string, advice?: string}}
 */
export function howToSave(workspace, selected, isUnsettled) {
  const path = selected.prompt?.path ?? `${selected.name}.md`;
  const fileName = path.slice(path.lastIndexOf("/") + 1);
  const danger = !workspace.hasStore && dangerOf(workspace, selected, isUnsettled);
  if (!danger) return { fileName, advice: adviceOn(path, !selected.prompt) };
  const copy = fileName.replace(/(\.md)?$/i, ".copy.md");
  return { fileName: copy, warning: `${danger} A download is named ${copy}.` };
}

/** A browser cannot name a download's folder. @param {string} path @param {boolean} isNew */
function adviceOn(path, isNew) {
  const how = isNew ? "as" : "over";
  return `To keep this draft, download it and save it ${how} ${path} in the served folder. This server never writes there.`;
}

/** @param {Workspace} workspace @param {Selected} selected @param {boolean} isUnsettled */
function dangerOf({ problems, whyStale }, selected, isUnsettled) {
  const [broken] = errorsInFile(problems, selected);
  const { translatedFrom: original, prompt } = selected;
  if (original) {
    return `This is a translation of ${original.path}, which is in the ${original.format} format. Do not save it over that file: to change the prompt, edit the file itself.`;
  }
  if (broken) {
    const shown = prompt ? "This is based on its last good text, so saving" : "Saving this";
    return `${broken.file} is broken on disk. ${shown} over it would lose the changes made there.`;
  }
  if (isUnsettled) return "Settle the conflict before you save this over the file.";
  return whyStale && "The file may have changed since the server last answered.";
}
