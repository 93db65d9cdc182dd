// What the browser remembers between visits. Where it may keep nothing, a seat lasts as long as the page.

const SEATS_KEPT = 8;

/** @type {Record<string, string>} */
const unstored = {};

/** @param {string} key */
export function recall(key) {
  try {
    return JSON.parse(unstored[key] ?? localStorage.getItem(`fishpond ${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function keep(key, value) {
  try {
    localStorage.setItem(`fishpond ${key}`, JSON.stringify(value));
  } catch {
    unstored[key] = JSON.stringify(value);
  }
}

/** The latest first. @returns {SavedSeat[]} */
const savedSeats = () => recall("seats") ?? [];

/** @param {string | null} table With null, the latest. */
export const savedSeat = (table) => savedSeats().find(({ join }) => table === null || join.table === table);

/** @param {string} table */
export const forgetSeat = (table) => keep("seats", savedSeats().filter(({ join }) => join.table !== table));

/** @param {SavedSeat} seat */
export const saveSeat = (seat) =>
  keep("seats", [seat, ...savedSeats().filter(({ join }) => join.table !== seat.join.table)].slice(0, SEATS_KEPT));

/** A page on plain HTTP has no `crypto.randomUUID`. */
export const randomHex = () => [...crypto.getRandomValues(new Uint8Array(4))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
