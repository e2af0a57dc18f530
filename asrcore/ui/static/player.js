// Ties the audio element of a player to its plotly chart. See player.py.
export default function ({ parentElement }) {
  const root = parentElement.closest('[class*="st-key-asr-player-"]');
  const playhead = Object.assign(document.createElement("div"), { className: "asr-playhead" });
  const audio = () => root.querySelector("audio");
  let plot = null;
  let stopAt = Infinity;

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
    if (!plot || !audio() || !event.target.closest(".draglayer")) return;
    const { xaxis } = plot._fullLayout;
    const box = plot.getBoundingClientRect();
    const time = xaxis.p2l(event.clientX - box.left - xaxis._offset);
    const segment = segmentAt(time, event.clientY - box.top);
    audio().currentTime = Math.max(0, (segment?.[0] ?? time) - offset());
    stopAt = segment ? segment[1] - offset() : Infinity;
    if (segment) audio().play();
  }

  // Labels that collide take two rows. Those that still collide wait for a closer zoom.
  function spreadLabels() {
    const tiers = [...plot.querySelectorAll(".scatterlayer .trace")].map((trace) =>
      [...trace.querySelectorAll(".textpoint")].map((node) => [node, node.getBoundingClientRect()]),
    );
    for (const labels of tiers) {
      const ends = [-Infinity, -Infinity];
      const rows = labels.map(([node, box]) => {
        const gap = node.textContent.length > 1 ? 4 : 0;
        const row = ends.findIndex((end) => end + gap <= box.left);
        if (row >= 0) ends[row] = box.right;
        return row;
      });
      const shift = rows.includes(1) ? 8 : 0;
      labels.forEach(([node], i) => {
        node.style.visibility = rows[i] < 0 ? "hidden" : "";
        node.style.translate = `0 ${rows[i] === 1 ? shift : -shift}px`;
      });
    }
  }

  function redraw() {
    spreadLabels();
    drawPlayhead();
  }

  // Streamlit draws the chart later than this script runs, and may replace it.
  function findPlot() {
    const found = root.querySelector(".js-plotly-plot");
    if (found === plot || !found?.on) return;
    plot = found;
    plot.on("plotly_afterplot", redraw);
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
