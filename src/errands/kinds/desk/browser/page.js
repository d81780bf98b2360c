// Run inside a page: finding things by the text that a person sees, and reading what is shown.
const FIELDS = "input:not([type=hidden],[type=button],[type=submit],[type=reset]), select, textarea, [contenteditable]";
const BUTTONS = "button, a, summary, th, input[type=button], input[type=submit], input[type=reset], [role=button], [role=tab]";
const MOST_TEXT = 1000000, MOST_ROWS = 20000, MOST_CONTROLS = 100;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const folded = (text) => tidy(text).toLowerCase().replace(/[\s:：*]+$/, "");
const textOf = (element) => element.innerText ?? element.textContent;
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
const isUsable = (element) => isShown(element) || [...(element.labels ?? [])].some(isShown);
const follows = (one, other) => Boolean(other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING);

// 3 for the label itself, 2 for a text that starts with it, 1 for one that holds it as whole words, otherwise 0.
function likeness(text, label) {
  const [whole, part] = [folded(text), folded(label)];
  if (!part || !whole.includes(part)) return 0;
  const escaped = part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const at = whole.search(new RegExp(`(?<![a-z0-9])${escaped}(?![a-z])`));
  return whole === part ? 3 : at === 0 ? 2 : Number(at > 0);
}

// The element with the likest name. Of equals, the one with the shortest name, and then the first.
function best(elements, label, names) {
  let found = { element: null, score: 0, length: 0 };
  for (const element of elements) {
    for (const name of names(element)) {
      const [score, length] = [likeness(name, label), tidy(name).length];
      if (score > found.score || (score && score === found.score && score < 3 && length < found.length)) {
        found = { element, score, length };
      }
    }
  }
  return found;
}

function namesOf(element) {
  const labels = [...(element.labels ?? [])].map((label) => {
    const copy = label.cloneNode(true);
    all("select, textarea, output", copy).forEach((inner) => inner.remove());
    return copy.textContent;
  });
  const ids = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/);
  const pointedAt = ids.map((id) => document.getElementById(id)?.textContent ?? "").join(" ");
  const attributes = ["aria-label", "placeholder", "title", "alt"].map((name) => element.getAttribute(name));
  const own = element.matches(BUTTONS) ? [textOf(element), element.value] : [];
  return [...labels, ...own, pointedAt, ...attributes].filter((name) => typeof name === "string" && name.trim());
}

// The innermost visible elements whose text holds the label.
function holders(label) {
  const holds = (element) => isShown(element) && !element.matches("select, option") && likeness(textOf(element), label);
  const within = (element) => {
    const inner = [...element.children].filter(holds).flatMap(within);
    const ownText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && likeness(node.data, label));
    return inner.length && !ownText ? inner : [element, ...inner];
  };
  const top = document.body ?? document.documentElement;
  return holds(top) ? within(top) : [];
}

const textsOf = (element) => [
  ...textOf(element).split("\n"),
  ...[...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data),
];

function field([label, value]) {
  const fields = all(FIELDS).filter(isUsable);
  const named = best(fields, label, namesOf);
  const text = best(holders(label), label, textsOf);
  if (named.score >= Math.min(text.score, 2) && named.element) return named.element;
  if (!text.element) return null;
  // A label that is tied to nothing names the field after it, or the box before it.
  const before = text.element.previousElementSibling;
  if (before?.matches("[type=checkbox], [type=radio]") && !before.labels.length) return before;
  const next = fields.find((each) => follows(each, text.element)) ?? null;
  if (next?.type !== "radio") return next;
  const group = fields.filter((each) => each.type === "radio" && each.name === next.name);
  return best(group, value, (radio) => [...namesOf(radio), radio.nextSibling?.textContent, radio.value]).element;
}

function clickable([label]) {
  const named = best(all(`${BUTTONS}, [aria-label], [title], img`).filter(isShown), label, namesOf);
  const text = best(holders(label), label, textsOf);
  return named.score >= Math.min(text.score, 2) && named.element ? named.element : text.element;
}

const optionIndex = ([list, value]) =>
  (best(list.options, value, (option) => [option.text]).element ?? [...list.options].find((each) => each.value === value))
    ?.index ?? -1;

// An element that shows a value under this name, or else the element that shows the label.
function labelled([label]) {
  const named = best(all(`${FIELDS}, output, [aria-label], [aria-labelledby]`).filter(isUsable), label, namesOf);
  const texts = holders(label).filter((element) => !element.closest("button, a"));
  const plain = best(texts.filter((element) => !element.closest("h1")), label, textsOf);
  const text = plain.element ? plain : best(texts, label, textsOf);
  return named.score >= text.score && named.element ? named.element : text.element;
}

