// The viewer works without this file. It adds keys, returns to the order and the row that were left, and shows a deliverable inside its episode's page.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];

function move(by) {
  const rows = all("[data-row]").filter((row) => row.offsetParent && !row.closest("details:not([open])"));
  const stops = rows.map((row) => (row.hasAttribute("tabindex") ? row : row.querySelector("a"))).filter(Boolean);
  const here = stops.findIndex((stop) => stop.closest("[data-row]").contains(document.activeElement));
  const next = here < 0 ? stops.find((stop) => stop.getBoundingClientRect().top >= 0) : stops[here + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  u: () => document.querySelector("a[rel=up]")?.click(),
  x: () => document.activeElement.closest("[data-row]")?.querySelector("[type=checkbox]")?.click(),
  "/": () => document.querySelector("[type=search]")?.focus(),
  "[": () => document.querySelector("[data-key='[']")?.click(),
  "]": () => document.querySelector("[data-key=']']")?.click(),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isTyping || isChord || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

// A preview can take LibreOffice seconds, so the page does not wait for it.
async function showPreview(link) {
  const holder = link.closest("details");
  if (!holder.open || holder.querySelector(".preview")) return;
  const waiting = Object.assign(document.createElement("p"), { className: "preview soft small", textContent: "Opening…" });
  link.parentElement.before(waiting);
  try {
    const page = new DOMParser().parseFromString(await (await fetch(link.href)).text(), "text/html");
    const preview = page.getElementById("preview");
    preview.removeAttribute("id");
    waiting.replaceWith(preview);
  } catch {
    waiting.textContent = "It could not be opened.";
  }
}

function settle() {
  all("[data-preview]").forEach(showPreview);
  const compare = document.querySelector("button[form=runs]");
  if (compare) compare.disabled = all("[name=run]:checked").length !== 2;
}

document.addEventListener("toggle", settle, true);
document.addEventListener("change", settle);
settle();

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-row] a[href]:not([href^='#'])");
  if (link) history.replaceState({ left: link.getAttribute("href") }, "");
});

// In this tab, every way back to the list of runs leads to it as it was last sorted.
function keepOrderOfRuns() {
  if (location.pathname === "/" && document.getElementById("runs")) sessionStorage.setItem("runs", location.search);
  for (const link of all(".top a")) if (link.pathname === "/") link.search = sessionStorage.getItem("runs") ?? "";
}

// After Back, a browser puts back what was typed for the next page. The controls must describe this one.
addEventListener("pageshow", () => {
  all("form[autocomplete=off]").forEach((form) => form.reset());
  const row = document.querySelector("tr[data-row]:target a");
  (linkTo(history.state?.left) ?? row)?.focus();
  settle();
  keepOrderOfRuns();
});

const measuring = new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--aside", `${target.offsetHeight}px`);
});
all(".split > aside").forEach((aside) => measuring.observe(aside));

// The form that goes to a step can give its number, but not its place on the page.
const step = new URLSearchParams(location.search).get("step");
if (step && !location.hash) location.replace(`#step-${Number(step)}`);
