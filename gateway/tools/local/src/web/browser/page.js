// Runs in a world of its own in the page, whose scripts can neither see nor replace any of it.
// biome-ignore-all lint/performance/useDomNodeTextContent: only what a person would see is wanted

globalThis.hexis ??= (() => {
  const MAX_TEXT = 1_000_000;
  const MAX_LABEL = 10_000;
  const ROLES = "button link checkbox radio switch tab menuitem option textbox combobox".split(" ");
  const TARGETS = `a[href], button, input, select, textarea, summary, [onclick], [contenteditable=true], [contenteditable=""], ${ROLES.map((it) => `[role=${it}]`)}`;
  /** An element keeps its number for as long as its page lasts. */
  const numbers = new Map();
  const elements = [];
  const filled = new WeakSet();

  const squeeze = (text) => (text ?? "").replace(/\s+/g, " ");
  const quote = (text) => JSON.stringify(squeeze(text).trim().slice(0, MAX_LABEL));
  const isField = (it) => it.matches("input, textarea, select");
  const isButton = (it) => it.matches("input") && ["submit", "button", "reset"].includes(it.type);

  function nameOf(it) {
    const role = it.getAttribute("role");
    const kind = ROLES.includes(role)
      ? role
      : it.matches("a")
        ? "link"
        : isField(it) && !isButton(it)
          ? it.type
          : "button";
    const own = isButton(it)
      ? it.value
      : isField(it)
        ? it.labels?.[0]?.innerText
        : it.isContentEditable
          ? ""
          : it.innerText;
    const others = ["aria-label", "placeholder", "title", "alt", "name"].map((name) => it.getAttribute(name));
    const label = [own, ...others, it.querySelector("img")?.alt].find((text) => text?.trim());
    return `${it.isContentEditable ? "textbox" : kind} ${quote(label)}`;
  }

  function stateOf(it) {
    if (it.disabled) return " (disabled)";
    if (it.matches("select"))
      return ` = ${quote(it.selectedOptions[0]?.text)} of ${[...it.options].map((one) => quote(one.text)).join(" ")}`;
    if (["checkbox", "radio"].includes(it.type)) return it.checked ? " (checked)" : "";
    if (it.type === "password" || filled.has(it)) return it.value ? " (filled)" : "";
    const value = it.isContentEditable ? it.innerText : isField(it) && !isButton(it) && it.value;
    return value ? ` = ${quote(value)}` : "";
  }

  function* words(node) {
    if (node.nodeType === Node.TEXT_NODE) yield node.parentElement?.closest("pre") ? node.data : squeeze(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("noscript")) return;
    const { display, visibility } = getComputedStyle(node);
    if (display !== "contents" && (!node.checkVisibility() || visibility !== "visible")) return;
    const edge =
      display === "table-cell" ? " | " : /^(inline|contents)/.test(display) && !node.matches("br") ? "" : "\n";
    if (edge === "\n") yield edge;
    if (/^h[1-6]$/.test(node.localName)) yield `${"#".repeat(Number(node.localName[1]))} `;
    if (node.matches("iframe")) yield `(a frame, which is not read: ${node.src})`;
    if (node.matches("img") && node.alt) yield `(image ${quote(node.alt)})`;
    const isTarget = node.matches(TARGETS);
    if (isTarget) {
      if (!numbers.has(node)) numbers.set(node, elements.push(node));
      yield ` [${numbers.get(node)}] ${nameOf(node)}${stateOf(node)} `;
    }
    if (!isTarget || node.querySelector(TARGETS)) {
      const slotted = node.matches("slot") ? node.assignedNodes({ flatten: true }) : null;
      for (const child of slotted ?? (node.shadowRoot ?? node).childNodes) yield* words(child);
    }
    yield edge;
  }

  function read() {
    let text = "";
    for (const word of document.body ? words(document.body) : []) {
      text += word;
      if (text.length > MAX_TEXT) {
        text = `${text.slice(0, MAX_TEXT)}\n[The rest of the page is too long to read.]`;
        break;
      }
    }
    return text
      .replace(/ +\n/g, "\n")
      .replace(/\n (?! )/g, "\n")
      .replace(/\n+/g, "\n")
      .trim();
  }

  /** Enter in a field sends its form as one of the buttons would. A form's own methods can be hidden by its fields' names. */
  function destinations(it) {
    const action = it.form && Element.prototype.getAttribute.call(it.form, "action");
    const buttons =
      it.matches("input") && !isButton(it) ? [...it.getRootNode().querySelectorAll("[formaction]")] : [it];
    const own = buttons.filter((one) => it.form && one.form === it.form).map((one) => one.getAttribute("formaction"));
    const named = [it.closest("a")?.getAttribute("href"), action, ...own].filter(
      (one) => one && URL.canParse(one, document.baseURI),
    );
    const all = [...new Set(named.map((one) => new URL(one, document.baseURI).href.slice(0, MAX_LABEL)))];
    if (all.length > 20) throw "that element's form has too many addresses";
    return all.filter((one) => !one.startsWith("javascript:"));
  }

  function look(number) {
    const it = elements[number - 1];
    if (!it?.isConnected) throw `the page has no element ${number} now. Read it again`;
    const leadsTo = destinations(it);
    return {
      page: location.href,
      name: nameOf(it).toWellFormed(),
      leadsTo,
      isPassword: it.matches("input[type=password]"),
    };
  }

  /** The element, if it is still what an approver was shown. */
  function take(number, seen) {
    const now = look(number);
    if (Object.keys(now).some((key) => JSON.stringify(now[key]) !== JSON.stringify(seen[key])))
      throw "the page has changed, so nothing was done. Read it again";
    const it = elements[number - 1];
    if (it.disabled) throw "that element is disabled";
    it.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    // There is one tab.
    for (const opener of [it.closest("a"), it.form].filter(Boolean))
      Element.prototype.setAttribute.call(opener, "target", "_self");
    return it;
  }

  function aim(number, seen) {
    const it = take(number, seen);
    const box = [...it.getClientRects()].find(({ width, height }) => width && height) ?? it.getBoundingClientRect();
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const top = it.getRootNode().elementFromPoint(x, y);
    if (top?.closest(`${TARGETS}, iframe`) !== it && top?.closest("label")?.control !== it)
      throw "something else covers that element, so nothing was clicked";
    return { x, y };
  }

  /** In one step with the check, so that a secret reaches no page that came in between. */
  function fill(number, seen, text, isSecret) {
    const it = take(number, seen);
    it.focus();
    if (it.matches("select")) {
      const option = [...it.options].find((one) => quote(one.text) === quote(text));
      if (!option) throw "the list has no such choice";
      option.selected = true;
    } else if (it.getRootNode().activeElement !== it || it.readOnly || isButton(it)) {
      throw "that element takes no text";
    } else {
      if (isSecret) {
        filled.add(it);
        it.style.setProperty("-webkit-text-security", "disc", "important");
      }
      if (it.matches("input") && /^(date|time|month|week|color|range)/.test(it.type)) {
        it.value = text;
        if (it.value !== text) throw `a field of the type ${it.type} does not take that`;
      } else {
        document.execCommand("selectAll");
        if (!document.execCommand("insertText", false, text)) throw "that element takes no text";
        return;
      }
    }
    for (const name of ["input", "change"]) it.dispatchEvent(new Event(name, { bubbles: true }));
  }

  const view = () => ({
    url: location.href,
    title: squeeze(document.title).slice(0, MAX_LABEL).toWellFormed(),
    text: read().toWellFormed(),
  });
  return { view, look, aim, fill };
})();
