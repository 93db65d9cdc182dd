// The list of a match's moves.

import { make } from "./dom.js";

export class MoveList {
  /** What each line was made from, so that only those that differ are made again. @type {string[]} */
  #sources = [];

  /**
   * @param {HTMLElement} list
   * @param {boolean} byLine Whether each sentence has a line of its own.
   */
  constructor(list, byLine = false) {
    this.byLine = byLine;
    this.list = list;
  }

  /**
   * @param {{ words: string[] }[]} frames Those to list.
   * @param {number} move The one on the table.
   * @param {Mark[]} marks
   */
  draw(frames, move, marks = []) {
    const { list } = this;
    const moved = list.children[move]?.getAttribute("aria-current") !== "step";
    while (list.children.length > frames.length) list.lastElementChild?.remove();
    this.#sources = frames.map(({ words }, at) => {
      const own = marks.filter((mark) => mark.move === at);
      const source = JSON.stringify([words, own]);
      if (source !== this.#sources[at]) {
        const notes = own.map(({ kind, text }) => make("small", `mark ${kind}`, kind === "note" ? text : ` ${text}`));
        const line = make("li", "", make("span", "", words.join(at && !this.byLine ? " " : "\n"), ...notes));
        line.dataset.move = String(at || (this.byLine ? "" : "deal"));
        if (list.children[at]) list.children[at].replaceWith(line);
        else list.append(line);
      }
      return source;
    });
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    list.children[move].setAttribute("aria-current", "step");
    if (moved) this.scrollToCurrent();
  }

  scrollToCurrent() {
    const line = /** @type {HTMLElement | null} */ (this.list.querySelector("[aria-current]"));
    if (line) this.list.scrollTop = line.offsetTop - Math.max(0, this.list.clientHeight - line.offsetHeight) / 2;
  }
}
