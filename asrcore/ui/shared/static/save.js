// Saves a figure as it is drawn on the page, with the part that is scrolled out of sight.
const SVG = "http://www.w3.org/2000/svg";
const PNG_SCALE = 3; // sharp on a slide or in print
const LARGEST_CANVAS = 16e6; // pixels, in Safari
const MARGIN = 8;

export async function saveSvg(plot, name, background) {
  save(new Blob([await svgText(plot, background)], { type: "image/svg+xml" }), `${name}.svg`);
}

export async function savePng(plot, name, background) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(await svgText(plot, background))}`;
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(LARGEST_CANVAS / (image.width * image.height)));
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [scale * image.width, scale * image.height];
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((png) => save(png, `${name}.png`));
}

// Plotly's own export draws the figure again, and so would undo the work of labels.js.
async function svgText(plot, background) {
  const [width, height] = [plot._fullLayout.width + 2 * MARGIN, plot._fullLayout.height + 2 * MARGIN];
  const svg = element("svg", { width, height, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}` });
  svg.appendChild(element("style")).textContent = await embeddedFont(plot._fullLayout.font.family);
  svg.append(element("rect", { x: -MARGIN, y: -MARGIN, width, height, fill: background }));
  for (const layer of plot.querySelectorAll(".main-svg > *")) svg.append(layer.cloneNode(true));
  for (const node of svg.querySelectorAll(".draglayer, .hoverlayer, .zoomlayer")) node.remove();
  for (const node of svg.querySelectorAll("[data-crowded], [data-away]")) node.setAttribute("visibility", "hidden");
  // Lines must grow with the rest when the picture is enlarged.
  for (const node of svg.querySelectorAll("[style*=vector-effect]")) node.style.removeProperty("vector-effect");
  return new XMLSerializer().serializeToString(svg);
}

// The labels were placed by their widths in the page's font, which a picture cannot fetch.
async function embeddedFont(family) {
  const rules = [...document.styleSheets].flatMap((sheet) => (isOurs(sheet) ? [...sheet.cssRules] : []));
  const face = rules.find(({ type, style }) => {
    if (type !== CSSRule.FONT_FACE_RULE || style.getPropertyValue("font-style") === "italic") return false;
    return family.includes(style.getPropertyValue("font-family").replaceAll('"', ""));
  });
  if (!face) return "";
  const [source, path] = face.cssText.match(/url\("(.*?)"\)/);
  const font = await fetch(new URL(path, face.parentStyleSheet.href ?? location.href));
  const reader = new FileReader();
  reader.readAsDataURL(await font.blob());
  await new Promise((read) => (reader.onload = read));
  return face.cssText.replace(source, `url("${reader.result}")`);
}

const isOurs = (sheet) => !sheet.href || sheet.href.startsWith(location.origin);

function element(tag, attributes = {}) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function save(blob, download) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
