// Times in the reader's own zone, and keeping the standings up to date.

const EVERY_MS = 2000;

function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    const when = new Date(time.dateTime);
    const year = when.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const parts = { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
    time.textContent = when.toLocaleString(undefined, parts);
  }
}

// Changes only what differs, so that focus, selection and scrolling stay where they are.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const have = [...old.childNodes];
  const want = [...fresh.childNodes];
  want.forEach((node, at) => (have[at] ? patch(have[at], node) : old.append(node)));
  for (const node of have.slice(want.length)) node.remove();
}

function keepUpToDate(button) {
  let paused = false;
  let reached = true;
  let shown = null;

  function label() {
    button.textContent = paused ? "Paused" : reached ? "Live" : "Reconnecting…";
    button.classList.toggle("still", paused || !reached);
  }

  async function update() {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    if (!response.ok) throw new Error(response.statusText);
    const text = await response.text();
    if (text === shown || paused) return;
    shown = text;
    const main = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    localise(main);
    // A link must not become another match's while someone is about to follow it.
    for (const feed of document.querySelectorAll("section:has(.feed a:hover, .feed a:focus-visible)")) {
      main.querySelector(`#${feed.id}`)?.replaceWith(feed.cloneNode(true));
      shown = null;
    }
    patch(document.querySelector("main"), main);
  }

  async function tick() {
    if (!paused && !document.hidden) {
      reached = await update().then(() => true, () => false);
      label();
    }
    setTimeout(tick, EVERY_MS);
  }

  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !paused;
    label();
  });
  setTimeout(tick, EVERY_MS);
}

localise(document);
const updates = document.getElementById("updates");
if (updates) keepUpToDate(updates);
