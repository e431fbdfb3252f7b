// Lays out JSON without parsing it, since parsing rounds large numbers and drops repeated keys.

const MAX_DEPTH = 20;
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Only the space between values changes. @param {string} json Valid, or the start of what is. */
export function indentJson(json) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_DEPTH))}`;
  return json.replace(TOKENS, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    if (token === ":") return ": ";
    return token.trim() ? token : "";
  });
}
