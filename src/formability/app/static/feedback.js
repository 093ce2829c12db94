// Errors and progress.

import { RequestError } from "./requests.js";

/** Show `error` in the page's alert, and mark its field. Returns that field, if it has one. */
export function showError(error) {
  if (!(error instanceof RequestError)) throw error;
  clearError();
  Object.assign(document.querySelector("#error"), { textContent: error.message, hidden: false });
  const field = error.fieldName && document.getElementsByName(error.fieldName)[0];
  if (!field) return null;
  field.ariaInvalid = "true";
  field.setAttribute("aria-errormessage", "error");
  field.closest("details")?.setAttribute("open", "");
  return field;
}

export function clearError() {
  document.querySelector("#error").hidden = true;
  for (const field of document.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
}

/** Replace the content of `container` by a progress bar for `activity`, and return its update function. */
export function showProgress(container, activity) {
  const label = Object.assign(document.createElement("label"), { className: "progress", ariaLive: "off" });
  const text = document.createTextNode(`${activity}…`);
  const bar = document.createElement("progress");
  label.append(text, bar);
  container.replaceChildren(label);
  return ({ stage, fraction }) => {
    text.data = stage ? `${activity}: ${stage}` : `${activity}…`;
    if (fraction === null) bar.removeAttribute("value");
    else bar.value = fraction;
  };
}
