// Seeded values of every kind that a JavaScript program may pass as an argument.

let state = 1;

export function seed(value) {
  state = value;
}

export function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}

export const pick = (...choices) => choices[Math.floor(random() * choices.length)];
export const some = (make, most = 3) =>
  Array.from({ length: Math.floor(random() * (most + 1)) }, make);
export const maybe = (fields, chance = 0.3) => (random() < chance ? fields : {});
const latin1 = (text) => Buffer.from(text, "latin1");
export const PNG = latin1("\x89PNG\r\n\x1a\n\xff\xfe\xfb\xff");

export const text = () =>
  pick(
    ...["", " ", "a", "b", "Hi there", "é😀", "cut \ud83d", '"q"\\\n\x01\x7f\u2028', "\ufeffx"],
    ...[
      "1",
      " 1\x1c",
      "\ufeff1",
      "-0",
      "+7",
      "007",
      "1.0",
      "1.",
      ".5",
      "1e3",
      "1e999",
      "1_0",
      "0x1",
    ],
    ...["9007199254740993", "1e16", "2.5", "TRUE", " no ", "off", "null", "{", "[1,]", "[] x"],
    ...["[]", "{}", ' ["a", "b"]', '[1.0, -0, -0.0, 1e-5, 1E-7, 1e16, "\\u00e9"]', '["\\ud800"]'],
    ...['{"2": 1, "1": {"a": null}, "2": 3}', "[1e999]", "[18446744073709551616]", "\x85[1]"],
    ...['[{"role": "user", "content": "Hi", "n": 1.0}]', `[${'"a,\\\\\\",", '.repeat(150)}1]`],
    `[${"1,".repeat(2100)}1]`,
  );

const number = () =>
  pick(
    ...[0, -0, 1, 2, -3, 2.5, 0.1 + 0.2, 1e-5, 1e-6, 1.5e-7, 1e15, 1e20, 1e21, -1e300, 5e-324],
    ...[2 ** 53 - 1, 2 ** 53, 2 ** 64, 5n, 10n ** 30n, Number.NaN, new Number(4)],
    (random() - 0.5) * 10 ** Math.floor(random() * 24 - 12),
  );

export const bytes = () =>
  pick(
    ...[
      PNG,
      new Uint8Array(PNG).buffer,
      latin1("%PDF-1"),
      latin1("RIFF\n123WAVE"),
      latin1("ID3\x03"),
    ],
    ...[latin1("\xff\xd8\xff"), latin1("GIF89a"), latin1("RIFF1234WEBP"), latin1("\xff\xfe")],
    ...["", "12", "[1]", "\ufeffé", "\ufeff", "a\0b", "<svg/>"].map((each) => Buffer.from(each)),
  );

const base64 = () => Buffer.from(bytes()).toString("base64");
export const mimeType = () =>
  pick("image/png", "IMAGE/Gif", "image/*", "text/csv", "audio/ogg", "image/svg+xml", "", "image");

export const url = () =>
  pick(
    `https://example.com/${pick("", "a", "a.PNG", ".png", "a..pdf", "a.docx", "b.c/", "%C3%A9.md", "%ff")}${pick("", "?x=a.pdf", "#y")}`,
    `data:${mimeType()}${pick("", ";name=a.json", ";charset=utf-8")};base64,${base64()}`,
    pick(" s3://bucket/a.mp3\n", "https://example.com", "file:///a.png", "data:,Hi", "http://[/"),
    pick("a.png", "/a b", "C:\\a", "Two words", "Two\nlines é", "see https://example.com", "QQ"),
  );

export const block = () =>
  pick(
    {
      type: pick("image", "audio"),
      data: pick(base64(), base64(), "QR==", 1),
      mimeType: mimeType(),
    },
    { type: "resource", resource: { uri: pick("a:b.pdf", "wsserver:bytes"), blob: base64() } },
    {
      type: "resource",
      resource: { text: text(), uri: "a:b", ...maybe({ mimeType: mimeType() }) },
    },
    { type: "resource_link", uri: url(), name: "n", ...maybe({ mimeType: mimeType() }) },
    { type: "text", text: pick(text(), 1) },
  );

class Row {
  id = 1;
}

const special = () =>
  pick(
    ...[undefined, null, true, false, () => 1, Symbol("s"), new Date(0), new Date(Number.NaN)],
    ...[new URL("https://example.com/a.png"), new Row(), /a/, new Blob(["a"]), new Int16Array(2)],
    ...["1.50", "0.00", "", "x", 3, [1], undefined].map((data) => ({ toJSON: () => data })),
  );

const key = () => pick("a", "b", "2", "1", "__proto__", "constructor", "\ud800", "\udfff", "é");

export function value(depth = 0) {
  const item = () => value(depth + 1);
  const pairs = () => some(() => [key(), item()]);
  const containers = [
    () => some(item),
    () => some(() => pick("a", "b", 1)),
    () => new Set(some(item)),
    () => Object.fromEntries(pairs()),
    () => new Map([...pairs(), ...(random() < 0.1 ? [[7, "seven"]] : [])]),
  ];
  return pick(text, text, number, special, pick(bytes, block), ...(depth < 2 ? containers : []))();
}

const withUrlObject = () => {
  const uri = new URL("https://example.com/a.png");
  return pick(uri, { type: "resource", resource: { uri, text: "Hi" } });
};

export const media = () => pick(bytes, url, url, block, withUrlObject, value)();

/** Mostly small data that JSON holds as it is. */
export const data = () => pick({ city: "Oslo", 1: 1e-6 }, {}, [], "text", '{"a":1.0}', 0, null);
