// Keeps a figure's labels whole and apart, at any width and zoom. Only a browser knows their widths.
//
// A trace asks for it with `meta`: "row" for labels along the x axis, "names" for the names of
// points. An annotation named "heading" gives up its note if it has no room.
const FARTHEST = 20; // pixels that a label in a row may move from its place
// Lines and font sizes to try for a row, the most legible first.
const FITS = [[1, 99], [1, 14], [1, 13], [2, 14], [2, 13], [1, 12], [2, 12], [1, 11], [2, 11], [3, 11], [1, 10], [2, 10], [3, 10]];

// Returns whether some label had to be left out.
export function arrangeLabels(plot) {
  for (const node of plot.querySelectorAll(".asr-leader")) node.remove();
  for (const node of plot.querySelectorAll(".textpoint text, .annotation-text tspan")) {
    for (const name of ["transform", "data-crowded", "data-away"]) node.removeAttribute(name);
  }
  // Everything is measured before anything moves, so that the page is laid out once.
  const origin = plot.querySelector(".main-svg").getBoundingClientRect();
  const traces = [...plot.querySelectorAll(".scatterlayer .trace")].map((node) => measureTrace(plot, node, origin));
  const headings = measureHeadings(plot, origin);

  for (const { labels } of traces) labels.forEach(({ node, isAway }) => node.toggleAttribute("data-away", isAway));
  const inSight = ({ labels }) => labels.filter(({ isAway }) => !isAway);
  for (const row of traces.filter(({ kind }) => kind === "row")) arrangeRow(inSight(row), row.area);
  const named = traces.filter(({ kind }) => kind === "names");
  if (named.length) arrangeNames(named.flatMap(inSight), named[0].area);
  headings.forEach(fitHeading);
  return plot.querySelector(".textpoint [data-crowded]") !== null;
}

function measureTrace(plot, group, origin) {
  const { meta: kind, xaxis, yaxis } = group.__data__[0].trace;
  if (kind !== "row" && kind !== "names") return { labels: [] };
  const { xaxis: across, yaxis: up } = plot._fullLayout._plots[xaxis + yaxis];
  const area = { left: across._offset, top: up._offset };
  Object.assign(area, { right: area.left + across._length, bottom: area.top + up._length });
  const labels = [...group.querySelectorAll(".textpoint text")].map((node) => {
    const box = node.getBoundingClientRect();
    const { x, y } = node.parentNode.__data__;
    const point = { x: area.left + across.c2p(x), y: area.top + up.c2p(y) };
    return {
      node,
      point,
      isAway: point.x < area.left - 1 || point.x > area.right + 1 || point.y < area.top || point.y > area.bottom,
      x: box.left + box.width / 2 - origin.left,
      y: box.top + box.height / 2 - origin.top,
      width: box.width,
      size: parseFloat(node.style.fontSize),
      own: node.getBBox(),
    };
  });
  return { kind, area, labels };
}

// An SVG attribute, unlike a style, also holds in a downloaded figure.
function move({ node, own, ...label }, x, y, scale = 1) {
  const [middleX, middleY] = [own.x + own.width / 2, own.y + own.height / 2];
  const shift = [x - label.x + (1 - scale) * middleX, y - label.y + (1 - scale) * middleY];
  node.setAttribute("transform", `translate(${shift.map((it) => it.toFixed(1))}) scale(${scale.toFixed(3)})`);
}

// Deal the labels out over one, two or three lines. If none will do, some wait for a closer zoom.
function arrangeRow(labels, area) {
  if (!labels.length) return;
  const [{ y, size: fullSize }] = labels;
  const areLetters = labels.every(({ node }) => [...node.textContent].length < 2);
  const height = 2 * Math.min(y - area.top, area.bottom - y);
  const gap = areLetters ? 0.5 : 5;
  const fits = FITS.map(([lines, size]) => ({ lines, size: Math.min(size, fullSize) }))
    .filter(({ lines, size }) => lines === 1 || (!areLetters && lines * size <= height));
  const place = (label, x, line, { lines, size }) =>
    move(label, x, y + (line - (lines - 1) / 2) * Math.min(1.1 * size, height / lines), size / fullSize);
  const spans = (size) => labels.map((label) => ({ label, width: (label.width * size) / fullSize + gap }));

  for (const fit of fits) {
    const all = spans(fit.size);
    const lines = Array.from({ length: fit.lines }, (_, line) => all.filter((_, i) => i % fit.lines === line));
    if (!lines.every((line) => nudge(line, area))) continue;
    return lines.forEach((line, number) => line.forEach(({ label, x }) => place(label, x, number, fit)));
  }
  // Some of a word's letters would spell another word, so letters are shown all or none.
  const fit = fits.at(-1);
  const ends = Array(areLetters ? 0 : fit.lines).fill(area.left);
  for (const { label, width } of spans(fit.size)) {
    const line = ends.indexOf(Math.min(...ends));
    const x = Math.min(Math.max(label.x, ends[line] + width / 2), area.right - width / 2);
    if (x - width / 2 >= ends[line] - 0.01 && Math.abs(x - label.x) <= Math.max(FARTHEST, width / 2)) {
      place(label, x, line, fit);
      ends[line] = x + width / 2;
    } else label.node.toggleAttribute("data-crowded", true);
  }
}

