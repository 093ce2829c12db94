// The formed sheet in 3D. Quad i is an image of element i modulo the element count.

import { COLOURS, drawPlot } from "./plotting.js";

const COLOURINGS = {
  thinningPct: { title: "Thinning %", cmin: 0, cmax: 30 },
  usagePct: { title: "Usage %", cmin: 0, cmax: 100 },
};
// From light to dark, so that it also reads in greyscale.
const COLOUR_SCALE = [[0, "#b9d0e2"], [0.35, "#f6e3a1"], [0.7, "#e69f00"], [0.88, "#c4500a"], [1, "#6e1f00"]];
const SCENE_WIDTH = 1.9; // In the camera's units, for a view at least FULL_ASPECT_RATIO wide
const FULL_ASPECT_RATIO = 1.5;
const COLOUR_BAR_WIDTH_PX = 60;

function computeCentre(sheet, quadIndex) {
  return sheet.pointsMm.map((axis) => sheet.quads[quadIndex].reduce((sum, node) => sum + axis[node], 0) / 4);
}

function buildAnnotation(sheet, element, text, colour, offsetXPx, offsetYPx = -55) {
  const [x, y, z] = computeCentre(sheet, element);
  const arrow = { arrowcolor: colour, arrowhead: 2, arrowwidth: 1.5, ax: offsetXPx, ay: offsetYPx };
  return { x, y, z, text, bgcolor: "white", bordercolor: colour, borderpad: 2, ...arrow };
}

function buildAnnotations(sheet, selectedElement) {
  const annotations = [buildAnnotation(sheet, sheet.worstElement, "Worst point", COLOURS.ink, -30)];
  if (selectedElement !== null) annotations.push(buildAnnotation(sheet, selectedElement, "Selected", COLOURS.blue, -30, 45));
  return annotations;
}

function buildMesh(sheet, colouring) {
  const [x, y, z] = sheet.pointsMm;
  const values = sheet[colouring];
  const { title, cmin, cmax } = COLOURINGS[colouring];
  const listCorners = (first, second) => sheet.quads.flatMap((quad) => [quad[first], quad[second]]);
  // Each quad is two triangles.
  const intensity = sheet.quads.flatMap((_, index) => Array(2).fill(values[index % values.length] ?? 0));
  return {
    type: "mesh3d",
    ...{ x, y, z, i: listCorners(0, 0), j: listCorners(1, 2), k: listCorners(2, 3) },
    ...{ intensity, intensitymode: "cell", cmin, cmax, colorscale: COLOUR_SCALE },
    colorbar: { title: { text: title, side: "right" }, thickness: 10, len: 0.8, outlinewidth: 0, xpad: 2 },
    lighting: { ambient: 0.42, diffuse: 0.7, specular: 0.1, roughness: 0.6, vertexnormalsepsilon: 0, facenormalsepsilon: 0 },
    lightposition: { x: -3000, y: 5000, z: 2000 },
    hoverinfo: "none",
  };
}

/** Draw `sheet` in `container` by `colouring`. `reportTriangle` receives the index under the pointer. */
export function drawSurface(container, sheet, colouring, selectedElement, reportTriangle) {
  const extents = sheet.pointsMm.map((axis) => axis.reduce((a, b) => Math.max(a, b)) - axis.reduce((a, b) => Math.min(a, b)));
  const aspectRatio = (container.clientWidth - COLOUR_BAR_WIDTH_PX) / container.clientHeight;
  const scale = (SCENE_WIDTH * Math.min(1, aspectRatio / FULL_ASPECT_RATIO)) / Math.max(...extents);
  const [x, y, z] = extents.map((extent) => Math.max(extent * scale, 1e-3));
  const hiddenAxis = { visible: false, showspikes: false };
  const scene = {
    ...{ xaxis: { ...hiddenAxis }, yaxis: { ...hiddenAxis }, zaxis: { ...hiddenAxis } },
    ...{ aspectmode: "manual", aspectratio: { x, y, z } },
    camera: { eye: { x: 0.8, y: -1.45, z: 1.1 }, center: { x: 0, y: 0, z: -0.15 } },
    annotations: buildAnnotations(sheet, selectedElement),
  };
  // A constant uirevision keeps the user's camera when the design changes.
  const layout = { scene, uirevision: "camera", margin: { l: 0, r: 0, t: 0, b: 0 } };
  const handlers = { plotly_hover: ({ points }) => reportTriangle(points[0].pointNumber) };
  return drawPlot(container, [buildMesh(sheet, colouring)], layout, handlers);
}
