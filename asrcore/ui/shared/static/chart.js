// Draws a plotly figure, and updates it in place. See charts.py.
import { arrangeLabels } from "./labels.js";
import { Player } from "./player.js";
import { savePng, saveSvg } from "./save.js";
import { themeOf } from "./theme.js";

const CONFIG = { displayModeBar: false, showTips: false, showAxisDragHandles: false, doubleClick: false };
const PHONE = matchMedia("(max-width: 700px)");
// The least pixels for a second of sound. A phone scrolls anyway, so its labels get more room.
const A_SECOND = { phone: 110, screen: 46 };
const charts = new WeakMap();

export default function ({ parentElement, data }) {
  if (!charts.has(parentElement)) charts.set(parentElement, new Chart(parentElement));
  const chart = charts.get(parentElement);
  chart.show(data);
  return () => parentElement.isConnected || chart.remove();
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class Chart {
  #drawn = []; // what the last drawing was made from
  #drawing = Promise.resolve();
  #zoomOuts = 0;
  #isZoomedOut = false;
  #wasDragged = false;

  constructor(parent) {
    this.root = add(parent, "div", { className: "asr-chart" });
    this.scroller = add(this.root, "div", { className: "asr-chart-scroller" });
    this.plot = add(this.scroller, "div");
    const tools = add(this.root, "div", { className: "asr-chart-tools" });
    this.hint = add(tools, "span");
    this.zoomButton = add(tools, "button", { textContent: "Zoom out", hidden: true, onclick: () => this.#zoomOut() });
    for (const [kind, save] of [["SVG", saveSvg], ["PNG", savePng]]) {
      const onclick = () => save(this.plot, this.#fileName(), this.theme.layout.hoverlabel.bgcolor);
      add(tools, "button", { textContent: `↓ ${kind}`, title: `Download this figure as ${kind}`, onclick });
    }
    this.plot.addEventListener("click", (event) => this.#showValue(event));
    this.scroller.addEventListener("scroll", () => {
      this.plot.style.setProperty("--scrolled", `${this.scroller.scrollLeft}px`);
    });
    this.sizes = new ResizeObserver(() => this.#redraw());
    this.sizes.observe(this.root);
  }

  show(data) {
    if (data.figure !== this.data?.figure) this.#isZoomedOut = false;
    this.data = data;
    this.theme = themeOf(this.root);
    this.#redraw();
  }

  remove() {
    this.sizes.disconnect();
    this.player?.remove();
    this.#drawing.then(() => Plotly.purge(this.plot));
  }

  // Scroll sideways, if that is needed to see this value of x.
  reveal(x) {
    const { xaxis } = this.plot._fullLayout;
    const { scrollLeft, clientWidth } = this.scroller;
    const place = xaxis._offset + xaxis.d2p(x);
    if (Math.abs(place - scrollLeft - clientWidth / 2) > 0.35 * clientWidth) {
      this.scroller.scrollLeft = place - clientWidth / 2;
    }
  }

  // Drawings take turns. One that finds nothing new does nothing.
  #redraw() {
    this.root.ariaBusy = "true";
    const drawing = this.#drawing.then(() => this.#draw()).catch(console.error);
    this.#drawing = drawing;
    drawing.then(() => drawing === this.#drawing && (this.root.ariaBusy = "false"));
  }

  async #draw() {
    const { font } = this.theme.layout;
    await document.fonts.load(`${font.size}px ${font.family}`); // labels are placed by their widths
    const room = this.root.clientWidth;
    const inputs = [this.data.figure, room, PHONE.matches, font.color, this.#zoomOuts];
    if (!room || inputs.every((input, i) => input === this.#drawn[i])) return;
    this.#drawn = inputs;

    const { data, layout } = JSON.parse(this.data.figure);
    if (this.#isZoomedOut && wholeRange(layout)) layout.xaxis.range = wholeRange(layout);
    layout.uirevision &&= `${layout.uirevision} ${this.#zoomOuts}`;
    layout.template = this.theme;
    layout.width = Math.max(room, this.#leastWidth(layout));
    this.plot.style.width = `${layout.width}px`;
    this.#wasDragged = false;
    const isNew = !this.plot.layout;
    await Plotly.react(this.plot, data, layout, CONFIG);
    if (isNew) this.#listen();
    this.#finish();
    const line = layout.shapes?.find((it) => it.type === "line" && it.yref === "paper" && it.x0 === it.x1);
    const inView = line?.x0;
    if (inView !== undefined && layout.width > room) this.reveal(inView);
  }

  #leastWidth({ xaxis }) {
    const { leastWidth, phoneWidth, isPlayer } = this.data;
    const seconds = isPlayer ? Math.ceil(xaxis.range[1] - xaxis.range[0]) : 0;
    if (PHONE.matches) return Math.max(leastWidth, phoneWidth, A_SECOND.phone * seconds);
    return Math.max(leastWidth, A_SECOND.screen * seconds);
  }

  #listen() {
    this.plot.on("plotly_relayout", (change) => {
      this.#wasDragged ||= Object.keys(change).some((key) => key.includes(".range"));
      this.#finish();
    });
    this.plot.on("plotly_restyle", () => this.#finish());
    this.plot.on("plotly_doubleclick", () => setTimeout(() => this.#zoomOut()));
    if (this.data.isPlayer) this.player = new Player(this);
  }

  #finish() {
    const isCrowded = arrangeLabels(this.plot);
    const { layout } = this.plot;
    const [whole, shown] = [wholeRange(layout), layout.xaxis?.range];
    const isNarrowed = whole && shown[1] - shown[0] < 0.999 * (whole[1] - whole[0]);
    this.zoomButton.hidden = !(whole ? isNarrowed : this.#wasDragged);
    if (layout.width > this.root.clientWidth) this.hint.textContent = "Scroll sideways ↔";
    else this.hint.textContent = isCrowded ? "Zoom in for every label" : "";
    this.player?.drawPlayhead();
  }

  #zoomOut() {
    this.#isZoomedOut = true;
    this.#zoomOuts += 1;
    this.#redraw();
  }

  // A finger cannot hover, so a tap shows the nearest value.
  #showValue(event) {
    if (!matchMedia("(pointer: coarse)").matches || event.target.closest(".infolayer")) return;
    const box = this.plot.getBoundingClientRect();
    Plotly.Fx.unhover(this.plot);
    for (const [subplot, { xaxis, yaxis }] of Object.entries(this.plot._fullLayout._plots)) {
      const xpx = event.clientX - box.left - xaxis._offset;
      const ypx = event.clientY - box.top - yaxis._offset;
      if (xpx < 0 || xpx > xaxis._length || ypx < 0 || ypx > yaxis._length) continue;
      for (const hovermode of ["closest", "x"]) {
        Plotly.Fx.unhover(this.plot); // or plotly would put off a second hover so soon
        Plotly.Fx.hover(this.plot, { xpx, ypx, hovermode }, subplot);
        const label = this.plot.querySelector(".hoverlayer > g");
        if (label) return label.scrollIntoView({ block: "nearest", inline: "nearest" });
      }
    }
  }

  // Such as "ctc-the-beam-lattice": the page, the open tabs, and the figure's own name.
  #fileName() {
    const parts = [this.data.name];
    for (let node = this.root; (node = node.parentElement?.closest("[role=tabpanel]")); ) {
      parts.unshift(document.getElementById(node.getAttribute("aria-labelledby")).textContent.toLowerCase());
    }
    parts.unshift(location.pathname.split("/").pop() || "transcribe");
    const names = parts.map((part) => part.replace(/['’]/g, "").replace(/[^\p{L}\p{M}\p{N}.]+/gu, "-"));
    return [...new Set(names)].join("-");
  }
}

function wholeRange({ xaxis }) {
  return xaxis?.maxallowed === undefined ? null : [xaxis.minallowed, xaxis.maxallowed];
}
