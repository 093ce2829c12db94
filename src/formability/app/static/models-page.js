// The Models page: a change of champion asks for its reason.

import { clearError, showError } from "./feedback.js";
import { RequestChannel } from "./requests.js";

const dialog = document.querySelector("dialog");
const form = dialog.querySelector("form");
const channel = new RequestChannel();

for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", () => {
    const { action, title, version, champion } = button.dataset;
    form.reset();
    clearError();
    form.action = action;
    form.elements.version.value = version;
    form.elements.champion.value = champion;
    dialog.querySelector("h2").textContent = title;
    dialog.showModal();
  });
}
dialog.querySelector("#cancel").addEventListener("click", () => dialog.close());
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { submitter } = event;
  submitter.disabled = true;
  try {
    await channel.post(form.action, new FormData(form));
    location.reload();
  } catch (error) {
    showError(error)?.focus();
    submitter.disabled = false;
  }
});
