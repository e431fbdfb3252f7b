// The case that would repeat an exchange: its inputs, its tools' results, and the calls to expect.

import { isSame } from "../shared/drawing/reactive.js";
import { askToSaveCase } from "./save-case.js";

/** @import { Argument, Json, Result } from "../../dist/client.js" */
/** @import { ArgumentForm } from "../shared/arguments/argument-form.js" */
/** @import { Exchange, Turn } from "../shared/models/exchange.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const ONLY_THE_START =
  "A case holds later messages only in an argument that takes the conversation so far. This one ends before your first reply.";
const ONE_RESULT = "A case gives a tool the same result every time, so its first is kept.";

/**
 * @param {Workspace} workspace @param {Selected} selected @param {ArgumentForm} form
 * @param {Result | undefined} rendered @param {Exchange} exchange
 */
export function askToSaveExchange(workspace, selected, form, rendered, exchange) {
  const turns = exchange.answers.map((answer, at) => ({ ...exchange.turns[at], answer }));
  const given = Object.entries(form.data()).filter(([name]) => !rendered?.ignored.includes(name));
  const found = caseOf(Object.fromEntries(given), form.declared(), rendered, turns);
  askToSaveCase(workspace, selected, { ...found, files: Object.keys(form.files()) });
}

/** @param {Json} vars @param {Argument[]} declared @param {Result | undefined} rendered @param {Turn[]} turns */
function caseOf(vars, declared, rendered, turns) {
  const replied = turns.findLastIndex(({ message }) => message) + 1;
  if (!replied) return { vars, ...toolUse(turns) };
  const later = rendered && withHistory(vars, declared, rendered, turns.slice(0, replied));
  if (later) return { vars: later, ...toolUse(turns.slice(replied)) };
  const start = turns.slice(0, turns.findIndex(({ message }) => message) + 1);
  return { vars, ...toolUse(start), note: ONLY_THE_START };
}

/** @param {Turn[]} turns */
function toolUse(turns) {
  const made = turns.flatMap(({ answer, results }) =>
    answer.toolCalls.map(({ name, args }, at) => ({ name, args, result: results?.[at] })),
  );
  const answered = made.filter(({ result }) => result !== undefined);
  const results = Object.fromEntries(
    answered.toReversed().map(({ name, result }) => [name, result]),
  );
  const checks = made.map(({ name, args }) => {
    const hasArguments = typeof args === "object" && Object.keys(args).length > 0;
    return { type: "tool-call", value: hasArguments ? { name, args } : { name } };
  });
  return {
    tool_results: answered.length ? results : undefined,
    assert: checks.filter((check, at) => checks.findIndex((each) => isSame(each, check)) === at),
    note: answered.some(({ name, result }) => results[name] !== result) ? ONE_RESULT : undefined,
  };
}

/**
 * The arguments with which an app would ask for the answer to the last of `turns`' messages.
 * Undefined unless the prompt ends with its history, or with that and one argument's message.
 * @param {Json} vars @param {Argument[]} declared @param {Result} rendered @param {Turn[]} turns
 */
function withHistory(vars, declared, { messages, ignored }, turns) {
  const taken = declared.filter(({ name }) => !ignored.includes(name));
  const [history, other] = taken.filter(({ type }) => type === "messages");
  const [before, last] = [history && (vars[history.name] ?? []), messages.at(-1)];
  if (!Array.isArray(before) || other || typeof last?.content !== "string") return undefined;
  const said = turns.flatMap(entriesOf);
  if (last.content === before.at(-1)?.content)
    return { ...vars, [history.name]: [...before, ...said] };
  const [question, rival] = taken.filter(({ name, type }) => {
    const typed = type === "string" && vars[name]?.trim();
    return typed && last.content.includes(typed);
  });
  if (last.role !== "user" || !question || rival) return undefined;
  const asked = { role: "user", content: vars[question.name] };
  const earlier = [...before, asked, ...said.slice(0, -1)];
  return { ...vars, [history.name]: earlier, [question.name]: turns.at(-1)?.message };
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
