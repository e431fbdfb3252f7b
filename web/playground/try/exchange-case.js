// The case that would repeat an exchange: its inputs, its tools' results, and the calls to expect.

import { isSame } from "../shared/drawing/reactive.js";
import { toast } from "../shared/parts/toast.js";
import { attempt, isTemporary } from "../shared/state/tasks.js";
import { longerInputs } from "./longer-inputs.js";
import { askToSaveCase } from "./save-case.js";

/** @import { Answer, Argument, Json, Result } from "../../dist/client.js" */
/** @import { ArgumentForm } from "../shared/arguments/argument-form.js" */
/** @import { Question } from "../shared/models/exchange.js" */
/** @import { Saver } from "../shared/models/model-answer.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Render } from "./longer-inputs.js" */
/** @typedef {{answer: Answer, results?: (string | undefined)[], message?: string}} Turn */

const ONLY_THE_START =
  "No argument of this prompt puts later messages where the model got them, so the case cannot hold them. This one ends before your first reply.";
const REWORDED = "In the case, the prompt's own words go around your last reply.";

/**
 * @param {Workspace} workspace @param {() => Selected} selected @param {ArgumentForm} form
 * @param {() => Result | undefined} rendered @returns {Saver}
 */
export function exchangeSaver(workspace, selected, form, rendered) {
  let isPreparing = false;
  return async (exchange, unsent) => {
    const { answers, asked } = exchange;
    if (isPreparing || !asked) return;
    const turns = answers.map((answer, at) => ({
      ...(exchange.turns[at] ?? { results: unsent }),
      answer,
    }));
    const isTaken = (/** @type {string} */ name) => !rendered()?.ignored.includes(name);
    const vars = Object.fromEntries(Object.entries(form.data()).filter(([name]) => isTaken(name)));
    const declared = form.declared().filter(({ name }) => isTaken(name));
    const [subject, files] = [selected(), Object.keys(form.files())];
    isPreparing = true;
    const { value, error } = await attempt(
      caseOf(vars, declared, turns, renderer(workspace, asked)),
    );
    isPreparing = false;
    if (error) toast(`The exchange was not saved: ${error.message}`);
    else if (form.element.isConnected) askToSaveCase(workspace, subject, { ...value, files });
  };
}

/** @param {Workspace} workspace @param {Question} asked @returns {Render} */
function renderer({ client }, { name, text, origin, values }) {
  return async (vars) => {
    const all = { ...values, ...vars };
    if (text !== undefined) return (await client.preview(name, text, all, origin)).result?.messages;
    const { value, error } = await attempt(client.get(name, all));
    if (error && isTemporary(error)) throw error;
    return value?.messages;
  };
}

/** @param {Json} given @param {Argument[]} declared @param {Turn[]} all @param {Render} render */
async function caseOf(given, declared, all, render) {
  let [vars, turns] = [given, all];
  /** @type {string[]} */
  const notes = [];
  /** Whether the first turns could become inputs. @param {number} length */
  async function moveToInputs(length) {
    const said = turns.slice(0, length).flatMap(entriesOf);
    const found = await longerInputs(vars, said, declared, render);
    if (found) [vars, turns] = [found.vars, turns.slice(length)];
    if (found?.isReworded) notes.push(REWORDED);
    return !!found;
  }

  const replied = turns.findLastIndex(({ message }) => message) + 1;
  if (replied && !(await moveToInputs(replied))) {
    turns = turns.slice(0, turns.findIndex(({ message }) => message) + 1);
    notes.push(ONLY_THE_START);
  }
  const varying = varyingTools(turns);
  const answered = turns.findLastIndex((turn) => {
    const calls = callsOf(turn);
    const isWhole = calls.every(({ result }) => result !== undefined);
    return isWhole && calls.some(({ name }) => varying.includes(name));
  });
  if (answered >= 0) await moveToInputs(answered + 1);
  const { note, ...used } = toolUse(turns);
  return { vars, ...used, note: [...notes, note ?? []].flat().join(" ") };
}

/** @param {Turn} turn */
function callsOf({ answer, results }) {
  return answer.toolCalls.map(({ name, args }, at) => ({ name, args, result: results?.[at] }));
}

/** A case has one result for all the calls of a tool, so it can have none for these. @param {Turn[]} turns */
function varyingTools(turns) {
  const byTool = Map.groupBy(turns.flatMap(callsOf), ({ name }) => name);
  return [...byTool].flatMap(([name, calls]) =>
    new Set(calls.map(({ result }) => result)).size > 1 ? name : [],
  );
}

/** @param {Turn[]} turns */
function toolUse(turns) {
  const varying = varyingTools(turns);
  const isVarying = (/** @type {{name: string}} */ { name }) => varying.includes(name);
  const end = turns.findIndex((turn) => callsOf(turn).some(isVarying));
  const made = (end < 0 ? turns : turns.slice(0, end + 1)).flatMap(callsOf);
  const answered = made.filter((call) => call.result !== undefined && !isVarying(call));
  const checks = made.map(({ name, args }) => {
    const hasArguments = typeof args === "object" && Object.keys(args).length > 0;
    return { type: "tool-call", value: hasArguments ? { name, args } : { name } };
  });
  const tool = made.find(isVarying)?.name;
  return {
    tool_results: Object.fromEntries(answered.map(({ name, result }) => [name, result])),
    assert: checks.filter((check, at) => checks.findIndex((each) => isSame(each, check)) === at),
    note:
      tool &&
      `A case has one result for each tool, and the calls to ${tool} do not share one. This one ends when the model calls it.`,
  };
}

/** As OpenAI's messages, which any provider can be sent. @param {Turn} turn @returns {Json[]} */
function entriesOf({ answer: { text, toolCalls }, results = [], message }) {
  const calls = toolCalls.map(({ id, name, args }) => {
    const json = typeof args === "string" ? args : JSON.stringify(args);
    return { id, type: "function", function: { name, arguments: json } };
  });
  return [
    { role: "assistant", content: text || null, ...(calls.length && { tool_calls: calls }) },
    ...results.map((content, at) => ({ role: "tool", tool_call_id: calls[at].id, content })),
    ...(message ? [{ role: "user", content: message }] : []),
  ];
}
