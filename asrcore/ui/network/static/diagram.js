// The diagram of a network: a box for each layer, from the input down. See diagram.py.
const LANE = 7; // pixels between the arrows that pass by other layers
const POSITIVE = [230, 130, 0];
const NEGATIVE = [31, 131, 198];
const ARROWS = { forwards: "→", backwards: "←" };
const number = (value) => value.toLocaleString("en-US");

export default function ({ data, parentElement, setTriggerValue }) {
  // Streamlit calls this after every click. The diagram stays, with its scroll and its focus.
  const diagram = (parentElement.diagram ??= new Diagram(parentElement));
  diagram.report = (name) => setTriggerValue("layer", name);
  diagram.show(data);
  const resizing = new ResizeObserver(() => diagram.drawArrows());
  resizing.observe(diagram.scroller);
  const stopFollowing = followPlayhead((audio) => diagram.movePlayhead(audio));
  return () => {
    resizing.disconnect();
    stopFollowing();
  };
}

class Diagram {
  constructor(parent) {
    this.scroller = element("div", "scroller");
    this.scroller.role = "group";
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    this.total = element("span", "weights");
    const heads = ["title", "shape", "weights"].map((column, i) =>
      element("span", column, ["Layer", "steps × units", "weights"][i]),
    );
    this.more = element("span", "more", "↓ Scroll for more");
    this.scroller.addEventListener("scroll", () => this.showIfMore());
    const foot = element("div", "edge", this.more, this.total);
    parent.append(element("div", "diagram", element("div", "edge", ...heads), this.scroller, foot));
  }

  show({ label, boxes, chosen, thumbnail }) {
    const content = JSON.stringify(boxes);
    const isNewModel = label !== this.scroller.ariaLabel;
    if (isNewModel) this.open = new Set();
    if (isNewModel || content !== this.content) {
      Object.assign(this, { content, thumbnail, chosen });
      this.boxes = new Map(boxes.map((box) => [box.name, box]));
      this.lineage(chosen).slice(0, -1).forEach((group) => this.open.add(group.name));
      this.scroller.ariaLabel = label;
      const total = this.parts("").reduce((sum, box) => sum + box.weights, 0);
      this.total.textContent = `${number(total)} in all`;
      this.draw();
      if (isNewModel) this.scrollToChosen();
    }
    this.mark(chosen);
  }

  parts(group) {
    return [...this.boxes.values()].filter((box) => box.parent === group);
  }

  lineage(name) {
    return name ? [...this.lineage(this.boxes.get(name).parent), this.boxes.get(name)] : [];
  }

  draw() {
    this.buttons = new Map(); // of the boxes on show, in their order
    this.frames = new Map(); // the outline of each: its button, or all of an open group
    this.groups = [];
    this.scroller.replaceChildren(this.drawParts(""));
    this.drawArrows();
  }

  drawParts(group) {
    const rows = Map.groupBy(this.parts(group), (box) => box.row);
    const arrows = this.arrowsIn(group, [...rows.values()]);
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const body = element("div", "parts", svg);
    const lanes = Math.max(0, ...arrows.map((arrow) => arrow.lane));
    body.style.paddingLeft = `${lanes ? LANE * (lanes + 1) + 2 : 4}px`;
    for (const boxes of rows.values()) {
      body.append(element("div", "row", ...boxes.map((box) => this.drawBox(box))));
    }
    this.groups.push({ svg, arrows });
    return body;
  }

  // An arrow between neighbouring rows goes straight down (lane 0), and any other along the side.
  // One from outside the group starts at the group's own box, which is row -1.
  arrowsIn(group, rows) {
    const arrows = [];
    const rowOf = (box) => rows.findIndex((row) => row.includes(box));
    for (const to of rows.flat()) {
      const inGroup = (name) => this.lineage(name).find((box) => box.parent === group);
      for (const from of new Set(to.sources.map(inGroup))) {
        const arrow = { from, to, top: rowOf(from), bottom: rowOf(to), lane: 0 };
        const clashes = (it) => it.lane === arrow.lane && it.to !== to && it.bottom > arrow.top;
        if (arrow.bottom - arrow.top > 1) do arrow.lane++; while (arrows.some(clashes));
        arrows.push(arrow);
      }
    }
    return arrows;
  }

  drawBox(box) {
    const isOpen = this.open.has(box.name);
    const note = element("span", "note", ARROWS[box.note] ?? box.note);
    const text = element(
      "span",
      "text",
      element("span", "title", box.title, " ", note),
      element("span", "shape", box.shape.map(number).join(" × ")),
      element("span", "weights", box.weights ? number(box.weights) : ""),
    );
    const button = element("button", `box ${box.kind}`, text);
    button.dataset.layer = box.name;
    button.ariaLabel = `${box.title} ${box.note}, ${box.shape.join(" by ")}, ${box.weights} weights`;
    button.addEventListener("click", () => this.click(box));
    if (box.isGroup) button.ariaExpanded = isOpen;
    if (box.thumbnail && !isOpen) button.append(this.drawThumbnail(box));
    this.buttons.set(box.name, button);
    const frame = isOpen ? element("div", `group ${box.kind}`, button, this.drawParts(box.name)) : button;
    this.frames.set(box, frame);
    return frame;
  }

