// Draws the rows. The right edge is now, so the gap beside a row is its delay.

const KEPT_SECONDS = 14;
const GUTTER = 40;
const TITLE = 20;
const TIER = 24;

class Scope {
  rows = [];

  constructor(canvas) {
    this.canvas = canvas;
    this.clear();
  }

  clear() {
    this.tracks = {}; // name -> { at: the number of its first frame, bytes }
    this.peaks = []; // [start, end, peak] of each block of sound
    this.lines = [];
    this.openFrom = null; // where the speech began that no second pass has read yet
  }

  addSound(start, end, pcm) {
    this.peaks.push([start, end, pcm.reduce((peak, x) => Math.max(peak, Math.abs(x)), 0)]);
    while (this.peaks[0][1] < end - KEPT_SECONDS) this.peaks.shift();
  }

  addPiece(piece) {
    for (const row of this.rows.filter((row) => row.hop)) {
      const cells = row.cells ?? 1;
      const { at, bytes } = piece[row.track];
      const track = (this.tracks[row.track] ??= { at, bytes: new Uint8Array() });
      const held = track.bytes.length / cells;
      const fresh = Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0));
      if (at + fresh.length / cells <= track.at + held) continue;
      const joined = new Uint8Array((at - track.at) * cells + fresh.length);
      joined.set(track.bytes.subarray(0, joined.length));
      joined.set(fresh, joined.length - fresh.length);
      const old = Math.max(joined.length / cells - Math.round(KEPT_SECONDS / row.hop), 0);
      this.tracks[row.track] = { at: track.at + old, bytes: joined.subarray(old * cells) };
    }
  }

  // Up to when every live row is filled in.
  get shownUntil() {
    const ends = this.rows.filter((row) => row.hop).map(({ track, hop, cells }) => {
      const { at, bytes } = this.tracks[track] ?? { at: 0, bytes: [] };
      return (at + bytes.length / (cells ?? 1)) * hop;
    });
    return Math.min(...ends);
  }

  draw(now) {
    const { canvas } = this;
    const posteriors = Math.min(Math.max(innerHeight - 600, 145), 290); // so that a projector shows all
    const heights = this.rows.map((row) => ({ sound: 30, features: 60, posteriors })[row.track] ?? TIER);
    const width = canvas.clientWidth;
    const height = heights.reduce((sum, h) => sum + h + TITLE, TITLE);
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) {
      [canvas.width, canvas.height] = size;
      canvas.style.height = `${height}px`;
    }
    const style = getComputedStyle(canvas);
    const theme = (name) => style.getPropertyValue(`--st-${name}`);
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.imageSmoothingEnabled = false;
    pen.textBaseline = "middle";
    const write = (text, x, y, font, align = "left") => {
      Object.assign(pen, { font: `${font} ${style.fontFamily}`, textAlign: align, fillStyle: style.color });
      pen.fillText(text, x, y);
    };
    const pixelsASecond = width > 600 ? 200 : 110;
    const x = (time) => width - (now - time) * pixelsASecond;
    const since = now - (width - GUTTER) / pixelsASecond;

    let top = TITLE;
    this.rows.forEach((row, i) => {
      const h = heights[i];
      write(row.title, GUTTER, top - 9, "600 13px");
      if (!row.hop && row.track !== "sound" && width > 500) {
        write("waits for the pause", width, top - 9, "13px", "right");
      }
      row.names?.forEach((name, j) => {
        const crowded = h / row.cells < 9;
        if (crowded && j > 0 && j < 3) return;
        write(name, GUTTER - 4 - 11 * (crowded && j % 2), top + ((j + 0.5) * h) / row.cells, "10px", "right");
      });
      pen.save();
      pen.beginPath();
      pen.rect(GUTTER, top, width - GUTTER, h);
      pen.clip();
      pen.fillStyle = theme("secondary-background-color");
      pen.fill();
      const place = { pen, x, top, h, since, write };
      if (row.cells) this.drawHeatmap(row, place, theme);
      else if (row.hop) drawBoxes(this.runs(row), row, place);
      else if (row.track === "sound") this.drawSound(row, place);
      else this.drawSecondPass(row, place, now);
      pen.restore();
      top += h + TITLE;
    });
    for (let second = Math.max(Math.ceil(since), 0); second < now - 0.07; second++) {
      write(`${second} s`, x(second), height - 9, "12px", "center");
    }
  }

  drawSound(row, { pen, x, top, h, since }) {
    const loudest = Math.max(1000, ...this.peaks.map(([, , peak]) => peak));
    pen.fillStyle = row.colour;
    for (const [start, end, peak] of this.peaks.filter(([, end]) => end > since)) {
      const size = Math.max((h * peak) / loudest, 1);
      pen.fillRect(x(start), top + (h - size) / 2, x(end) - x(start) + 0.5, size);
    }
  }

  drawHeatmap(row, { pen, x, top, h }, theme) {
    const track = this.tracks[row.track];
    const frames = track ? track.bytes.length / row.cells : 0;
    if (!frames) return;
    const colours = palette(theme(row.names ? "chart-sequential-colors" : "chart-diverging-colors"));
    if (track.colours !== colours) {
      const image = new ImageData(frames, row.cells);
      const pixels = new Uint32Array(image.data.buffer);
      for (let cell = 0; cell < row.cells; cell++) {
        const y = row.names ? cell : row.cells - 1 - cell;
        for (let t = 0; t < frames; t++) pixels[y * frames + t] = colours[track.bytes[t * row.cells + cell]];
      }
      const sheet = (SHEETS[row.track] ??= document.createElement("canvas"));
      if (sheet.width < frames || sheet.height !== row.cells) {
        Object.assign(sheet, { width: Math.ceil(KEPT_SECONDS / row.hop), height: row.cells });
      }
      sheet.getContext("2d").putImageData(image, 0, 0);
      track.colours = colours;
    }
    const [left, right] = [track.at, track.at + frames].map((frame) => x(frame * row.hop));
    pen.drawImage(SHEETS[row.track], 0, 0, frames, row.cells, left, top, right - left, h);
  }

  runs({ track, hop, labels }) {
    const { at, bytes } = this.tracks[track] ?? { bytes: [] };
    const runs = [];
    bytes.forEach((label, t) => {
      if (label !== bytes[t - 1]) runs.push([(at + t) * hop, 0, labels[label]]);
      runs.at(-1)[1] = (at + t + 1) * hop;
    });
    return runs.filter(([, , label]) => label);
  }

  drawSecondPass(row, place, now) {
    const recent = this.lines.slice(-20);
    drawBoxes(recent.flatMap((line) => line[row.track] ?? []), row, place);
    const from = recent.find((line) => !line.words)?.start ?? this.openFrom;
    if (from === null) return;
    const { pen, x, top, h } = place;
    pen.strokeStyle = row.colour;
    pen.setLineDash([5, 4]);
    const left = Math.max(x(from), 0);
    pen.strokeRect(left, top + 1.5, x(now) - left + 2, h - 3);
  }
}

function drawBoxes(boxes, { colour, track }, { pen, x, top, h, since, write }) {
  const visible = boxes.filter(([, end]) => end > since);
  pen.fillStyle = `${colour}55`;
  for (const [start, end] of visible) pen.fillRect(x(start), top, x(end) - x(start) - 1, h);
  let free = -Infinity; // labels that would collide are nudged, and past that left out
  write("", 0, 0, "600 13px");
  for (const [start, end, label] of visible) {
    const { width } = pen.measureText(label);
    const left = Math.max((x(start) + x(end) - width) / 2, free);
    if (left > x(end)) continue;
    pen.fillText(label, left, top + h / 2 + 1);
    free = left + width + (track === "letters" ? 0 : 5);
  }
}

const SHEETS = {};
const PALETTES = {};

// 256 pixels along a comma-separated list of colours.
function palette(list) {
  if (!PALETTES[list]) {
    const pen = new OffscreenCanvas(256, 1).getContext("2d");
    const colours = list.split(",");
    pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0);
    colours.forEach((colour, i) => pen.fillStyle.addColorStop(i / (colours.length - 1), colour.trim()));
    pen.fillRect(0, 0, 256, 1);
    PALETTES[list] = new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer);
  }
  return PALETTES[list];
}
