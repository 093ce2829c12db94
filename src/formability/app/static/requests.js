// POST requests to the app. A response is a file, or lines of JSON: progress, then a result or an error.

const NO_RESPONSE = "The app did not respond. Check that it is running, and choose a changed file again.";
const OBJECT_URL_LIFETIME_MS = 60_000;

/** An error to show to the user. `fieldName` names the form field to mark, if any. */
export class RequestError extends Error {
  constructor(message, fieldName = null) {
    super(message);
    this.fieldName = fieldName;
  }
}

/** A sequence of requests in which each cancels its predecessor, so that only the latest has a result. */
export class RequestChannel {
  #controller = null;

  cancel() {
    this.#controller?.abort();
  }

  /** Post `body` to `url`. Resolves to the result, or to null if it was cancelled or saved as a file. */
  async post(url, body, reportProgress = () => {}) {
    this.cancel();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    try {
      const headers = { "X-Formability-Request": "1" };
      const response = await fetch(url, { method: "POST", body, headers, signal });
      if (!response.ok) throw new RequestError(`The app failed with status ${response.status}; its console has details.`);
      if (response.headers.has("Content-Disposition")) return await saveFile(response);
      for await (const message of readMessages(response)) {
        signal.throwIfAborted();
        if (message.error) throw new RequestError(message.error, message.field);
        if (!message.progress) return message;
        reportProgress(message.progress);
      }
      throw new RequestError("The computation stopped without a result; the app's console has details.");
    } catch (error) {
      if (signal.aborted) return null;
      throw error instanceof RequestError ? error : new RequestError(NO_RESPONSE);
    }
  }
}

async function* readMessages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function saveFile(response) {
  const [, download] = response.headers.get("Content-Disposition").match(/filename="?([^";]+)/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
  return null;
}