  // The size of a value is the opacity of its colour, which suits a light page and a dark one.
  drawThumbnail(box) {
    const [height, width] = this.thumbnail;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const image = new ImageData(width, height);
    Int8Array.from(atob(box.thumbnail), (byte) => byte.charCodeAt(0)).forEach((value, i) =>
      image.data.set([...(value > 0 ? POSITIVE : NEGATIVE), 2 * Math.abs(value)], 4 * i),
    );
    canvas.getContext("2d").putImageData(image, 0, 0);
    return element("span", "thumbnail", canvas);
  }

  drawArrows() {
    for (const { svg, arrows } of this.groups) {
      const origin = svg.getBoundingClientRect();
      const place = (box) => {
        const { left, top, width, height } = this.frames.get(box).getBoundingClientRect();
        const [x, y] = [left - origin.left, top - origin.top];
        return { left: x, right: x + width, top: y, bottom: y + height, width };
      };
      const header = { left: 0, right: origin.width, bottom: 0, width: origin.width };
      const paths = arrows.map(({ from, to, lane }) => {
        const [start, end] = [from ? place(from) : header, place(to)];
        if (!lane) {
          const x = (Math.max(start.left, end.left) + Math.min(start.right, end.right)) / 2;
          return `M${x} ${start.bottom} V${end.top - 1} m-3.5 -4 l3.5 4 l3.5 -4`;
        }
        const [x, y] = [LANE * lane - 2, end.top + 10];
        const leave = from ? `M${start.left} ${start.bottom - 6} H${x + 3} q-3 0 -3 3` : `M${x} 0`;
        return `${leave} V${y - 3} q0 3 3 3 H${end.left - 1} m-4 -3.5 l4 3.5 l-4 3.5`;
      });
      svg.innerHTML = `<path d="${paths.join(" ")}"/>`;
    }
    this.showIfMore();
  }

  showIfMore() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    this.more.style.visibility = scrollHeight - scrollTop - clientHeight > 8 ? "" : "hidden";
  }

  // A click opens a group. A click on a group that is both chosen and open closes it.
  click(box) {
    const closes = box.name === this.chosen && this.open.has(box.name);
    if (box.isGroup) this.setOpen(box, !closes);
    this.choose(box.name);
  }

  press(event) {
    const names = [...this.buttons.keys()];
    const box = this.boxes.get(event.target.dataset.layer);
    const at = names.indexOf(box?.name);
    const moves = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: names.length - 1 };
    if (event.key in moves) this.choose(names[moves[event.key]] ?? this.chosen);
    else if (event.key === "ArrowRight" && box?.isGroup) this.setOpen(box, true);
    else if (event.key === "ArrowLeft" && this.open.has(box?.name)) this.setOpen(box, false);
    else if (event.key === "ArrowLeft" && box?.parent) this.choose(box.parent);
    else return;
    event.preventDefault();
  }

  setOpen(box, isOpen) {
    this.open[isOpen ? "add" : "delete"](box.name);
    this.draw();
    this.mark(this.chosen);
    this.buttons.get(box.name).focus({ preventScroll: true });
    const frame = this.frames.get(box).getBoundingClientRect();
    const view = this.scroller.getBoundingClientRect();
    const hidden = Math.min(frame.bottom - view.bottom + 8, frame.top - view.top - 8);
    if (hidden > 0) this.scroller.scrollBy({ top: hidden, behavior: "smooth" });
  }

  choose(name) {
    if (name !== this.chosen) this.report(name);
    this.mark(name);
    this.buttons.get(name).focus();
  }

  // Tab stops only at the chosen box, and the arrow keys go on from there.
  mark(chosen) {
    this.chosen = chosen;
    const shown = this.lineage(chosen).findLast((box) => this.buttons.has(box.name)).name;
    for (const [name, button] of this.buttons) {
      button.ariaCurrent = name === shown;
      button.tabIndex = name === shown ? 0 : -1;
    }
  }

  scrollToChosen() {
    const box = this.buttons.get(this.chosen).getBoundingClientRect();
    const view = this.scroller.getBoundingClientRect();
    this.scroller.scrollTop += box.bottom > view.bottom ? box.top - view.top - view.height / 2 : 0;
  }

  movePlayhead(audio) {
    const share = audio?.currentTime / audio?.duration;
    this.scroller.style.setProperty("--playhead", share ? `${100 * share}%` : "-10px");
  }
}
