// The card table, for a replay and for playing. A story says what each view shows, so no rule of the games is here.

import { cardFace, cardsOf, shortName, spokenName } from "./cards.js";
import { find, findAll, make, setText } from "./dom.js";

/** How long a move stays on the table, at the usual speed. */
export const STEP_MS = 1400;
// Pixels that show a card's corner. A hand with less takes two rows.
const NARROWEST_CARD = 16;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Table {
  /**
   * @param {HTMLElement} felt With an element for each seat, in the order of the seats.
   * @param {number | null} you The seat to put nearest to the reader.
   */
  constructor(felt, you = null) {
    this.felt = felt;
    this.seats = findAll(".seat", felt);
    const count = this.seats.length;
    felt.dataset.seats = String(count);
    this.seats.forEach((element, seat) => {
      find(".number", element).textContent = String(seat);
      element.dataset.seat = String(seat);
      element.classList.toggle("you", seat === you);
    });
    const first = you === null ? 0 : you + 1;
    felt.prepend(...this.seats.slice(first), ...this.seats.slice(0, first));
    const resized = new ResizeObserver((hands) => hands.forEach(({ target }) => requestAnimationFrame(() => fit(target))));
    for (const hand of findAll(".hand", felt)) resized.observe(hand);
  }

  /**
   * @param {Story} story
   * @param {string} view
   * @param {number} move
   * @param {number[]} away Seats that have lost their connection.
   */
  draw(story, view, move, away = []) {
    const { pond, events, says, scores, counts, out, forfeited, seat: mover } = story.steps[move];
    const over = move === story.steps.length - 1;
    this.seats.forEach((element, seat) => {
      const won = over && Boolean(story.winners?.includes(seat));
      const statuses = {
        winner: won,
        forfeited: forfeited.includes(seat),
        away: away.includes(seat),
        out: out.includes(seat) && mover !== null,
        "to move": mover === seat,
      };
      element.setAttribute("aria-label", `Seat ${seat}: ${story.names[seat]}`);
      element.classList.toggle("winner", won);
      element.classList.toggle("acting", events.some((event) => event.type === "ask" && event.seat === seat));
      drawHand(find(".hand", element), story.views[view], move, seat, counts[seat]);
      drawSets(find(".sets", element), story, move, seat);
      label(find(".score", element), `Score: ${scores[seat]}`).textContent = String(scores[seat]);
      find(".status", element).textContent = Object.entries(statuses).find(([, holds]) => holds)?.[0] ?? "";
      find(".says", element).textContent = over && story.result ? "" : (says[seat] ?? "");
    });
    label(find(".pond", this.felt), `The pond: ${pond} left`);
    find(".pile b", this.felt).textContent = String(pond);
    find(".pile", this.felt).classList.toggle("dry", !pond);
    drawCaption(find("#caption", this.felt), story, view, move);
  }

  /**
   * Show the cards of a move on their way. With null, only stop any that are.
   * @param {Step | null} step
   * @param {number} speed
   */
  animate(step, speed) {
    for (const face of findAll(".flying", this.felt)) face.remove();
    let order = 0;
    const pile = find(".pile", this.felt);
    /** @param {number} seat */
    const hand = (seat) => find(".hand", this.seats[seat]);
    /** @type {(card: string | null, from: Element, to: Element) => void} */
    const fly = (card, from, to) => this.#fly(card, from, to, order++, speed);
    for (const event of step && !calm.matches ? step.events : []) {
      if (event.type === "ask") for (const card of event.cards) fly(card, hand(event.target), hand(event.seat));
      if (event.type === "draw") fly(event.card, pile, hand(event.seat));
      if (event.type === "deal") fly(null, pile, hand(event.seat));
      if (event.type === "set") fly(event.cards[0], hand(event.source), find(".sets", this.seats[event.seat]));
    }
  }

  /**
   * @param {string | null} card
   * @param {Element} from
   * @param {Element} to
   * @param {number} order
   * @param {number} speed
   */
  #fly(card, from, to, order, speed) {
    const table = this.felt.getBoundingClientRect();
    const face = this.felt.appendChild(cardFace(card));
    face.classList.add("flying");
    face.setAttribute("aria-hidden", "true");
    /** @param {Element} element */
    const at = (element) => {
      const box = element.getBoundingClientRect();
      const left = box.left - table.left + (box.width - face.offsetWidth) / 2;
      return { left: `${left}px`, top: `${box.top - table.top + (box.height - face.offsetHeight) / 2}px`, opacity: 0 };
    };
    const frames = [at(from), { opacity: 1, offset: 0.15 }, { opacity: 1, offset: 0.85 }, at(to)];
    const timing = { duration: 520 / speed, delay: (order * 150) / speed, easing: "ease-in-out" };
    face.animate(frames, { ...timing, fill: "both" }).onfinish = () => face.remove();
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function label(element, text) {
  element.setAttribute("aria-label", text);
  return element;
}

/** @param {Element} hand */
function fit(hand) {
  const shown = hand.querySelectorAll("[data-card]").length;
  hand.classList.toggle("crowded", shown > 2 && shown * NARROWEST_CARD > hand.clientWidth - 20);
}

/**
 * @param {HTMLElement} element
 * @param {Frame[]} frames
 * @param {number} move
 * @param {number} seat
 * @param {number} count
 */
function drawHand(element, frames, move, seat, count) {
  const hand = frames[move].hands[seat];
  const cards = cardsOf(hand);
  const before = move ? cardsOf(frames[move - 1].hands[seat]) : cards;
  const faces = hand === null ? Array.from({ length: count }, () => cardFace(null)) : cards.map(cardFace);
  cards.forEach((card, at) => {
    faces[at].dataset.card = card;
    faces[at].classList.toggle("new", !before.includes(card));
  });
  if (hand === null) faces.at(-1)?.append(make("b", "", String(count)));
  element.style.setProperty("--row", String(Math.ceil(count / 2) - 1));
  element.replaceChildren(...faces.map((face) => make("span", "slot", face)));
  label(element, cards.map(spokenName).join(", ") || (count ? `${count} hidden` : "No cards"));
  fit(element);
}

/**
 * @param {HTMLElement} element
 * @param {Story} story
 * @param {number} move
 * @param {number} seat
 */
function drawSets(element, story, move, seat) {
  const ranks = [...story.steps[move].sets[seat]];
  const laid = move ? story.steps[move - 1].sets[seat].length : 0;
  const bonuses = ranks.map((rank, at) => (story.bonus && ranks.indexOf(rank) < at ? `+${story.bonus}` : ""));
  const sets = ranks.map((rank, at) =>
    make("span", at < laid ? "set" : "set new", shortName(rank), bonuses[at] && make("small", "bonus", bonuses[at])),
  );
  const spoken = ranks.map((rank, at) => spokenName(rank) + (bonuses[at] && `, with a bonus of ${story.bonus}`));
  label(element, `Won: ${spoken.join(", ") || "nothing yet"}`).replaceChildren(...sets);
}

/**
 * @param {HTMLElement} caption
 * @param {Story} story
 * @param {string} view
 * @param {number} move
 */
function drawCaption(caption, story, view, move) {
  // The deal's words list every card, and the table shows those already.
  const dealt = `The cards are dealt${story.steps[0].sets.some(Boolean) ? ", and the sets among them are laid" : ""}.`;
  const { words } = story.views[view][move];
  const told = (move ? words : [dealt, ...words.filter((_, at) => story.steps[0].events[at].type === "forfeit")]).join(" ");
  const ending = story.state === "storing" ? "The match is over. Its result is being stored…" : story.result;
  if (move < story.steps.length - 1 || !ending) setText(caption, told);
  else if (caption.textContent !== `${ending} ${told}`) caption.replaceChildren(make("strong", "", `${ending} `), told);
}