function valueOf(element) {
  if (element.matches("select")) return [...element.selectedOptions].map((option) => option.text).join(", ");
  if (element.matches("[type=checkbox], [type=radio]")) return String(element.checked);
  return tidy(element.matches("input, textarea") ? element.value : textOf(element));
}

// What stands after the label on its line, or else in the next cell, field or element.
function reading([element, label]) {
  if (label.startsWith("css=") || element.matches(`${FIELDS}, output`)) return valueOf(element);
  const lines = textOf(element).split("\n").map(tidy).filter(Boolean);
  const scores = lines.map((line) => likeness(line, label));
  if (!scores.some(Boolean)) return valueOf(element);
  const at = scores.indexOf(Math.max(...scores));
  const end = lines[at].toLowerCase().indexOf(folded(label)) + folded(label).length;
  const rest = tidy(lines[at].slice(end).replace(/^\s*(\([^)]*\))?[\s:：=]*/, ""));
  if (rest || lines[at + 1]) return rest || lines[at + 1];
  const cell = element.closest("th"), row = cell?.parentElement;
  if (cell && !row.querySelector("td")) {
    const below = cell.closest("table").rows[row.rowIndex + 1]?.cells[cell.cellIndex];
    if (below) return valueOf(below);
  }
  const inner = element.querySelector(FIELDS);
  if (inner) return valueOf(inner);
  for (let node = element; node && node !== document.body; node = node.parentElement) {
    const after = [];
    for (let next = node.nextSibling; next; next = next.nextSibling) {
      const isElement = next.nodeType === Node.ELEMENT_NODE;
      if (next.nodeType === Node.TEXT_NODE) after.push(next.data);
      if (!isElement || !isShown(next)) continue;
      const isBlock = next.matches("br") || !getComputedStyle(next).display.startsWith("inline");
      if (isBlock && tidy(after.join("")).replace(/^[:：=]/, "")) break;
      after.push(valueOf(next.querySelector(FIELDS) ?? next));
      if (isBlock && !next.matches("br")) return tidy(after.join("")).replace(/^[:：=]\s*/, "");
    }
    const found = tidy(after.join("")).replace(/^[:：=]\s*/, "");
    if (found) return found;
  }
  return "";
}

function contents() {
  const rows = (table) => [...table.rows].filter(isShown).slice(0, MOST_ROWS);
  const kind = (element) => (element.matches("input") ? element.type : element.matches("a") ? "link" : element.localName);
  const controls = all(`${FIELDS}, ${BUTTONS}`).filter((element) => isUsable(element) && !element.matches("th"));
  return {
    text: textOf(document.body ?? document.documentElement).slice(0, MOST_TEXT),
    tables: all("table").filter(isShown).map((table) => rows(table).map((row) => [...row.cells].filter(isShown).map(valueOf))),
    controls: controls.slice(0, MOST_CONTROLS).map((element) => {
      const name = tidy(namesOf(element)[0]).slice(0, 80) || (element.id ? `css=#${element.id}` : "(no label)");
      return `${kind(element)}: ${name}`;
    }),
  };
}

// A backdrop with an empty frame on it is no content. A drawing made of several boxes is.
function hasContent() {
  const shown = all("*").filter((element) => isShown(element) && element.getBoundingClientRect().height > 0);
  const style = (element, part) => getComputedStyle(element, part);
  const isPainted = (element) => style(element).backgroundColor !== "rgba(0, 0, 0, 0)" || style(element).backgroundImage !== "none";
  const shows = (element) =>
    element.matches("img, svg, canvas, video, iframe, embed, object, input, select, textarea, button") ||
    element.shadowRoot ||
    style(element).backgroundImage.includes("url(") ||
    ["::before", "::after"].some((part) => /^"./.test(style(element, part).content.slice(0, -1)));
  const boxes = shown.filter((element) => !element.matches("html, body") && isPainted(element));
  return Boolean(tidy(textOf(document.body ?? document.documentElement))) || shown.some(shows) || boxes.length > 2;
}

// Many pages reveal a part only once it has been scrolled to. Gives the page's height.
async function scrollThrough(most) {
  const [height, from] = [document.documentElement.scrollHeight, scrollY];
  for (let top = innerHeight; top < Math.min(height, most); top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  scrollTo({ top: from, behavior: "instant" });
  return height;
}
