// Every page works without this file. It adds keys, and keeps a page with `data-refresh` on its <main> up to date.
"use strict";

const main = document.querySelector("main");

// `data-refresh` is the number of seconds between two looks.
async function refresh(seen) {
  let wait = Number(main.dataset.refresh);
  if (!wait) return;
  setTimeout(async () => {
    if (!document.hidden && getSelection().isCollapsed) {
      try {
        const response = await fetch(location.href);
        const text = await response.text();
        if (response.ok && text !== seen) update(new DOMParser().parseFromString(text, "text/html"));
        seen = text;
      } catch {
        return; // The server has stopped. The page stays as it is.
      }
    }
    refresh(seen);
  }, 1000 * wait);
}

function update(fresh) {
  morph(main, fresh.querySelector("main"));
  document.dispatchEvent(new Event("change"));
}

// Change only what differs, so that focus, scrolling, ticks and open details are kept.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const known = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? known.get(child.id) : next?.id ? null : next;
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match ?? child, next);
    if (match) morph(match, child);
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

refresh();
