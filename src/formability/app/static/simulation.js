// One simulation at a time: its progress, its verdict and its plots.

import { showError, showProgress } from "./feedback.js";
import { loadPlotly } from "./plotting.js";
import { RequestChannel } from "./requests.js";
import { SheetView } from "./sheet-view.js";

export class Simulation {
  #channel = new RequestChannel();
  #verdict = document.querySelector("#simulated");
  #view = new SheetView();

  /** Cancel the running simulation and withdraw the last verdict, because the inputs have changed. */
  invalidate() {
    this.#channel.cancel();
    this.#verdict.replaceChildren();
    this.#view.markStale();
  }

  /** As `invalidate`, when no simulation will follow. */
  clear() {
    this.invalidate();
    this.#view.hide();
  }

  async run(url, body) {
    this.invalidate();
    loadPlotly();
    try {
      const result = await this.#channel.post(url, body, showProgress(this.#verdict, "Simulating"));
      if (!result) return;
      this.#verdict.innerHTML = result.html;
      await this.#view.show(result);
    } catch (error) {
      this.clear();
      showError(error);
    }
  }
}
