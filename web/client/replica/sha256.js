// SHA-256. A render cannot wait for Web Crypto, and a page on plain HTTP does not have it.

/** @type {Int32Array | undefined} The first state, and then the constant of each round. */
let constants;
const encoder = new TextEncoder();
// Short texts share these, since allocating would take longer than hashing.
const scratch = new Uint8Array(512);
const words = new Int32Array(64);
const state = new Int32Array(8);

/** Which of 10,000 buckets a key is in, for a canary. @param {string} salt @param {string} key */
export function bucketOf(salt, key) {
  const [high, low] = hash(`${salt}:${key}`);
  return (((high >>> 0) % 10_000) * 2 ** 32 + (low >>> 0)) % 10_000;
}

/** In hexadecimal. @param {string} text */
export function digestOf(text) {
  return Array.from(hash(text), (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

/** Its eight words, good until the next call. @param {string} text */
function hash(text) {
  constants ??= makeConstants();
  const room = 3 * text.length + 72;
  const bytes = room > scratch.length ? new Uint8Array(room) : scratch;
  const length = encoder.encodeInto(text, bytes).written;
  const end = (length + 72) & ~63;
  bytes.fill(0, length, end);
  bytes[length] = 0x80;
  for (let at = end, bits = 8 * length; bits; bits = Math.floor(bits / 256)) bytes[--at] = bits;
  for (let at = 0; at < 8; at++) state[at] = constants[at];
  for (let at = 0; at < end; at += 64) compress(bytes, at, constants);
  return state;
}

/** @param {Uint8Array} bytes @param {number} at @param {Int32Array} constants */
function compress(bytes, at, constants) {
  // Not destructured, which is several times slower.
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  let f = state[5];
  let g = state[6];
  let h = state[7];
  for (let round = 0; round < 64; round++, at += 4) {
    if (round < 16) {
      words[round] =
        (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
    } else {
      const x = words[round - 15];
      const y = words[round - 2];
      const mixed =
        (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10));
      words[round] = words[round - 16] + words[round - 7] + mixed;
    }
    const choice = (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g));
    const majority = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    const sum = (h + choice + constants[8 + round] + words[round]) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + sum) | 0;
    d = c;
    c = b;
    b = a;
    a = (sum + majority) | 0;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
  state[5] += f;
  state[6] += g;
  state[7] += h;
}

/** @param {number} word @param {number} bits */
function turn(word, bits) {
  return (word >>> bits) | (word << (32 - bits));
}

/** The fractions of the square roots of 8 primes, and of the cube roots of 64. */
function makeConstants() {
  /** @type {number[]} */
  const primes = [];
  for (let number = 2; primes.length < 64; number++) {
    if (primes.every((prime) => number % prime)) primes.push(number);
  }
  const roots = [...primes.slice(0, 8).map(Math.sqrt), ...primes.map(Math.cbrt)];
  return Int32Array.from(roots, (root) => (root % 1) * 2 ** 32);
}
