// A game's name, which holds its house rules: reading it from the form, and showing what it means.

import { find, findAll } from "./dom.js";
import { requestJson } from "./requests.js";

const games = /** @type {HTMLInputElement} */ (/** @type {HTMLFormElement} */ (find("#setup")).elements.namedItem("game"));
const switches = /** @type {HTMLSelectElement[]} */ (findAll("#house-rules select"));
let offered = "";

/** @param {string} game */
export function titleOf(game) {
  const [base, changed] = game.split(":");
  return (document.getElementById(`rules-${base}-title`)?.textContent ?? base) + (changed ? " with house rules" : "");
}

/** @param {string} game */
export function chooseGame(game) {
  const [base, changed = ""] = game.split(":");
  const values = new URLSearchParams(changed.replaceAll(",", "&"));
  games.value = base;
  for (const select of switches) select.value = values.get(select.name) ?? "";
  /** @type {HTMLDetailsElement} */ (find("#house-rules")).open = Boolean(changed);
}

/** It also hides the switches that the game has no use for. */
export function chosenGame() {
  const usable = (/** @type {HTMLSelectElement} */ select) => select.dataset.games?.split(" ").includes(games.value);
  for (const select of switches) /** @type {HTMLElement} */ (select.parentElement).hidden = !usable(select);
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
