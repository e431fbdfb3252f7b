// Finds the arguments with which a prompt gives a model the later messages of an exchange too.
// Only a rendering can tell where a conversation goes in a prompt, so each way is tried.

import { isSame } from "../shared/drawing/reactive.js";

/** @import { Argument, Json, Message } from "../../dist/client.js" */
/** @typedef {(vars: Json) => Promise<Message[] | undefined>} Render Undefined if it is refused. */

/**
 * Undefined if there are none. They are reworded if the prompt has words of its own around the
 * user's message, which it then puts around the last reply.
 * @param {Json} vars @param {Json[]} said @param {Argument[]} declared @param {Render} render
 * @returns {Promise<{vars: Json, isReworded: boolean} | undefined>}
 */
export async function longerInputs(vars, said, declared, render) {
  const before = await render(vars);
  if (!before) return undefined;
  const wanted = [...before.map(entryOf), ...said];
  let reworded;
  for (const way of waysToAdd(vars, said, declared, before)) {
    const got = (await render(way))?.map(entryOf);
    if (got?.length !== wanted.length) continue;
    const pairs = got.map((each, at) => [each, wanted[at]]);
    if (pairs.some(([a, b]) => a.role !== b.role)) continue;
    const differing = pairs.filter(([a, b]) => !isSame(contentOf(a), contentOf(b)));
    if (!differing.length) return { vars: way, isReworded: false };
    if (differing.every(([a, b]) => wraps(a, b) || wraps(b, a))) reworded ??= way;
  }
  return reworded && { vars: reworded, isReworded: true };
}

/**
 * First as an app asks a next question: the last one, and what followed it, join the conversation.
 * @param {Json} vars @param {Json[]} said @param {Argument[]} declared @param {Message[]} before
 * @returns {Generator<Json>}
 */
function* waysToAdd(vars, said, declared, before) {
  const histories = declared.filter(({ type }) => type === "messages").map(({ name }) => name);
  const held = (/** @type {string} */ name) => (Array.isArray(vars[name]) ? vars[name] : []);
  const last = said[said.length - 1];
  const questions = declared.filter(({ name }) => {
    const asked = { content: vars[name] };
    return last.role === "user" && before.some((each) => wraps(each, asked));
  });
  for (const { name } of questions) {
    for (const history of histories) {
      const earlier = [...held(history), { role: "user", content: vars[name] }];
      const next = { ...vars, [name]: last.content };
      yield { ...next, [history]: [...earlier, ...said.slice(0, -1)] };
      for (const later of histories.filter((each) => each !== history && held(each).length)) {
        yield {
          ...next,
          [history]: [...earlier, ...held(later), ...said.slice(0, -1)],
          [later]: [],
        };
      }
    }
  }
  for (const history of histories) yield { ...vars, [history]: [...held(history), ...said] };
}

/** @param {Message} message @returns {Json} */
function entryOf(message) {
  return message.original ?? message;
}

/** A template trims its messages. @param {Json} entry */
function contentOf({ content }) {
  return typeof content === "string" ? content.trim() : (content ?? "");
}

/** Whether `outer` is a user's message that has all the text of `inner`. @param {Json} outer @param {Json} inner */
function wraps(outer, inner) {
  const [whole, part] = [outer, inner].map(contentOf);
  const areTexts = typeof whole === "string" && typeof part === "string";
  return outer.role === "user" && areTexts && !!part && whole.includes(part);
}
