// Returns a line for each text on the page that is cut off, overprinted, tiny or left out.
() => {
  const SLACK = 1.5; // pixels
  const SMALLEST = 9.5; // pixels of font size; an equation's indices may be smaller
  const INK = 0.7; // of the font size: a line's box is much taller than its letters
  const NOT_FOR_READING = "style, script, option, textarea, canvas, title, .katex-mathml, .hoverlayer, #js-plotly-tester";
  const SCROLLS_SIDEWAYS = ".asr-chart-scroller, [role=tablist], pre, [data-testid=stTable] *";

  const parent = (node) => node.parentElement ?? node.getRootNode().host;
  const ancestors = (node) => (node ? [node, ...ancestors(parent(node))] : []);
  const quote = (text) => `“${text.trim().replace(/\s+/g, " ").slice(0, 40)}”`;

  function* textNodes(root) {
    for (const node of (root.shadowRoot ?? root).childNodes) {
      if (node.nodeType === Node.TEXT_NODE && /[^\s\u200b\u2060]/.test(node.data)) yield node;
      else if (node.nodeType === Node.ELEMENT_NODE && !node.matches(NOT_FOR_READING)) yield* textNodes(node);
    }
  }

  function corners({ x, y, width, height }, size, matrix = new DOMMatrix()) {
    const [top, bottom] = [-1, 1].map((side) => y + height / 2 + (side * INK * size) / 2);
    const points = [[x, top], [x + width, top], [x + width, bottom], [x, bottom]];
    return points.map(([x, y]) => new DOMPoint(x, y).matrixTransform(matrix));
  }

  function bounds(points) {
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
  }

  // The outline of each line of a text. One in a figure may be turned or scaled.
  function outlines(node) {
    const element = parent(node);
    const ownSize = parseFloat(getComputedStyle(element).fontSize);
    const owner = element.closest("tspan.line, text, .katex") ?? node;
    const matrix = element.closest("text")?.getScreenCTM();
    const size = ownSize * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
    if (matrix?.b) return [{ owner, size, points: corners(owner.getBBox(), ownSize, matrix) }];
    const range = document.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()].map((line) => ({ owner, size, points: corners(line, size) }));
  }

  // The boxes outside which an element is not drawn, from the nearest outwards.
  function* windows(element) {
    for (const frame of ancestors(element)) {
      const style = getComputedStyle(frame);
      const clip = style.clipPath.match(/#([^")]+)/);
      const shape = clip && document.getElementById(clip[1])?.firstElementChild;
      if (shape) {
        const { x, y, width, height } = shape.getBBox();
        const box = bounds(corners({ x, y, width, height }, height / INK, frame.getScreenCTM()));
        yield { frame, box, x: "axis", y: "axis" };
      } else if (style.overflow !== "visible" && !["inline", "contents"].includes(style.display)) {
        if (frame instanceof SVGElement && !(frame instanceof SVGSVGElement)) continue;
        yield { frame, box: frame.getBoundingClientRect(), x: style.overflowX, y: style.overflowY };
      }
      if (style.position === "fixed") return;
    }
  }

  const meet = (a, b) => ({
    left: Math.max(a.left, b.left), right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom),
  });
  const isEmpty = (box, slack = 0) => box.right - box.left <= slack || box.bottom - box.top <= slack;

  // Returns "cut off", "whole", or "away" for a text that is out of sight on purpose.
  function follow(text, element) {
    let { box } = text;
    for (const { frame, box: outer, x, y } of windows(element)) {
      if (isEmpty(outer, 2) || (x === "axis" && isEmpty(meet(box, outer)))) return "away";
      const isWider = box.left < outer.left - SLACK || box.right > outer.right + SLACK;
      const isTaller = box.top < outer.top - SLACK || box.bottom > outer.bottom + SLACK;
      const scrollsDown = ["auto", "scroll"].includes(y) && frame.scrollHeight > frame.clientHeight;
      const scrollsAcross = ["auto", "scroll"].includes(x) && frame.matches(SCROLLS_SIDEWAYS);
      if ((isWider && x !== "visible" && !scrollsAcross) || (isTaller && y !== "visible" && !scrollsDown)) {
        return "cut off";
      }
      if (!scrollsDown && !scrollsAcross) continue;
      text.scroller ??= frame;
      if (frame.dataset.testid !== "stMain") text.inSight = meet(text.inSight, outer);
      box = isEmpty(meet(box, outer)) ? outer : meet(box, outer); // it can be scrolled into sight
    }
    return "whole";
  }

  // Two convex outlines overlap unless the direction of some edge separates them.
  function overlap(a, b) {
    if (isEmpty(a.scroller === b.scroller ? meet(a.box, b.box) : meet(a.inSight, b.inSight), SLACK)) return false;
    return [a, b].flatMap(({ points: [p, q, r] }) => [[p, q], [q, r]]).every(([p, q]) => {
      const length = Math.hypot(q.x - p.x, q.y - p.y);
      const along = ({ x, y }) => (x * (q.x - p.x) + y * (q.y - p.y)) / length;
      const [first, second] = [a.points.map(along), b.points.map(along)];
      return Math.min(Math.max(...first) - Math.min(...second), Math.max(...second) - Math.min(...first)) > SLACK;
    });
  }

  const faults = new Set();
  for (const equation of document.querySelectorAll(".katex-display")) {
    const isDrawn = equation.firstChild.getBoundingClientRect().height > SMALLEST;
    if (equation.checkVisibility() && !isDrawn) faults.add(`left out: ${quote(equation.querySelector("annotation").textContent)}`);
  }
  const texts = [];
  for (const node of textNodes(document.querySelector("[data-testid=stMain]") ?? document.body)) {
    const element = parent(node);
    const isInFigure = element instanceof SVGElement;
    // Letters and phonemes may wait for a closer zoom, but words may not.
    if (element.closest("[data-crowded]") && /^[a-z']{2,}$/.test(node.data)) faults.add(`left out: ${quote(node.data)}`);
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (isInFigure && ancestors(element).some((it) => it.style?.display === "none")) continue;
    for (const text of outlines(node)) {
      text.inSight = text.box = bounds(text.points);
      text.name = quote(element.closest(".katex")?.querySelector("annotation")?.textContent ?? node.data);
      const fate = isEmpty(text.box) ? "away" : follow(text, element);
      if (fate === "cut off") faults.add(`cut off: ${text.name}`);
      if (fate !== "whole") continue;
      if (text.size < SMALLEST && !element.closest(".katex, sub, sup, tspan[dy]:not(.line)")) faults.add(`tiny: ${text.name}`);
      texts.push(text);
    }
  }
  texts.sort((a, b) => a.box.top - b.box.top);
  texts.forEach((a, i) => {
    for (let j = i + 1; j < texts.length && texts[j].box.top < a.box.bottom; j++) {
      const b = texts[j];
      if (a.owner !== b.owner && overlap(a, b)) faults.add(`overprinted: ${[a.name, b.name].sort().join(" and ")}`);
    }
  });
  return [...faults];
}
