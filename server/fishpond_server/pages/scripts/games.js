// A game's name, which holds its house rules: reading it from the form, and showing what it means.

import { find, findAll } from "./dom.js";
import { requestJson } from "./requests.js";

const games = /** @type {HTMLInputElement} */ (/** @type {HTMLFormElement} */ (find("#setup")).elements.namedItem("game"));
const switches = /** @type {HTMLSelectElement[]} */ (findAll("#house-rules select"));
let offered = "";

/** @param {string} game */
const radioFor = (game) => /** @type {HTMLElement | null} */ (document.querySelector(`[name="game"][value="${CSS.escape(game)}"]`));
/** A game's own name may have a colon. @param {string} game */
const partsOf = (game) => (radioFor(game) ? [game] : game.split(":"));

/**
 * The table sizes that a game has, or the house bots that can play it.
 * @param {string} game
 * @param {"seats" | "bots"} what
 */
export const allowed = (game, what) => radioFor(partsOf(game)[0])?.dataset[what]?.split(" ") ?? [];

/**
 * Leave only those house bots in a list, the easiest first.
 * @param {HTMLSelectElement} select
 * @param {string} game
 * @param {Record<string, string>} house
 */
export function offerHouse(select, game, house) {
  const able = allowed(game, "bots");
  if (select.dataset.able === able.join()) return;
  select.dataset.able = able.join();
  const { value } = select;
  const bots = [...select.options].filter((option) => Object.hasOwn(house, option.value));
  for (const option of bots) option.hidden = option.disabled = !able.includes(option.value);
  select.append(...bots.sort((a, b) => able.indexOf(a.value) - able.indexOf(b.value)));
  select.value = Object.hasOwn(house, value) && !able.includes(value) ? able[0] : value;
}

/** @param {string} game */
export function titleOf(game) {
  const [base, changed] = partsOf(game);
  return (document.getElementById(`rules-${base}-title`)?.textContent ?? base) + (changed ? " with house rules" : "");
}

/** @param {string} game */
export function chooseGame(game) {
  const [base, changed = ""] = partsOf(game);
  const values = new URLSearchParams(changed.replaceAll(",", "&"));
  games.value = base;
  for (const select of switches) select.value = values.get(select.name) ?? "";
  /** @type {HTMLDetailsElement} */ (find("#house-rules")).open = Boolean(changed);
}

/** It also hides the switches that the game has no use for. */
export function chosenGame() {
  const usable = (/** @type {HTMLSelectElement} */ select) => select.dataset.games?.split(" ").includes(games.value);
  for (const select of switches) /** @type {HTMLElement} */ (select.parentElement).hidden = !usable(select);
  find("#house-rules").hidden = !switches.some(usable);
  const changed = switches.filter((select) => select.value && usable(select)).map(({ name, value }) => `${name}=${value}`);
  return changed.length ? `${games.value}:${changed.join()}` : games.value;
}

/**
 * Have the Rules button open this game's. The page comes with none for house rules.
 * @param {string} game
 */
export async function offerRules(game) {
  if (game === offered) return;
  offered = game;
  const button = /** @type {HTMLButtonElement} */ (find("#show-rules"));
  const has = (/** @type {string} */ name) => Boolean(document.getElementById(`rules-${name}`));
  button.disabled = true;
  const { name, html } = has(game) ? { name: game, html: "" } : await requestJson("/play/rules", { game }).catch(() => ({}));
  if (html && !has(name)) document.body.insertAdjacentHTML("beforeend", html);
  if (game !== offered) return;
  button.dataset.opens = `rules-${name}`;
  button.disabled = !name;
}
