// Keeps the parts marked data-live current, runs the clocks, and copies commands. Every page works without it.
"use strict";

const connection = document.getElementById("connection");
let poll = Number(document.body.dataset.poll);
let fetchedAt = performance.now();
// held says that some news is not shown, as it would change selected text.
let held = false;

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

// unlessSelected makes a change that would end the reader's selection only when there is none in the node.
function unlessSelected(node, change) {
  if (isSelected(node)) held = true;
  else change();
}

const isSame = (node, fresh) => node.nodeName === fresh.nodeName && node.id === fresh.id;

// update changes only the nodes that differ, so the others keep their scroll position, focus and selection.
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    // A growing log keeps what is selected in it.
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.length));
    else unlessSelected(node, () => (node.data = fresh.data));
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else node.removeAttribute(name);
  }
  if (fresh.hasAttribute("data-seconds")) return;
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((child) => child.id));
  const remove = (child) => unlessSelected(child, () => child.remove());
  let next = node.firstChild;
  const skip = () => {
    const skipped = next;
    next = next.nextSibling;
    return skipped;
  };
  for (const child of wanted) {
    while (next?.id && !ids.has(next.id)) remove(skip());
    // What stands before a node that is here already has gone.
    const kept = child.id && [...node.children].find((old) => old.id === child.id);
    while (kept && next && next !== kept) remove(skip());
    if (next && isSame(next, child)) update(skip(), child);
    else node.insertBefore(child, next);
  }
  while (next) remove(skip());
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
  if (response.status === 401) return "Not updating: open the address that the dashboard printed last";
  if (!response.ok) return `Not updating: ${response.statusText}`;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  [poll, fetchedAt, held] = [Number(page.body.dataset.poll), performance.now(), false];
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) update(part, fresh);
  }
  tick();
  return held ? "Some news waits until you clear the selection" : "";
}

// pause ends early when the reader comes back to the page.
const pause = (seconds) => new Promise((resolve) => {
  setTimeout(resolve, seconds * 1000);
  document.onvisibilitychange = resolve;
});

async function watch() {
  while (poll > 0 || held) {
    await pause(held ? 1 : poll);
    if (!document.hidden) connection.textContent = await refresh().catch(() => "Not updating: the dashboard does not answer");
  }
}
watch();

// tick words a time as the server does. A page that is not updating cannot tell that the run goes on.
function tick() {
  if (connection.textContent.startsWith("Not updating")) return;
  const two = (n) => String(n).padStart(2, "0");
  for (const clock of document.querySelectorAll("[data-seconds]")) {
    const s = Math.floor(Number(clock.dataset.seconds) + (performance.now() - fetchedAt) / 1000);
    const m = Math.floor(s / 60);
    if (!isSelected(clock)) clock.textContent = m < 1 ? `${s}s` : m < 60 ? `${m}m ${two(s % 60)}s` : `${Math.floor(m / 60)}h ${two(m % 60)}m`;
  }
}
setInterval(tick, 1000);

// After Back, a browser would show the choices that were made last, above the figures of the address.
addEventListener("pageshow", () => document.querySelector(".filters")?.reset());

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const command = target.previousElementSibling.textContent;
  target.textContent = await navigator.clipboard.writeText(command).then(() => "Copied", () => "Not copied");
  setTimeout(() => (target.textContent = "Copy"), 1500);
});
