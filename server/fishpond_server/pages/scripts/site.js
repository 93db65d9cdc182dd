// What every page runs.

import { localise } from "./times.js";
import { keepUpToDate } from "./updates.js";

localise(document);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const opens = target.closest("[data-opens]")?.getAttribute("data-opens");
  if (opens) /** @type {HTMLDialogElement | null} */ (document.getElementById(opens))?.showModal();
});

const updates = document.getElementById("updates");
if (updates) keepUpToDate(updates);
