// plotly.js, loaded on first use so that a verdict never waits for it, and the style of all plots.

export const COLOURS = { ink: "#1d2329", soft: "#56616b", grid: "#e6e9ec", blue: "#0065a0", amber: "#e69f00", red: "#b34700" };
const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
let library;

export function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "/plotly.js" });
    script.addEventListener("load", () => resolve(window.Plotly));
    script.addEventListener("error", reject);
    document.head.append(script);
  });
  return library;
}

/** Draw `traces` in `element` with `layout`, once `loadPlotly` has resolved. `handlers` are bound once. */
export function drawPlot(element, traces, layout, handlers = {}) {
  const isNew = !element.on;
  const style = {
    font: { family: "system-ui, sans-serif", size: 12, color: COLOURS.ink },
    margin: { l: 52, r: 8, t: 6, b: 46 },
    showlegend: false, // The legends are HTML, which wraps without covering the plot.
    hovermode: "closest",
  };
  const drawn = window.Plotly.react(element, traces, { ...style, ...layout }, CONFIG);
  if (isNew) for (const [event, handler] of Object.entries(handlers)) element.on(event, handler);
  return drawn;
}

/** Return a fixed axis with the title `text`. */
export function buildAxis(text, options = {}) {
  return { title: { text, standoff: 6 }, gridcolor: COLOURS.grid, zerolinecolor: "#b9c1c8", fixedrange: true, ...options };
}
