// The screen of a table that is filling, with the link for friends.

import { copy, find, findAll, flash, make, setText } from "./dom.js";
import { offerHouse, titleOf } from "./games.js";
import { requestJson } from "./requests.js";
import { isLoopback } from "./setup.js";

/** @import { Player } from "./player.js" */

const link = /** @type {HTMLInputElement} */ (find("#link"));
const picture = /** @type {HTMLImageElement} */ (find("#invitation img"));

/** @param {Player} player */
export function showTable(player) {
  const { table, seat, away, offer, remark, fate, company } = player;
  const { names = [], players = 0 } = table ?? {};
  const forFriends = players - Math.max(names.length, 1 + (seat.join.invite?.length ?? 0));
  setText(find("#waiting h1"), fate?.title ?? (table ? `${titleOf(table.game)} for ${players}` : "Finding your seat…"));
  const wait = forFriends > 0 ? `Waiting for ${players - names.length} more. The cards are dealt when the table is full.` : "Getting the table ready…";
  setText(find("#waiting .facts"), remark || (fate ? `${fate.text} ${company}` : table ? `${company} ${wait}` : ""));
  offerAfterwards(player, Boolean(fate));
  find("#seated").replaceChildren(
    ...Array.from({ length: players }, (_, at) => {
      const name = names[at];
      const note = name === seat.name ? " (you)" : away.has(name) ? " (away)" : "";
      return name ? make("li", "", name + note) : make("li", "empty", "Empty seat");
    }),
  );
  find("#invitation").hidden = forFriends <= 0;
  for (const select of /** @type {HTMLSelectElement[]} */ (findAll("#bot"))) if (table) offerHouse(select, table.game, offer.house);
  if (forFriends > 0) showLink(offer, seat.join.table);
}

/**
 * @param {Player} player
 * @param {boolean} over
 */
export function offerAfterwards({ done, fate, seat }, over) {
  find("#afterwards").hidden = !over;
  find("#rematch").hidden = !done;
  find("#replay").hidden = fate?.replay === false;
  find("#replay").setAttribute("href", `/matches/${seat.match}`);
}

/**
 * @param {Offer} offer
 * @param {string} table
 */
async function showLink({ shared_at }, table) {
  const address = `${(isLoopback() && shared_at) || location.origin}/play?${new URLSearchParams({ table })}`;
  if (link.value === address) return;
  const onlyHere = isLoopback() && !shared_at;
  link.value = address;
  picture.hidden = true;
  find("#only-here").hidden = !onlyHere;
  const code = onlyHere ? null : await requestJson("/play/qr", { link: address }).catch(() => null);
  if (!code || link.value !== address) return;
  picture.src = code.image;
  picture.hidden = false;
}

link.addEventListener("focus", () => link.select());
find("#copy").addEventListener("click", () => {
  link.select();
  if (copy(link.value)) flash(find("#copy"), "Link copied");
});
