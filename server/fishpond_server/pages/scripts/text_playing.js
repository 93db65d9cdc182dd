// The screen of a match that is told in text. The game has put it into words, so the pages are not asked.

import { find, make, setText } from "./dom.js";
import { MoveList } from "./moves.js";
import { seatPanel } from "./text_table.js";

/** @import { Match, Player } from "./player.js" */

// More moves than this are a list to pick from, and not a button each.
const MOST_BUTTONS = 24;
// The caption has what happened since our last move, and the history the rest.
const MOST_SENTENCES = 8;
const log = new MoveList(find("#text-log"), true);
/** What the buttons were made for. @type {Turn | null} */
let offered = null;

/**
 * Returns the prompt.
 * @param {Player} player
 * @param {Match} match
 */
export function drawTextMatch(player, { start, events, text, turn, end, seat: mover, answered }) {
  const seats = start.names.map((name, seat) => (seat === start.seat ? seatPanel(seat, `${name} (you)`, text) : seatPanel(seat, name, "")));
  find("#playing .texts").replaceChildren(...seats);
  const told = sentences(events);
  log.draw(["The match begins.", ...told].map((line) => ({ words: [line] })), told.length);
  setText(find("#text-caption"), end ? result(start, end) : sentences(events.slice(answered)).slice(-MOST_SENTENCES).join(" "));
  if (turn !== offered) find("#listed").replaceChildren(...controls((offered = turn)?.legal ?? [], player));
  if (end) return "";
  return turn ? "Your turn." : mover === start.seat ? "" : `Waiting for ${start.names[mover]}.`;
}

/** @param {GameEvent[]} events */
const sentences = (events) => events.flatMap((event) => (event.type === "told" ? [event.text] : event.type === "forfeit" ? [`Seat ${event.seat} forfeits.`] : []));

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
function result({ names: given, seat: you }, { places, scores, reason }) {
  const names = given.map((name, seat) => (given.indexOf(name) === given.lastIndexOf(name) ? name : `${name} (seat ${seat})`));
  if (reason === "aborted") return "The server stopped the match. It does not count.";
  const winners = names.flatMap((name, seat) => (places[seat] === 1 ? [seat === you ? "You" : name] : []));
  const won = winners.length > 1 ? "share first place" : places[you] === 1 ? "win" : "wins";
  const points = names.map((name, seat) => `${name} ${scores[seat]}`).join(", ");
  return `${winners.join(" and ")} ${won}${reason === "forfeit" ? " by forfeit." : `. Scores: ${points}.`}`;
}
