// The page that simulates an uploaded part file.

import { clearError } from "./feedback.js";
import { Simulation } from "./simulation.js";

const form = document.querySelector("form");
const simulation = new Simulation();

form.addEventListener("input", () => {
  clearError();
  simulation.clear();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  clearError();
  simulation.run("/part-file/simulation", new FormData(form));
});
