"""From an edit on the Part page to its class, and to its drawn 3D simulation, in Chromium.

Run `dvc repro` in the repository first.
"""

import shutil

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measure import ROOT
from tests.workspaces import find_free_port, start_process

TARGETS_S = {"class": 0.3, "3D simulation": 3.0}
CHANGE_COUNT = 5
# No value repeats. The thickness makes every feature be simulated again; a depth, none of the pockets.
RANGES = {
    "screw_punch_radius_mm": (1.6, 3.9),
    "av_depth_mm": (5.5, 7.9),
    "av_punch_radius_mm": (3.05, 3.85),
    "thickness_mm": (0.58, 0.98),
}
IDLE = "#sheet-view[aria-busy=false] ~ #map-view #map[aria-busy=false]"
# The page's own clock excludes the driver's latency. Each time ends at the frame after the change.
MEASURE_CHANGE = """async ([name, value]) => {
  const box = document.getElementsByName(name)[0], start = performance.now();
  box.value = value;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  const seconds = [];
  for (const selector of ["#predicted .badge", "#sheet-view[aria-busy=false]"]) {
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    seconds.push((performance.now() - start) / 1000);
  }
  return seconds;
}"""


def main(root=ROOT):
    port = find_free_port()
    with (
        start_process(root, "formability", "app", "--port", port, port=port),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 650})
        page.set_default_timeout(180_000)
        page.goto(f"http://127.0.0.1:{port}/part/panel")
        for name, bounds in RANGES.items():
            seconds = []
            for value in np.linspace(*bounds, CHANGE_COUNT):
                page.wait_for_selector(IDLE)
                page.wait_for_timeout(1000)  # A user looks at the result, and the software renderer finishes.
                seconds.append(page.evaluate(MEASURE_CHANGE, [name, f"{value:.2f}"]))
            for (result, target_s), times_s in zip(TARGETS_S.items(), np.transpose(seconds), strict=True):
                print(
                    f"{name}, {result}: median {np.median(times_s):.2f} s, slowest {times_s.max():.2f} s "
                    f"of {CHANGE_COUNT} (target {target_s:g} s)"
                )
