// Every page works without this file. It keeps a page with `data-refresh` on its <main> up to date.
"use strict";

const main = document.querySelector("main");
const PATIENCE = 30_000; // Milliseconds that an answer may take.
let shown = { text: null, at: new Date() };

// `data-refresh` is the number of seconds between two requests. A failed one is tried again.
function keepFresh() {
  const wait = Number(main.dataset.refresh);
  if (!wait) return;
  setTimeout(async () => {
    if (!document.hidden && getSelection().isCollapsed) await refresh().catch(() => warn("The server does not answer"));
    keepFresh();
  }, 1000 * wait);
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) });
  if (response.redirected) return warn("This address now leads to another page");
  if (!response.ok) return warn(`The server answers with error ${response.status}`);
  const text = await response.text();
  if (text !== shown.text) update(new DOMParser().parseFromString(text, "text/html").querySelector("main"));
  shown = { text, at: new Date() };
  document.getElementById("stale").replaceChildren();
}

// Nobody knows any longer whether what was under way still is. The next answer puts the badges back.
function warn(cause) {
  const notice = document.getElementById("stale");
  const words = `${cause}. This is how things stood at ${shown.at.toLocaleTimeString()}. Trying again.`;
  if (notice.textContent !== words) notice.textContent = words;
  for (const badge of main.querySelectorAll(".badge.pulse")) Object.assign(badge, { className: "badge warn", textContent: "No contact" });
  shown.text = null;
}

function update(fresh) {
  const focused = document.activeElement;
  const address = focused.getAttribute("href");
  morph(main, fresh);
  // Moving an element takes the focus from it.
  const isSame = focused.isConnected && focused.getAttribute("href") === address;
  const heir = isSame ? focused : (linkTo(address) ?? focused);
  if (heir !== document.activeElement) heir.focus({ preventScroll: true });
  document.dispatchEvent(new Event("change"));
}

function linkTo(address) {
  return [...main.querySelectorAll("a[href]")].find((link) => link.getAttribute("href") === address);
}

// What makes a node the same one in the next page: its id, or for a row, where it leads.
function keyOf(node) {
  return node.id || (node.matches?.("tr, li") && node.querySelector("a[href]")?.getAttribute("href")) || null;
}

// Change only what differs, so that focus, scrolling, ticks and open details are kept.
function morph(old, fresh) {
  if (fresh.isEqualNode(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  // Elements with no key are matched in order, with others of their type.
  const spare = new Map();
  const sortOf = (node) => `${node.nodeName} ${keyOf(node)}`;
  for (const child of old.children) {
    if (!spare.has(sortOf(child))) spare.set(sortOf(child), []);
    spare.get(sortOf(child)).push(child);
  }
  // Text is always written anew, so that it never pushes an element out of its place.
  const matches = [...fresh.childNodes].map((child) => [child, spare.get(sortOf(child))?.shift()]);
  for (const text of [...old.childNodes].filter((child) => child.nodeType !== Node.ELEMENT_NODE)) text.remove();
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const [child, match] of matches) {
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match ?? child, next);
    if (match) morph(match, child);
  }
}

keepFresh();
