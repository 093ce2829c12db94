// The Coils page. Any edit withdraws the release sheet.

import { clearError, showError, showProgress } from "./feedback.js";
import { RequestChannel } from "./requests.js";

const form = document.querySelector("form");
const release = document.querySelector("#release");
const coilFiles = form.querySelector("[name=coils]");
const screenChannel = new RequestChannel();
const downloadChannel = new RequestChannel();

function clearResults() {
  screenChannel.cancel();
  downloadChannel.cancel();
  release.replaceChildren();
  clearError();
}

async function screenCoils() {
  clearResults();
  showProgress(release, "Screening");
  try {
    const result = await screenChannel.post(`/coils/release${location.search}`, new FormData(form));
    if (!result) return;
    release.innerHTML = result.html;
    // On a narrow screen the results follow the form.
    const isBelowForm = release.offsetTop > form.offsetTop + form.offsetHeight;
    (isBelowForm ? release : document.body).scrollIntoView();
  } catch (error) {
    release.replaceChildren();
    showError(error)?.focus();
    document.querySelector("#error").scrollIntoView({ block: "nearest" });
  }
}

function listCurveFields() {
  const rows = [...coilFiles.files].map((file, index) => {
    const row = document.querySelector("#curve-row").content.cloneNode(true);
    row.querySelector("b").textContent = file.name;
    for (const field of row.querySelectorAll("[name]")) field.name += `_${index}`;
    return row;
  });
  document.querySelector("#curve-rows").replaceChildren(...rows);
}

form.addEventListener("input", clearResults);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  screenCoils();
});
coilFiles.addEventListener("change", listCurveFields);
release.addEventListener("click", ({ target }) => {
  const extension = target.dataset.download;
  if (extension) downloadChannel.post(`/coils/release.${extension}${location.search}`, new FormData(form)).catch(showError);
});
// A browser may restore the sheet without the fields that it belongs to.
window.addEventListener("pageshow", ({ persisted }) => persisted && clearResults());
listCurveFields();
