// Keeping the standings up to date, searching them, and saying so when they are not up to date.

import { find, findAll, setText } from "./dom.js";
import { patchInPlace } from "./patch.js";
import { request, sleep } from "./requests.js";
import { localise, timeOfDay } from "./times.js";

const EVERY_MS = 2000;
const STALE_MS = 6000;
const TYPING_MS = 200;

/** @param {HTMLElement} button That pauses the updates. */
export function keepUpToDate(button) {
  const suggested = document.querySelector(".suggested")?.textContent;
  let paused = false;
  let failed = false;
  let updatedAt = Date.now();
  let askedAt = Infinity;
  let shown = "";
  let typing = 0;

  function label() {
    const stale = failed || Date.now() > askedAt + STALE_MS - EVERY_MS;
    const why = paused ? "Updates are paused." : stale ? "The server is not answering." : "";
    setText(button, paused ? "Paused" : stale ? "Reconnecting…" : "Live");
    button.classList.toggle("still", paused || stale);
    setText(find("#stale"), why && `${why} This page is as it was at ${timeOfDay(updatedAt)}.`);
  }

  /** @param {string} text */
  function show(text) {
    const main = find("main", new DOMParser().parseFromString(text, "text/html"));
    localise(main);
    for (const name of findAll(".suggested", main)) name.textContent = suggested ?? name.textContent;
    shown = patchInPlace(find("main"), main) ? "" : text;
  }

  async function update() {
    const address = new URL(location.href);
    const search = address.search;
    address.searchParams.set("update", "");
    askedAt = Math.min(askedAt, Date.now());
    const text = await request(address).then((response) => response.text()).catch(() => null);
    failed = text === null;
    askedAt = Infinity;
    if (text !== null && search === location.search) {
      updatedAt = Date.now();
      if (text !== shown) show(text);
    }
    label();
  }

  /** @param {string} words */
  function search(words) {
    const address = new URL(location.href);
    if (words) address.searchParams.set("find", words);
    else address.searchParams.delete("find");
    history.replaceState(null, "", address);
    update();
  }

  async function poll() {
    while (true) {
      await sleep(EVERY_MS);
      if (!paused && !document.hidden) await update();
    }
  }

  const field = /** @type {HTMLInputElement} */ (find("#find"));
  field.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => search(field.value.trim()), TYPING_MS);
  });
  field.form?.addEventListener("submit", (event) => {
    event.preventDefault();
    search(field.value.trim());
  });
  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !paused;
    label();
  });
  document.addEventListener("visibilitychange", () => paused || document.hidden || update());
  setInterval(label, 1000);
  poll();
}
