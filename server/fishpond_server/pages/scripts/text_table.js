// The table of a game that is told in text: what each seat of a view can see.

import { find, make, setText } from "./dom.js";

export class TextTable {
  /** @param {HTMLElement} felt */
  constructor(felt) {
    this.felt = felt;
  }

  /**
   * @param {Story} story
   * @param {string} view
   * @param {number} move
   */
  draw(story, view, move) {
    const seats = story.names.map((name, seat) => {
      const text = view === "all" || view === String(seat) ? story.views[seat]?.[move].text : "";
      return seatPanel(seat, name, text);
    });
    find(".texts", this.felt).replaceChildren(...seats);
    const ending = move === story.steps.length - 1 ? (story.result ?? "") : "";
    setText(find("#caption", this.felt), ending || story.views[view][move].words.join(" "));
  }

  /** Nothing moves on it. */
  animate() {}
}

/**
 * @param {number} seat
 * @param {string} name
 * @param {string | undefined} text
 */
export function seatPanel(seat, name, text) {
  const shown = make("pre", "", text ?? "");
  shown.tabIndex = 0;
  return make("section", "", make("h2", "", make("small", "", `Seat ${seat} `), name), text ? shown : "");
}
