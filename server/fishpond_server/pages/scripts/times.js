// Times in the reader's own zone.

import { findAll } from "./dom.js";

/** @param {ParentNode} root */
export function localise(root) {
  for (const time of /** @type {HTMLTimeElement[]} */ (findAll("time", root))) {
    const when = new Date(time.dateTime);
    const year = when.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = when.toLocaleString(undefined, { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  }
}

/** @param {number} when */
export const timeOfDay = (when) => new Date(when).toLocaleTimeString();

/** @param {number} deadline */
export function timeLeft(deadline) {
  const seconds = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
