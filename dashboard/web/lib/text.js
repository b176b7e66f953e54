// Shows text from elsewhere so that it cannot hide anything, and numbers and times for people.

const HIDDEN = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
/** What ordinary writing needs: spaces, variation selectors, and joiners that are not beside ASCII. */
const WRITING = /^(?:\p{Zs}|\ufe0e|\ufe0f)$/u;

/** @param {string} character */
const spell = (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** With hidden characters spelt out. Line breaks and tabs stay. @param {string} text */
export const visible = (text) => text.replace(HIDDEN, spell);

/** Like `visible`, but emoji and joined scripts stay whole. @param {string} text */
export function prose(text) {
  const kept = text.replaceAll("\r\n", "\n").replace(HIDDEN, (character, at, whole) => {
    const joins = (character === "\u200c" || character === "\u200d") && whole.charCodeAt(at - 1) > 127;
    return joins || WRITING.test(character) ? character : spell(character);
  });
  return document.createTextNode(kept);
}

/** As a list, so that `["a b"]` and `["a", "b"]` look different. @param {string[]} words */
export const argv = (words) => `[${words.map((word) => JSON.stringify(word)).join(", ")}]`;

/** "3 min ago" or "in 2 h". @param {string} time */
export function relative(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const span = Math.abs(seconds);
  if (span < 45) return seconds < -5 ? `in ${Math.round(span)} s` : "just now";
  const [length, unit] = span < 5400 ? [60, "min"] : span < 172800 ? [3600, "h"] : [86400, "days"];
  const amount = `${Math.round(span / length)} ${unit}`;
  return seconds < 0 ? `in ${amount}` : `${amount} ago`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
  return milliseconds < 90000 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.round(milliseconds / 60000)} min`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB` : counted(bytes, "byte");
}

/** A file's name on one line, so that it cannot pass for two. @param {string} name */
export const oneLine = (name) => name.replace(/[\n\t]/g, spell);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");
