// A move in two taps: what to ask for, and whom. Only legal moves are offered.

import { isRed, RANKS, shortName, spokenName } from "./cards.js";
import { find, findAll, isPlainKey, make } from "./dom.js";

export class Chooser {
  /** The first tap. @type {string | null} */
  what = null;
  /** @type {Move[]} */
  #legal = [];
  /** @type {string[]} */
  #names = [];
  /** @type {number | null} */
  #preferred = null;

  /**
   * @param {HTMLElement} felt Whose cards and seats can be tapped too.
   * @param {() => void} onPick
   * @param {(move: Move) => void} onMove
   */
  constructor(felt, onPick, onMove) {
    this.felt = felt;
    this.whats = find("#whats");
    this.whom = find("#whom");
    this.onPick = onPick;
    this.onMove = onMove;
    felt.addEventListener("click", ({ target }) => target instanceof Element && this.#tapped(target));
    document.addEventListener("keydown", (event) => this.#legal.length && isPlainKey(event) && this.#pressed(event));
  }

  /**
   * @param {Move[]} legal None when it is not our turn.
   * @param {string[]} names
   */
  offer(legal, names) {
    if (JSON.stringify(legal) !== JSON.stringify(this.#legal)) {
      this.#legal = legal;
      this.#names = names;
      this.what = null;
      const whats = [...new Set(legal.map(([, what]) => what))];
      whats.sort((a, b) => RANKS.indexOf(a[0]) - RANKS.indexOf(b[0]) || a.localeCompare(b));
      this.whats.replaceChildren(...whats.map((what) => this.#button(what)));
      this.whom.replaceChildren();
    }
    this.#markTable();
  }

  /**
   * @param {string | null} what Null takes the choice back.
   * @param {number | null} target The seat to put forward.
   */
  pick(what, target = null) {
    const before = this.whats.querySelector("[aria-pressed=true]");
    this.what = what;
    this.#preferred = target;
    for (const button of findAll("button", this.whats)) button.setAttribute("aria-pressed", String(button.dataset.what === what));
    for (const button of findAll("button", this.whats)) button.classList.toggle("kin", button.dataset.what?.[0] === what?.[0]);
    this.whats.querySelector(".kin")?.scrollIntoView({ block: "nearest" });
    const targets = this.#targets();
    const buttons = targets.map((seat) => {
      const main = targets.length === 1 || seat === target;
      const button = make("button", main ? "button main" : "button", make("span", "", "Ask "), this.#names[seat]);
      button.dataset.seat = String(seat);
      button.addEventListener("click", () => what && this.onMove([seat, what]));
      return button;
    });
    this.whom.replaceChildren(...buttons);
    const next = buttons[Math.max(0, targets.indexOf(target ?? -1))] ?? before;
    next?.focus({ preventScroll: true });
    this.#markTable();
    this.onPick();
  }

  /** @param {string} what */
  #button(what) {
    const button = make("button", isRed(what) ? "what red" : "what", shortName(what));
    button.dataset.what = what;
    if (!/^[2-9T]$/.test(what)) button.setAttribute("aria-label", spokenName(what));
    button.setAttribute("aria-pressed", "false");
    button.addEventListener("click", () => this.pick(what));
    return button;
  }

  #targets() {
    return this.#legal.filter(([, what]) => what === this.what).map(([seat]) => seat);
  }

  /** Where there are suits to choose from, the same key or card goes on to the next. @param {string} rank */
  #nextOf(rank) {
    const whats = [...new Set(this.#legal.map(([, what]) => what).filter((what) => what[0] === rank))];
    return whats[(whats.indexOf(this.what ?? "") + 1) % whats.length] ?? null;
  }

  #markTable() {
    for (const seat of findAll(".seat", this.felt)) seat.classList.toggle("target", this.#targets().includes(Number(seat.dataset.seat)));
    for (const card of findAll("[data-card]", this.felt)) {
      const rank = card.dataset.card?.[0];
      card.classList.toggle("picked", rank === this.what?.[0]);
      card.classList.toggle("askable", this.#legal.some(([, what]) => what[0] === rank));
    }
  }

  /** @param {Element} element */
  #tapped(element) {
    const seat = Number(element.closest(".seat")?.getAttribute("data-seat") ?? -1);
    const rank = element.closest(".askable")?.getAttribute("data-card")?.[0];
    // A card in another's hand, as in Jambo, says both what and whom. The second tap is then only to be sure.
    if (rank && (rank !== this.what || seat !== this.#preferred)) this.pick(this.#nextOf(rank), seat);
    else if (this.what && this.#targets().includes(seat)) this.onMove([seat, this.what]);
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const { key, target } = event;
    if (target instanceof HTMLSelectElement) return;
    const what = this.#nextOf(key === "1" ? "T" : key.toUpperCase());
    const row = findAll("button", target instanceof Node && this.whom.contains(target) ? this.whom : this.whats);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (what) this.pick(what);
    else if (key === "Escape") this.pick(null);
    else if (step) row.at((row.findIndex((button) => button === target) + step) % row.length)?.focus();
    else return;
    event.preventDefault();
  }
}
