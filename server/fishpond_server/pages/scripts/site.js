// What every page runs.

import { find } from "./dom.js";
import { localise } from "./times.js";
import { keepUpToDate } from "./updates.js";

localise(document);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const opens = target.closest("[data-opens]")?.getAttribute("data-opens");
  if (opens) /** @type {HTMLDialogElement} */ (find(`#${opens}`)).showModal();
});

const updates = document.getElementById("updates");
if (updates) keepUpToDate(updates);