// Give each span an `x`. Spans that touch join into a block, which is centred on where they
// want to be and stays inside the area. Returns false if any has to move far.
function nudge(spans, area) {
  const blocks = [];
  const start = ({ wanted, members, width }) =>
    Math.min(Math.max(wanted / members.length, area.left), area.right - width);
  for (const span of spans) {
    let block = { members: [span], width: span.width, wanted: span.label.x - span.width / 2 };
    while (blocks.length && start(blocks.at(-1)) + blocks.at(-1).width > start(block)) {
      const before = blocks.pop();
      block = {
        members: [...before.members, ...block.members],
        width: before.width + block.width,
        wanted: before.wanted + block.wanted - before.width * block.members.length,
      };
    }
    blocks.push(block);
  }
  for (const block of blocks) {
    let left = start(block);
    if (left < area.left) return false;
    for (const span of block.members) {
      span.x = left + span.width / 2;
      left += span.width;
    }
  }
  return spans.every(({ x, width, label }) => Math.abs(x - label.x) <= Math.max(FARTHEST, width / 2));
}

// Put each name at the nearest free place around its point, with a line to it if that is far.
function arrangeNames(labels, area) {
  const MARKER = 14;
  const taken = labels.map(({ point }) => ({ ...point, width: MARKER, height: MARKER }));
  const touch = (a, b) =>
    2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
  const isFree = (box) =>
    box.x - box.width / 2 >= area.left && box.x + box.width / 2 <= area.right &&
    box.y - box.height / 2 >= area.top && box.y + box.height / 2 <= area.bottom &&
    !taken.some((other) => touch(box, other));
  const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];

  for (const label of labels) {
    const { point, node } = label;
    const [width, height] = [label.width + 4, label.size + 1];
    const places = [0, 10, 20, 32, 46, 62, 80].flatMap((reach) =>
      SIDES.map(([across, down]) => {
        const end = { x: across * (MARKER / 2 + reach + 0.1), y: down * (MARKER / 2 + reach + 0.1) };
        const [x, y] = [point.x + end.x + (across * width) / 2, point.y + end.y + (down * height) / 2];
        return { x, y, width, height, end, reach };
      }),
    );
    const place = places.find(isFree);
    node.toggleAttribute("data-crowded", !place);
    if (!place) continue;
    taken.push(place);
    move(label, place.x, place.y);
    if (!place.reach) continue;
    const leader = document.createElementNS(node.namespaceURI, "path");
    leader.setAttribute("d", `M${point.x - area.left},${point.y - area.top}l${place.end.x},${place.end.y}`);
    leader.setAttribute("stroke", "#8a8f98");
    leader.classList.add("asr-leader");
    node.closest(".trace").prepend(leader);
  }
}

// A heading may run as far as the legend on its line, or else the figure's edge.
function measureHeadings(plot, origin) {
  const legends = [...plot.querySelectorAll(".infolayer > [class^=legend]")].map((it) => it.getBoundingClientRect());
  return [...plot.querySelectorAll(".infolayer .annotation")]
    .filter(({ dataset }) => plot.layout.annotations[dataset.index]?.name === "heading")
    .map((node) => {
      const text = node.querySelector(".annotation-text");
      const box = text.getBoundingClientRect();
      const middle = box.top + box.height / 2;
      const beside = legends.filter(({ top, bottom }) => top < middle && middle < bottom);
      const limit = Math.min(origin.right, ...beside.map(({ left }) => left));
      const note = text.children[1];
      const noteWidth = note?.getComputedTextLength() ?? 0;
      return { node, note, noteWidth, room: limit - box.right };
    });
}

// In a figure that scrolls sideways, style.css slides the heading along to keep it in sight.
function fitHeading({ node, note, noteWidth, room }) {
  note?.toggleAttribute("data-away", room < 0);
  node.dataset.heading = "";
  node.style.setProperty("--room", `${Math.max(0, room < 0 ? room + noteWidth : room)}px`);
}
