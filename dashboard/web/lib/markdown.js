// Markdown as elements. HTML in it stays text, and an image becomes a link, so nothing is loaded.

import { h } from "./dom.js";
import { prose } from "./text.js";

const MAX_DEPTH = 8;
const FENCE = /^\s*(```+|~~~+)/;
const HEADING = /^#{1,6}\s+/;
const ITEM = /^(\s*)([-*+]|\d{1,9}[.)])\s+/;
const QUOTE = /^\s*> ?/;
const RULE = /^\s*([-*_])\1{2,}\s*$/;
const DIVIDER = /^[\s:|]*-[\s:|-]*$/;
/** Each span is bounded, so that no text takes long. */
const SPAN =
  /\\(?<escaped>[^\w\s])|(?<ticks>`{1,3})(?<code>.{1,2000}?)\k<ticks>|\*\*(?<strong>\S.{0,1000}?)\*\*|~~(?<del>\S.{0,500}?)~~|(?<![\w*])(?<mark>[*_])(?<em>[^\s*_].{0,500}?)(?<=\S)\k<mark>(?![\w*])|(?<image>!?)\[(?<label>[^\][]{0,300})\]\((?<target>[^\s)]{1,2000})\)|(?<bare>https?:\/\/[^\s<>"]{0,2000}[^\s<>".,;:!?)])/g;

/** @param {string} source */
export const markdown = (source) => h("div.markdown", {}, blocks(source.split(/\r?\n/), 0));

/** @param {string[]} lines @param {number} depth @returns {Child[]} */
function blocks(lines, depth) {
  /** @type {Child[]} */
  const made = [];
  let at = 0;
  /** @param {(line: string) => unknown} fits */
  const take = (fits) => {
    const start = at;
    while (at < lines.length && fits(lines[at])) at++;
    return lines.slice(start, at);
  };
  const nests = depth < MAX_DEPTH;
  while (at < lines.length) {
    const line = lines[at];
    const fence = FENCE.exec(line)?.[1];
    if (!line.trim()) {
      at++;
    } else if (fence) {
      at++;
      made.push(h("pre", {}, take((next) => !next.trim().startsWith(fence)).join("\n")));
      at++;
    } else if (HEADING.test(line)) {
      made.push(h("p.heading", {}, spans(lines[at++].replace(HEADING, ""))));
    } else if (RULE.test(line)) {
      made.push(h("hr"));
      at++;
    } else if (nests && QUOTE.test(line)) {
      const quoted = take((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      made.push(h("blockquote", {}, blocks(quoted, depth + 1)));
    } else if (nests && ITEM.test(line)) {
      made.push(
        list(
          take((next) => ITEM.test(next) || /^\s|^$/.test(next)),
          depth,
        ),
      );
    } else if (line.includes("|") && lines[at + 1]?.includes("|") && DIVIDER.test(lines[at + 1])) {
      made.push(table(take((next) => next.includes("|"))));
    } else {
      at++;
      const rest = take((next) => next.trim() && ![FENCE, HEADING, ITEM, QUOTE].some((kind) => kind.test(next)));
      made.push(h("p", {}, spans([line, ...rest].join("\n"))));
    }
  }
  return made;
}

/** @param {string[]} lines @param {number} depth */
function list(lines, depth) {
  const [lead, indent, marker] = ITEM.exec(lines[0]) ?? ["", "", ""];
  /** @type {string[][]} */
  const items = [];
  for (const line of lines) {
    const found = ITEM.exec(line);
    if (found && found[1].length <= indent.length) items.push([line.slice(found[0].length)]);
    else items.at(-1)?.push(line.replace(/^\s+/, (spaces) => spaces.slice(lead.length)));
  }
  const start = Number.parseInt(marker, 10);
  const entries = items.map((item) => h("li", {}, blocks(item, depth + 1)));
  return Number.isNaN(start) ? h("ul", {}, entries) : h("ol", { start }, entries);
}

/** @param {string[]} lines */
function table([head, , ...rows]) {
  /** @param {string} tag @param {string} line */
  const row = (tag, line) => {
    const cells = line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/);
    return h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, spans(cell.trim()))),
    );
  };
  return h(
    "table",
    {},
    h("thead", {}, row("th", head)),
    h(
      "tbody",
      {},
      rows.map((line) => row("td", line)),
    ),
  );
}

/** @param {string} text @returns {Child[]} */
function spans(text, depth = 0) {
  /** @type {Child[]} */
  const made = [];
  let at = 0;
  for (const found of depth < MAX_DEPTH ? text.matchAll(SPAN) : []) {
    const { escaped, code, strong, del, em, image, label, target, bare } = found.groups ?? {};
    made.push(prose(text.slice(at, found.index)));
    at = found.index + found[0].length;
    const inner = strong ?? del ?? em;
    if (inner) made.push(h(strong ? "strong" : del ? "del" : "em", {}, spans(inner, depth + 1)));
    else if (code) made.push(h("code", {}, code));
    else made.push(escaped ?? link(target ?? bare, image ? `Image: ${label}` : label) ?? found[0]);
  }
  return [...made, prose(text.slice(at))];
}

/** A label cannot pass for another address, since the true host follows it. @param {string} target @param {string} [label] */
function link(target, label) {
  const url = URL.canParse(target) ? new URL(target) : null;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return null;
  const anchor = h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, label || url.href);
  return [anchor, label && h("span.muted", {}, ` (${url.host})`)];
}
