"""Reports as a real browser shows them, on a desktop and on a phone."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), ""
)
pytestmark = pytest.mark.skipif(not BROWSER, reason="there is no Chromium or Chrome on PATH")

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
# A report runs no script, so a page around it takes the measurements.
FRAMES = """<!DOCTYPE html><meta charset="utf-8"><output></output>
<iframe src="out.html" width="1280" height="900"></iframe>
<iframe src="out.html" width="360" height="700"></iframe>
<script>
function measure({contentDocument: page, contentWindow: view}) {
  const all = selector => [...page.querySelectorAll(selector)];
  const seen = {
    title: page.title,
    text: page.body.textContent,
    active: all("script, img, link, iframe, object, [src], [href], [onerror]").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    smallestFont: Math.min(...all("span").map(e => parseFloat(view.getComputedStyle(e).fontSize))),
    spans: Object.fromEntries(all("svg[role=img] path").map(path => {
      const [own, frame] = [path, path.parentNode].map(e => e.getBoundingClientRect());
      return [path.classList[0], Math.max(own.width, own.height) / frame.width];
    })),
  };
  page.querySelector("#show-next")?.click();
  seen.nextAfterClick = all(".map .next").filter(e => e.getBoundingClientRect().width).length;
  return seen;
}
onload = () => document.querySelector("output").textContent =
  JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script>"""


def browse(page):
    """Return what each width showed, having checked what must hold for any report."""
    frames = page.path.with_name("frames.html")
    frames.write_text(FRAMES, encoding="utf-8")
    flags = [*FLAGS.split(), f"--user-data-dir={frames.with_name('profile')}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root without it.
    done = subprocess.run(
        [BROWSER, *flags, frames.as_uri()],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=120,
    )
    views = json.loads(html.unescape(re.search("<output>(.*)</output>", done.stdout)[1]))
    assert len(views) == 2
    for view in views:
        assert (view["active"], view["overflow"], view["nextAfterClick"]) == (0, 0, 0)
        assert view["smallestFont"] >= 11
        assert view["spans"]["learner"] > 0.9
    return views


def test_hostile_node_names_stay_text(report, table, hostile):
    a, b, c, d = hostile
    edges = table("e.csv", ["from", "to", "cost"], [(a, b, 1), (b, d, 1), (a, c, 1), (c, d, 1)])
    for view in browse(report("route", edges, "--from", a, "--to", d, "--rounds", 30)):
        assert view["title"].startswith(f"From {a} to {d}")
        assert all(name in view["text"] for name in hostile)
        assert view["spans"]["next"] > 0.5


def test_hostile_expert_names_stay_text(report, table, hostile):
    rows = [[t, t + 1, t - 2, t + 3] for t in range(20)]
    for view in browse(report("experts", table("f.csv", hostile, rows), "--target", hostile[0])):
        assert all(name in view["text"] for name in hostile)


def test_sydney_is_a_small_page(report, data):
    trip = ("--from", 27711, "--to", 28928, "--rounds", 10)
    page = report("route", data / "networks" / "sydney", *trip)
    assert page.path.stat().st_size < 500_000
    assert len(page.lines("street")) > 10_000
    for view in browse(page):
        assert view["spans"]["street"] > 1 > view["spans"]["next"] > 0.7
