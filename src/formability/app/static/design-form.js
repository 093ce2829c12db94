// The fields of a design. Each has a text box, which holds its value, and a slider.

export class DesignForm {
  #boxes;

  /** Bind the fields of `form`. `handleEdit` is called after each edit by the user. */
  constructor(form, handleEdit) {
    this.#boxes = [...form.querySelectorAll("input[type=text]")];
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => {
      if (target.type === "range") target.previousElementSibling.value = target.value;
      handleEdit();
    });
  }

  /** Return the text of every box, by name. */
  getValues() {
    return new URLSearchParams(this.#boxes.map((box) => [box.name, box.value]));
  }

  /** Set the boxes that `values` names. */
  setValues(values) {
    for (const box of this.#boxes) if (Object.hasOwn(values, box.name)) box.value = values[box.name];
  }

  /** Set every box from the URL, or to its default, whatever the browser has restored. */
  readUrl() {
    const query = new URLSearchParams(location.search);
    for (const box of this.#boxes) box.value = query.get(box.name) ?? box.defaultValue;
  }

  writeUrl() {
    const search = `?${this.getValues()}`;
    if (search !== location.search) history.replaceState(null, "", search);
  }

  /** Move the sliders to the `design` that the server read, and mark the inputs `outOfRange`. */
  showReading({ design, outOfRange }) {
    for (const box of this.#boxes) {
      box.nextElementSibling.value = design[box.name];
      box.parentElement.classList.toggle("out-of-range", outOfRange.includes(box.name));
    }
  }
}
