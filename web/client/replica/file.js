// A file that is replaced whole, and that only its owner can read.

import { clientError } from "../errors.js";
import { randomId } from "../wire.js";

/** @import { Json } from "../types.js" */

/**
 * @param {string | URL} place
 * @param {(text: string) => void} check Throws if a file with this text must not be replaced.
 */
export function fileStore(place, check) {
  const { process } = /** @type {Json} */ (globalThis);
  // Not imported, so that the module loads anywhere, and no bundler looks for these.
  const [fs, paths, urls] = ["fs", "path", "url"].map((name) => process?.getBuiltinModule?.(name));
  if (!fs) throw new TypeError("A cache can be a path only in Node 22; give a key-value store");
  const path = paths.resolve(typeof place === "string" ? place : urls.fileURLToPath(place));

  /** @param {string} target */
  function read(target) {
    let text;
    try {
      if (!fs.statSync(target).isFile()) throw new Error("it is not a file");
      text = fs.readFileSync(target, "utf8");
    } catch (error) {
      const { code, message } = /** @type {Json} */ (error);
      if (code === "ENOENT") return;
      throw clientError("SetupError", `Cannot read the cache ${path}: ${message}`);
    }
    check(text);
    return text;
  }

  /** @param {string} text */
  async function set(text) {
    const target = await fs.promises.realpath(path).catch(() => path);
    // Another program may have put its own file there since the last time.
    read(target);
    await fs.promises.mkdir(paths.dirname(target), { recursive: true });
    const draft = paths.join(paths.dirname(target), `.wsserver-${randomId()}`);
    try {
      await fs.promises.writeFile(draft, text, { mode: 0o600, flag: "wx", flush: true });
      await fs.promises.rename(draft, target);
    } finally {
      await fs.promises.rm(draft, { force: true });
    }
  }

  return { get: () => read(path), set };
}
