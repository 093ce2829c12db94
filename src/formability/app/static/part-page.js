// The Part page. Any change of the design withdraws every result at once, and then requests new ones.

import { ClassMap } from "./class-map.js";
import { DesignForm } from "./design-form.js";
import { clearError, showError } from "./feedback.js";
import { Optimiser } from "./optimiser.js";
import { RequestChannel } from "./requests.js";
import { Simulation } from "./simulation.js";

// While a slider is dragged, the class follows it at the rate of the server, and nothing is simulated.
const SETTLE_DELAY_MS = 200;

const predicted = document.querySelector("#predicted");
const screenLink = document.querySelector("#screen-link");
const classChannel = new RequestChannel();
const downloadChannel = new RequestChannel();
const form = new DesignForm(document.querySelector("#design"), updateResults);
const simulation = document.querySelector("#simulated") && new Simulation();
const classMap = new ClassMap(form, setValues);
const optimiser = new Optimiser(form, setValues);
let isClassifying = false;
let settleTimer;

function setValues(values) {
  form.setValues(values);
  updateResults();
}

function updateResults() {
  clearTimeout(settleTimer);
  predicted.replaceChildren();
  simulation?.invalidate();
  classMap.invalidate();
  optimiser.clear();
  if (screenLink) screenLink.search = `task=${screenLink.dataset.task}&${form.getValues()}`;
  if (!isClassifying) classifyLatestDesign();
}

/** Classify until the result is that of the values shown. One request at most is in flight. */
async function classifyLatestDesign() {
  isClassifying = true;
  let values, outcome;
  do {
    form.writeUrl();
    values = form.getValues();
    outcome = await classChannel.post(`${location.pathname}/class`, values).catch((error) => error);
  } while (String(values) !== String(form.getValues()));
  isClassifying = false;
  if (outcome instanceof Error) {
    simulation?.clear();
    showError(outcome);
    return;
  }
  clearError();
  predicted.innerHTML = outcome.html;
  form.showReading(outcome);
  settleTimer = setTimeout(() => {
    simulation?.run(`${location.pathname}/simulation`, values);
    classMap.update();
  }, SETTLE_DELAY_MS);
}

function restoreDesign() {
  form.readUrl();
  updateResults();
}

document.querySelector("#download").addEventListener("click", () => {
  downloadChannel.post(`${location.pathname}/download`, form.getValues()).catch(showError);
});
// An edit during a request is not in the URL yet when the user leaves the page.
for (const event of ["change", "focusout"]) document.addEventListener(event, () => form.writeUrl());
window.addEventListener("pageshow", ({ persisted }) => persisted && restoreDesign());
window.addEventListener("popstate", restoreDesign);
restoreDesign();
