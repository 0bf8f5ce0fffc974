// Keeps the parts marked data-live current, and copies commands. Every page works without it.
"use strict";

const connection = document.getElementById("connection");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const controls = "a, button, summary, [tabindex]";
let poll = Number(document.body.dataset.poll);

// replace keeps what the reader has selected, opened and focused.
function replace(part, fresh) {
  const selection = getSelection();
  if (!selection.isCollapsed && selection.containsNode(part, true)) return;
  shown.set(part.id, fresh.innerHTML);
  const opened = [...part.querySelectorAll("details")].map((details) => details.open);
  const before = [...part.querySelectorAll(controls)];
  const focused = document.activeElement;
  const link = focused.getAttribute("href");
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll("details").forEach((details, i) => (details.open = Boolean(opened[i])));
  if (before.includes(focused)) {
    const after = [...part.querySelectorAll(controls)];
    (after.find((control) => link && control.getAttribute("href") === link) ?? after[before.indexOf(focused)])?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  poll = Number(page.body.dataset.poll);
  for (const [id, html] of shown) {
    const fresh = page.getElementById(id);
    if (fresh && fresh.innerHTML !== html) replace(document.getElementById(id), fresh);
  }
}

async function watch() {
  while (poll > 0) {
    await new Promise((resolve) => setTimeout(resolve, poll * 1000));
    if (document.hidden) continue;
    connection.textContent = await refresh().then(() => "", () => "Not updating");
  }
}
watch();

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const command = target.previousElementSibling.textContent;
  target.textContent = await navigator.clipboard.writeText(command).then(() => "Copied", () => "Not copied");
  setTimeout(() => (target.textContent = "Copy"), 1500);
});
