// A citation such as `doc:1a2b3c4d#12` opens its passage.

import { query } from "./api.js";
import { h } from "./dom.js";

/** @param {string} document Its id, or a citation. @param {number} [offset] */
export const documentLink = (document, offset) => `#/agent/documents${query({ open: document, offset })}`;

/** The text, with each citation as a link. @param {string} text @returns {Child} */
export const withCitations = (text) =>
  text
    .split(/(\bdoc:[0-9a-f]{8}#\d+)/)
    .map((part, place) => (place % 2 ? h("a.citation", { href: documentLink(part) }, part) : part));
