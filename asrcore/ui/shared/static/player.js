// Ties the audio element of a player to its plotly chart. See player.py.
export default function ({ parentElement }) {
  const root = parentElement.closest(".st-key-asr-player");
  const playhead = Object.assign(document.createElement("div"), { className: "asr-playhead" });
  const audio = () => root.querySelector("audio");
  let plot = null;
  let stopAt = Infinity;
  let zoom = {};

  // The sound starts where the axis does, which for a window of a long recording is not at 0.
  const offset = () => plot.layout.xaxis.minallowed ?? 0;

  function drawPlayhead() {
    if (!plot?._fullLayout?.xaxis || !audio()) return;
    const { xaxis, _size: size } = plot._fullLayout;
    const x = xaxis.l2p(offset() + audio().currentTime);
    playhead.hidden = audio().currentTime === 0 || x < 0 || x > size.w + 1;
    playhead.style.cssText = `left: ${size.l + x}px; top: ${size.t}px; height: ${size.h}px`;
    if (playhead.parentElement !== plot) plot.append(playhead);
  }

  function follow() {
    if (!audio()) return;
    if (audio().currentTime >= stopAt) audio().pause();
    drawPlayhead();
    if (!audio().paused) requestAnimationFrame(follow);
  }

  function segmentAt(time, y) {
    for (const trace of plot._fullData.filter((trace) => trace.meta === "tier")) {
      const axis = plot._fullLayout[trace.yaxis.replace("y", "yaxis")];
      if (y < axis._offset || y > axis._offset + axis._length) continue;
      const i = trace.base.findIndex((start, i) => start <= time && time < start + trace.x[i]);
      if (i >= 0) return [trace.base[i], trace.base[i] + trace.x[i]];
    }
  }

  function seek(event) {
    if (!plot?.contains(event.target) || event.target.closest(".modebar, .infolayer")) return;
    const { xaxis } = plot._fullLayout;
    const box = plot.getBoundingClientRect();
    const x = event.clientX - box.left - xaxis._offset;
    if (!audio() || x < 0 || x > xaxis._length) return;
    const time = xaxis.p2l(x);
    const segment = segmentAt(time, event.clientY - box.top);
    audio().currentTime = Math.max(0, (segment?.[0] ?? time) - offset());
    stopAt = segment ? segment[1] - offset() : Infinity;
    if (segment) audio().play();
  }

  function redraw() {
    arrangeLabels(plot);
    drawPlayhead();
  }

  // A slider replaces the chart. While the clip is the same, the new one opens at the old zoom.
  function keepZoom(chart) {
    const view = `${chart.layout.uirevision} ${chart.layout.xaxis.range}`;
    if (zoom.view === view) {
      const restore = () => chart.isConnected && Plotly.relayout(chart, "xaxis.range", zoom.range);
      requestAnimationFrame(() => setTimeout(restore)); // once Streamlit has finished with it
    } else zoom = {};
    chart.on("plotly_relayout", () => (zoom = { view, range: [...chart.layout.xaxis.range] }));
  }

  // Streamlit draws the chart later than this script runs, and may replace it.
  function findPlot() {
    const found = root.querySelector(".js-plotly-plot");
    if (found === plot || !found?.on) return;
    plot = found;
    plot.on("plotly_afterplot", redraw);
    keepZoom(plot);
    redraw();
  }

  const observer = new MutationObserver(findPlot);
  observer.observe(root, { childList: true, subtree: true });
  findPlot();

  const listening = new AbortController();
  const on = (type, act) =>
    root.addEventListener(type, act, { capture: true, signal: listening.signal });
  on("click", seek);
  on("play", follow);
  on("pause", () => (stopAt = Infinity));
  on("seeking", drawPlayhead);
  on("emptied", drawPlayhead);

  return () => {
    observer.disconnect();
    listening.abort();
    plot?.removeListener?.("plotly_afterplot", redraw);
    playhead.remove();
  };
}

// Keep the labels of each row from colliding, at any width and zoom.
function arrangeLabels(plot) {
  const rows = [...plot.querySelectorAll(".scatterlayer .trace")]
    .map((trace) => [...trace.querySelectorAll(".textpoint")])
    .filter((row) => row.every((node) => node.__data__.y === row[0].__data__.y)); // not a column
  rows.flat().forEach((node) => node.removeAttribute("style"));
  const measured = rows.map((row) => row.map(measure)); // all at once: a single layout pass
  for (const labels of measured) {
    if ([1, 0.85, 0.7].some((scale) => nudge(labels, scale))) continue;
    if (labels.some((label) => label.isWord)) stagger(labels);
    else labels.forEach(({ node }) => (node.style.visibility = "hidden")); // until a closer zoom
  }
}

function measure(node) {
  const { left, width } = node.getBoundingClientRect();
  const isWord = node.textContent.length > 1;
  return { node, isWord, centre: left + width / 2, width: width + (isWord ? 5 : 0.5) };
}

// Labels that touch join into a block, centred on where they want to be. Fails if any moves far.
function nudge(labels, scale) {
  const blocks = [];
  for (const { centre, width } of labels) {
    let block = { count: 1, width: width * scale, left: centre - (width * scale) / 2 };
    while (blocks.length && blocks.at(-1).left + blocks.at(-1).width > block.left) {
      const before = blocks.pop();
      const count = before.count + block.count;
      const left = (before.left * before.count + (block.left - before.width) * block.count) / count;
      block = { count, left, width: before.width + block.width };
    }
    blocks.push(block);
  }
  const shifts = [];
  for (let { count, left } of blocks) {
    for (const { centre, width } of labels.slice(shifts.length, shifts.length + count)) {
      shifts.push(left + (width * scale) / 2 - centre);
      left += width * scale;
    }
  }
  if (shifts.some((shift) => Math.abs(shift) > 20)) return false;
  labels.forEach(({ node }, i) => Object.assign(node.style, { translate: `${shifts[i]}px`, scale }));
  return true;
}

// Two rows of words. One that still collides waits for a closer zoom.
function stagger(labels) {
  const ends = [-Infinity, -Infinity];
  for (const { node, centre, width } of labels) {
    const row = ends.findIndex((end) => end <= centre - 0.4 * width);
    if (row < 0) node.style.visibility = "hidden";
    else ends[row] = centre + 0.4 * width;
    Object.assign(node.style, { translate: `0 ${row ? 8 : -8}px`, scale: 0.8 });
  }
}
