// The screen of a match that is told in text. The game has put it into words, so the pages are not asked.

import { find, make, setText } from "./dom.js";
import { MoveList } from "./moves.js";
import { seatPanel } from "./text_table.js";

/** @import { Match, Player } from "./player.js" */

// More moves than this are a list to pick from, and not a button each.
const MOST_BUTTONS = 24;
const log = new MoveList(find("#text-log"), true);
/** What the buttons were made for. @type {Turn | null} */
let offered = null;

/**
 * Returns the prompt.
 * @param {Player} player
 * @param {Match} match
 */
export function drawTextMatch(player, { start, events, text, turn, end }) {
  const seats = start.names.map((name, seat) => (seat === start.seat ? seatPanel(seat, `${name} (you)`, text) : seatPanel(seat, name, "")));
  find("#playing .texts").replaceChildren(...seats);
  const told = events.flatMap((event) => (event.type === "told" ? [event.text] : event.type === "forfeit" ? [`Seat ${event.seat} forfeits.`] : []));
  log.draw(["The match begins.", ...told].map((line) => ({ words: [line] })), told.length);
  setText(find("#text-caption"), end ? result(start, end) : told.slice(-3).join(" "));
  if (turn !== offered) find("#listed").replaceChildren(...controls((offered = turn)?.legal ?? [], player));
  if (end) return "";
  if (events.some((event) => event.type === "forfeit" && event.seat === start.seat)) return "You have forfeited. The others are playing the match out.";
  return turn ? "Your turn." : "Waiting for the others.";
}

/**
 * @param {Move[]} legal
 * @param {Player} player
 */
function controls(legal, player) {
  /** @type {(label: string, chosen: () => Move) => HTMLElement} */
  const button = (label, chosen) => {
    const made = make("button", "button", label);
    made.addEventListener("click", () => player.move(chosen()));
    return made;
  };
  if (legal.length <= MOST_BUTTONS) return legal.map((move) => button(move[1], () => move));
  const list = make("select", "", ...legal.map(([, text]) => new Option(text)));
  list.setAttribute("aria-label", "Your move");
  return [list, button("Play", () => legal[list.selectedIndex])];
}

/**
 * @param {Start} start
 * @param {End} end
 */
function result({ names, seat: you }, { places, scores, reason }) {
  if (reason === "aborted") return "The server stopped the match. It does not count.";
  const winners = names.flatMap((name, seat) => (places[seat] === 1 ? [seat === you ? "You" : name] : []));
  const won = winners.length > 1 ? "share first place" : places[you] === 1 ? "win" : "wins";
  const points = names.map((name, seat) => `${name} ${scores[seat]}`).join(", ");
  return `${winners.join(" and ")} ${won}${reason === "forfeit" ? " by forfeit." : `. Scores: ${points}.`}`;
}
