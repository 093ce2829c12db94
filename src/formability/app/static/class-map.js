// The safe-region map: the model's classes over two inputs.

import { COLOURS, buildAxis, drawPlot, loadPlotly } from "./plotting.js";
import { RequestChannel, RequestError } from "./requests.js";

const CLASS_COLOURS = { safe: "#cfe6f5", marginal: COLOURS.amber, cracked: "#8f3200", "cannot assess": "#eceef0" };
const CLASS_NAMES = Object.keys(CLASS_COLOURS);

export class ClassMap {
  #channel = new RequestChannel();
  #plot = document.querySelector("#map");
  #alert = document.querySelector("#map-error");
  #axes = ["#map-x", "#map-y"].map((selector) => document.querySelector(selector));
  #form;
  #setValues;

  /** Map the design in `form`. `setValues` receives the two values of a clicked point, by name. */
  constructor(form, setValues) {
    this.#form = form;
    this.#setValues = setValues;
    for (const select of this.#axes) select.addEventListener("change", () => this.update());
  }

  invalidate() {
    this.#channel.cancel();
    this.#plot.ariaBusy = "true";
    this.#plot.inert = true;
  }

  async update() {
    this.invalidate();
    this.#alert.hidden = true;
    const [x, y] = this.#axes.map((select) => select.value);
    const body = this.#form.getValues();
    try {
      const url = `${location.pathname}/map?${new URLSearchParams({ x, y })}`;
      const [map] = await Promise.all([this.#channel.post(url, body), loadPlotly()]);
      if (!map || String(body) !== String(this.#form.getValues())) return;
      this.#draw(map);
      Object.assign(this.#plot, { ariaBusy: "false", inert: false });
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      Object.assign(this.#alert, { textContent: error.message, hidden: false });
    }
  }

  #draw({ x, y, classes, point }) {
    const heatmap = {
      ...{ type: "heatmap", x, y, z: classes.map((row) => row.map((name) => CLASS_NAMES.indexOf(name))), text: classes },
      ...{ zmin: 0, zmax: CLASS_NAMES.length - 1, showscale: false },
      colorscale: CLASS_NAMES.map((name, index) => [index / (CLASS_NAMES.length - 1), CLASS_COLOURS[name]]),
      hovertemplate: "%{x}, %{y}: %{text}<extra></extra>",
    };
    const marker = { size: 12, color: "white", line: { color: COLOURS.ink, width: 2.5 } };
    const design = { type: "scatter", mode: "markers", x: [point[0]], y: [point[1]], marker, hoverinfo: "skip" };
    const [xaxis, yaxis] = this.#axes.map((select) => buildAxis(select.selectedOptions[0].text, { showgrid: false }));
    const selectPoint = ({ points: [clicked] }) =>
      this.#setValues({ [this.#axes[0].value]: clicked.x, [this.#axes[1].value]: clicked.y });
    drawPlot(this.#plot, [heatmap, design], { xaxis, yaxis }, { plotly_click: selectPoint });
  }
}
