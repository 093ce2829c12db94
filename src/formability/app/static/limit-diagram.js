// The forming limit diagram of a formed sheet.

import { COLOURS, buildAxis, drawPlot } from "./plotting.js";

const STRAIN_RESOLUTION = 0.003;

/** Return one element of `sheet` for each occupied cell of a grid of strains, which bounds the plot's size. */
function selectDistinctElements(sheet) {
  const getCell = (element) =>
    [sheet.minorStrain, sheet.majorStrain].map((strains) => Math.round(strains[element] / STRAIN_RESOLUTION)).join();
  return [...new Map(sheet.majorStrain.map((_, element) => [getCell(element), element])).values()];
}

function buildPoints(sheet, elements, marker) {
  const [x, y] = [sheet.minorStrain, sheet.majorStrain].map((strains) => elements.map((element) => strains[element]));
  return { type: "scatter", mode: "markers", x, y, customdata: elements, marker, hoverinfo: "none" };
}

function buildCurve({ curve }, factor, line) {
  const y = curve.majorStrain.map((strain) => factor * strain);
  return { type: "scatter", mode: "lines", x: curve.minorStrain, y, line, hoverinfo: "skip" };
}

/** Draw `sheet` in `container`, with a ring at `selectedElement`. `selectElement` receives a clicked one. */
export function drawDiagram(container, sheet, selectedElement, selectElement) {
  const elements = selectDistinctElements(sheet);
  const { interior = [], edge = [] } = Object.groupBy(elements, (element) =>
    sheet.usagePct[element] === null ? "edge" : "interior",
  );
  const ring = { symbol: "circle-open", size: 14, color: COLOURS.blue, line: { width: 2.5 } };
  const traces = [
    buildCurve(sheet, 1, { color: COLOURS.red, width: 2 }),
    buildCurve(sheet, 1 - sheet.margin, { color: COLOURS.amber, width: 1.5, dash: "dash" }),
    buildPoints(sheet, interior, { size: 5, color: COLOURS.blue, opacity: 0.55 }),
    buildPoints(sheet, edge, { size: 5, color: COLOURS.soft, symbol: "square-open" }),
    buildPoints(sheet, [sheet.worstElement], { size: 10, color: COLOURS.ink, symbol: "diamond" }),
    buildPoints(sheet, selectedElement === null ? [] : [selectedElement], ring),
  ];
  const layout = { xaxis: buildAxis("Minor true strain"), yaxis: buildAxis("Major true strain", { rangemode: "tozero" }) };
  return drawPlot(container, traces, layout, { plotly_click: ({ points }) => selectElement(points[0].customdata) });
}
