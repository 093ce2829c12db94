// The search for the smallest safe change, and its undoing.

import { showError, showProgress } from "./feedback.js";
import { RequestChannel } from "./requests.js";

export class Optimiser {
  #channel = new RequestChannel();
  #output = document.querySelector("#proposal");

  /** Optimise the design in `form`. `setValues` changes it, by name, and must call `clear`. */
  constructor(form, setValues) {
    document.querySelector("#optimise").addEventListener("click", () => this.#run(form, setValues));
  }

  /** Cancel a running search and remove the last proposal, because the design has changed. */
  clear() {
    this.#channel.cancel();
    this.#output.replaceChildren();
  }

  async #run(form, setValues) {
    const oldValues = form.getValues();
    const url = `${location.pathname}/proposal?${new URLSearchParams({ vary: document.querySelector("#vary").value })}`;
    try {
      const proposal = await this.#channel.post(url, oldValues, showProgress(this.#output, "Optimising"));
      if (!proposal) return;
      if (Object.keys(proposal.changes).length) setValues(proposal.changes);
      this.#output.innerHTML = proposal.html;
      this.#output.querySelector("#undo")?.addEventListener("click", () => {
        setValues(Object.fromEntries(oldValues));
        document.querySelector("#optimise").focus();
      });
    } catch (error) {
      this.clear();
      showError(error);
    }
  }
}
