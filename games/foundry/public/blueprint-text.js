// From what a player pastes to the JSON in it. A blueprint string is "0" + base64(zlib(JSON)).

const MOST_MIB = 16; // of the text, and of the JSON once inflated
const MOST_BYTES = MOST_MIB * 1024 * 1024;
const MOST_BRACKETS = 1_000_000; // each costs far more memory, once parsed, than its one byte
const SLICE = 4096; // bytes inflated at a time, which can grow a thousandfold

const CUT_SHORT = "the blueprint is cut short or damaged: copy all of it again";

/** @param {string} text with no spaces */
function decode(text) {
  const stray = text.match(/[^A-Za-z0-9+/=]/u)?.[0];
  if (!text.startsWith("0")) {
    throw new Error(
      'this is not a blueprint: a blueprint string begins with "0", and JSON with "{"',
    );
  }
  if (stray !== undefined) {
    throw new Error(`this is not a blueprint: it has a "${stray}" in it`);
  }
  try {
    const letters = atob(text.slice(1).replace(/==?$/, ""));
    const bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) {
      bytes[i] = letters.charCodeAt(i);
    }
    return bytes;
  } catch {
    throw new Error(CUT_SHORT);
  }
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function inflate(bytes) {
  let fed = 0;
  const slices = new ReadableStream({
    pull(controller) {
      if (fed >= bytes.length) {
        controller.close();
        return;
      }
      controller.enqueue(bytes.subarray(fed, fed + SLICE));
      fed += SLICE;
    },
  });
  const reader = slices.pipeThrough(new DecompressionStream("deflate")).getReader();
  const parts = [];
  for (let size = 0; ; ) {
    const { done, value } = await reader.read().catch(() => Promise.reject(new Error(CUT_SHORT)));
    if (done) {
      return new Blob(parts).text();
    }
    size += value.length;
    if (size > MOST_BYTES) {
      reader.cancel().catch(() => {});
      throw new Error(`the blueprint is too large: it inflates to over ${MOST_MIB} MiB`);
    }
    parts.push(value);
  }
}

/** @param {string} json */
function countBrackets(json) {
  let count = 0;
  for (let i = 0; i < json.length; i++) {
    count += json[i] === "{" || json[i] === "[" ? 1 : 0;
  }
  return count;
}

/** Takes a blueprint string, however it is wrapped or spaced, or plain JSON.
 * @type {(text: string) => Promise<unknown>} */
export async function unpack(text) {
  if (text.length > MOST_BYTES) {
    throw new Error(`the blueprint is too large: it is over ${MOST_MIB} MiB`);
  }
  const trimmed = text.trim();
  if (trimmed === "") {
    throw new Error("this is not a blueprint: it is empty");
  }
  const plain = trimmed.startsWith("{");
  const json = plain ? trimmed : await inflate(decode(trimmed.replace(/[\s\u200b]+/g, "")));
  if (countBrackets(json) > MOST_BRACKETS) {
    throw new Error(`the blueprint is too large: it has over ${MOST_BRACKETS} lists and objects`);
  }
  try {
    return JSON.parse(json);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    throw new Error(
      plain
        ? `the blueprint's JSON is cut short or damaged: ${message}`
        : "this is not a blueprint: what it holds is not JSON",
    );
  }
}
