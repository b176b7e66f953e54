// CommonMark as elements. HTML in it stays text, and an image becomes a link, so nothing is loaded.
// Where CommonMark would change the words, as in `*.tmp`, `C:\a\.b` or a list's own numbers, they stay.

import { withCitations } from "./citations.js";
import { h } from "./dom.js";
import { entry, table, trim } from "./store.js";

/** @typedef {import("../vendor/markdown-it.js").Token} Token */

const TAGS = ["p", "ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td", "strong", "em", "s"];

/** @type {import("../vendor/markdown-it.js").Parser | undefined} */
let parser;
/** By their source. @type {() => Map<string, VNode>} */
const drawings = table("markdown");

/** Only the chat needs the parser. If it cannot be had, texts are shown as they are written. */
export async function loadMarkdown() {
  const load = () => {
    const made = markdownit({ breaks: true, linkify: true, maxNesting: 20 }).disable(["reference", "lheading"]);
    made.inline.ruler.at("escape", backslash);
    return made;
  };
  parser ??= await import("../vendor/markdown-it.js").then(load, () => undefined);
}

/**
 * A backslash keeps the next sign from being markup, and stays itself, since it may be part of a path or a pattern.
 * @param {import("../vendor/markdown-it.js").InlineState} state @param {boolean} isSilent
 */
function backslash(state, isSilent) {
  if (state.src[state.pos] !== "\\") return false;
  const [found] = /^\\[!-/:-@[-`{-~]?/.exec(state.src.slice(state.pos, Math.min(state.pos + 2, state.posMax))) ?? [""];
  if (!isSilent) state.pending += found;
  state.pos += found.length;
  return true;
}

/** The parser drops the cells that a row has too many, so such rows are mended and read again. @param {string} source @param {(source: string) => Token[]} parse */
function withWholeRows(source, parse) {
  const [tokens, lines] = [parse(source), source.split(/\r\n?|\n/)];
  let [columns, isMended] = [0, false];
  for (const { type, map } of tokens) {
    if (type === "table_open") columns = 0;
    if (type === "th_open") columns++;
    if (type !== "tr_open" || !columns || !map) continue;
    const row = fitted(lines[map[0]], columns);
    isMended ||= row !== lines[map[0]];
    lines[map[0]] = row;
  }
  return isMended ? parse(lines.join("\n")) : tokens;
}

/** Escapes the pipes that make a row too long: first those in code, then those after its last cell has begun. @param {string} row @param {number} columns */
function fitted(row, columns) {
  const start = /^[\s>]*\|?/.exec(row)?.[0] ?? "";
  const split = (/** @type {string} */ text) => text.replace(/(?<!\\)\|\s*$/, "").split(/(?<!\\)\|/);
  const rest = row.slice(start.length);
  if (split(rest).length <= columns) return row;
  const cells = split(rest.replace(/(`+)[^`]+\1/g, (code) => code.replace(/(?<!\\)\|/g, "\\|")));
  return `${start}${[...cells.slice(0, columns - 1), cells.slice(columns - 1).join("\\|")].join("|")} |`;
}

/** @param {string} source */
export function markdown(source) {
  const parse = parser?.parse.bind(parser);
  if (!parse) return h("p.lines", {}, source);
  const blocks = () => withWholeRows(source, (text) => parse(text, {}));
  const drawing = entry(drawings(), source, () => h("div.markdown", {}, elements(blocks())));
  if (drawings().size > 1000) trim(drawings(), 500);
  return drawing;
}

/** @param {Token[]} tokens */
function elements(tokens) {
  /** Each element that is open, with its first token's place. @type {{from: number, children: Child[]}[]} */
  const open = [{ from: 0, children: [] }];
  for (const [place, token] of tokens.entries()) {
    if (token.nesting > 0) {
      open.push({ from: place, children: [] });
      continue;
    }
    const closed = token.nesting < 0 && open.pop();
    open.at(-1)?.children.push(closed ? container(tokens, closed.from, place, closed.children) : leaf(token));
  }
  return open[0].children;
}

/** @param {Token} token @returns {Child} */
function leaf(token) {
  const { type, content, info, children } = token;
  if (type === "inline") return elements(children ?? []);
  if (type === "code_inline") return h("code", {}, withCitations(content));
  if (type === "fence" || type === "code_block")
    return h(
      "div.code",
      {},
      info.trim() && h("p.muted.small", {}, info),
      content && h("pre", { tabindex: 0 }, content.replace(/\n$/, "")),
    );
  if (type === "image") return link(token.attrGet("src"), `Image: ${content}`, false);
  if (type === "hr") return h("hr");
  return type.endsWith("break") ? h("br") : withCitations(content);
}

/** @param {Token[]} tokens @param {number} from @param {number} to @param {Child[]} children @returns {Child} */
function container(tokens, from, to, children) {
  const { tag, hidden, markup, info } = tokens[from];
  if (tag === "a") return link(tokens[from].attrGet("href"), children, info === "auto");
  if (/^h\d$/.test(tag)) return h("p.title", {}, children);
  if (hidden || !TAGS.includes(tag)) return children;
  if (["em", "strong"].includes(tag) && !isEmphasis(tokens, from, to)) return [markup, children, markup];
  if (tag === "table") return h("div.wide-table", { tabindex: 0 }, h("table", {}, children));
  if (tag === "ul") return h(tag, { "data-marker": markup }, children);
  if (tag === "ol") {
    const items = tokens.slice(from, to).filter((it) => it.type === "list_item_open");
    const digits = items.reduce((most, it) => Math.max(most, it.info.length), 0);
    return h(tag, { style: { "--digits": String(digits) } }, children);
  }
  // As a number, 0 would be taken for the value that an item has anyway, and not be set.
  return h(tag, tag === "li" && info ? { value: info } : {}, children);
}

/** Not the stars of a pattern or a product, nor the underscores of `__init__.py`. @param {Token[]} tokens @param {number} from @param {number} to */
function isEmphasis(tokens, from, to) {
  const text = (/** @type {number} */ place) => (tokens[place]?.type === "text" ? tokens[place].content : "");
  const [before, first, last, after] = [from - 1, from + 1, to - 1, to + 1].map(text);
  if (tokens[from].markup === "__") return !/^\w+$/.test(first) || to - from > 2;
  if (tokens[from].markup === "**")
    return !(/[/\d]$/.test(before) && /^[/\d]/.test(first)) && !/^\//.test(first + after);
  return !/[\w/.]$/.test(before) && !/^[./]/.test(first) && !/\/$/.test(last) && !/^(\w|[./]\w)/.test(after);
}

/** A label cannot pass for another address, since the true host follows it. @param {string | null} target @param {Child} label @param {boolean} isBare */
function link(target, label, isBare) {
  const url = target && URL.canParse(target) ? new URL(target) : null;
  if (url?.protocol !== "https:" && url?.protocol !== "http:")
    return isBare ? label : [label, withCitations(` (${target})`)];
  const anchor = h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, label);
  const isPlain = isBare && !url.username && !url.host.includes("xn--");
  return [anchor, !isPlain && h("span.muted", {}, ` (${url.host})`)];
}
