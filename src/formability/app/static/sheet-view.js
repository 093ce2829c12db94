// The linked 3D view and forming limit diagram. It holds every sheet, so a change of view sends no request.

import { drawDiagram } from "./limit-diagram.js";
import { loadPlotly } from "./plotting.js";
import { drawSurface } from "./surface-plot.js";

const RESIZE_DELAY_MS = 200;

export class SheetView {
  #root = document.querySelector("#sheet-view");
  #sheets = [];
  #index = 0;
  #chosenName = null; // Until the user chooses a feature, the view follows the critical one.
  #selectedElement = null; // Clicked in the diagram
  #pointedElement = null; // Under the pointer in the 3D view

  constructor() {
    this.#find("#colouring").addEventListener("change", () => this.#drawSurface());
    let resizeTimer;
    window.addEventListener("resize", () => {
      clearTimeout(resizeTimer);
      resizeTimer = setTimeout(() => this.#root.ariaBusy === "false" && this.#drawSurface(), RESIZE_DELAY_MS);
    });
  }

  /** Mark the plots as those of an earlier design. */
  markStale() {
    this.#sheets = [];
    this.#root.ariaBusy = "true";
    this.#root.inert = true;
    this.#find("#point-readout").textContent = "";
  }

  hide() {
    this.markStale();
    this.#root.hidden = true;
  }

  async show({ sheets, criticalIndex }) {
    this.#sheets = sheets;
    await loadPlotly();
    if (this.#sheets !== sheets) return;
    Object.assign(this.#root, { hidden: false, inert: false });
    this.#find("#sheet-tabs").replaceChildren(...sheets.map((sheet, index) => this.#buildTab(sheet, index)));
    const chosenIndex = sheets.findIndex(({ name }) => name === this.#chosenName);
    await this.#showSheet(chosenIndex < 0 ? criticalIndex : chosenIndex);
    if (this.#sheets === sheets) this.#root.ariaBusy = "false";
  }

  get #sheet() {
    return this.#sheets[this.#index];
  }

  #find(selector) {
    return this.#root.querySelector(selector);
  }

  #buildTab({ name, formabilityClass }, index) {
    const tab = Object.assign(document.createElement("button"), { textContent: `${name}: ${formabilityClass}` });
    tab.addEventListener("click", () => {
      this.#chosenName = name;
      this.#showSheet(index);
    });
    return tab;
  }

  #showSheet(index) {
    this.#index = index;
    this.#selectedElement = this.#pointedElement = null;
    for (const [tabIndex, tab] of [...this.#find("#sheet-tabs").children].entries()) tab.ariaPressed = tabIndex === index;
    this.#find("#sheet-caption").textContent = this.#sheet.caption;
    return Promise.all([this.#drawSurface(), this.#drawDiagram()]);
  }

  #drawSurface() {
    const reportTriangle = (triangleIndex) => {
      const element = Math.floor(triangleIndex / 2) % this.#sheet?.majorStrain.length;
      if (Number.isNaN(element) || element === this.#pointedElement) return;
      this.#pointedElement = element;
      this.#drawDiagram();
    };
    const colouring = this.#find("#colouring").value;
    return drawSurface(this.#find("#surface"), this.#sheet, colouring, this.#selectedElement, reportTriangle);
  }

  #drawDiagram() {
    const selectElement = (element) => {
      this.#selectedElement = element;
      this.#pointedElement = null;
      this.#drawSurface();
      this.#drawDiagram();
    };
    const descriptions = [this.#describeElement("Worst point", this.#sheet.worstElement)];
    const element = this.#pointedElement ?? this.#selectedElement;
    const title = this.#pointedElement === null ? "Selected" : "Pointer";
    if (element !== null) descriptions.push(this.#describeElement(title, element));
    this.#find("#point-readout").textContent = descriptions.join(" ");
    return drawDiagram(this.#find("#diagram"), this.#sheet, element, selectElement);
  }

  #describeElement(title, element) {
    const { majorStrain, minorStrain, thinningPct, usagePct } = this.#sheet;
    const usage = usagePct[element] === null ? "no curve applies" : `${usagePct[element].toFixed(0)}% of the curve`;
    const strains = `major strain ${majorStrain[element].toFixed(3)}, minor ${minorStrain[element].toFixed(3)}`;
    return `${title}: ${strains}, thinning ${thinningPct[element].toFixed(0)}%, ${usage}.`;
  }
}
