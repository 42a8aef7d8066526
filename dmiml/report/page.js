// Names reach the document only as text nodes and attribute values, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const styles = new Map(data.styles);
const hidden = new Set();
const tip = byId("tip");

const MARGIN = { left: 50, right: 12, top: 8, bottom: 36 };
const TIP_LINES = 12;
const MARKERS = {
  o: "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0",
  s: "m-2.7 -2.7h5.4v5.4h-5.4z",
  "^": "m0 -3.5l3.3 6h-6.6z",
  D: "m0 -3.6l3.6 3.6l-3.6 3.6l-3.6 -3.6z",
  v: "m0 3.5l3.3 -6h-6.6z",
};

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => furnish(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const through = (points) => "M" + points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L");
const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));

function stroke(method, points, marked) {
  const { colour, dashes, marker, filled } = styles.get(method);
  const pattern = dashes.map((length) => 1.5 * length).join(" ") || "none";
  const marks = marker ? marked.map((point) => through([point]) + MARKERS[marker]).join("") : "";
  return svg(
    "g",
    { stroke: colour, "data-method": method },
    svg("path", { d: through(points), fill: "none", "stroke-width": 1.5, "stroke-dasharray": pattern }),
    svg("path", { d: marks, fill: filled ? colour : "white" }),
  );
}
const key = (method) => svg("svg", { class: "key" }, stroke(method, [[0, 6], [38, 6]], [[19, 6]]));

// A linear scale from values to pixels, with round ticks.
function scale(low, high, from, to, leastStep) {
  const pad = (high - low) * 0.04 || leastStep / 2;
  [low, high] = [low - pad, high + pad];
  const rough = Math.max((high - low) / 7, leastStep);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(n * step);
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  const place = (value) => from + ((value - low) / (high - low)) * (to - from);
  return Object.assign(place, { ticks: ticks.map((tick) => [place(tick), tick.toFixed(digits)]) });
}

function chart(panel, width) {
  const height = Math.min(Math.max(0.62 * width, 230), 400);
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Curves on ${panel.title}` });
  const text = (x, y, anchor, words) => root.append(svg("text", { x, y, "text-anchor": anchor }, words));
  const { counts } = panel;
  const lines = panel.lines.filter((line) => !hidden.has(line.method));
  const flat = { method: data.baseline, mean: counts.map(() => panel.baseline), std: null };
  const shown = hidden.has(data.baseline) || panel.baseline === null ? lines : [...lines, flat];
  if (!shown.length || !counts.length) {
    text(width / 2, height / 2, "middle", counts.length ? "Every method is hidden." : "n/a");
    return root;
  }

  const edge = (line, side) => line.mean.map((mean, i) => mean + side * (line.std?.[i] ?? 0));
  const extreme = (pick, side) => shown.flatMap((line) => edge(line, side)).reduce((a, b) => pick(a, b));
  const x = scale(counts[0], counts.at(-1), left, right, 1);
  const y = scale(extreme(Math.min, -1), extreme(Math.max, 1), bottom, top, 1e-4);
  const points = (values) => values.map((value, i) => [x(counts[i]), y(value)]);
  for (const [at, words] of y.ticks) {
    root.append(svg("path", { d: `M${left} ${at}H${right}`, stroke: "#e6e6e6" }));
    text(left - 6, at + 4, "end", words);
  }
  for (const [at, words] of x.ticks) text(at, bottom + 15, "middle", words);
  text((left + right) / 2, height - 4, "middle", "Number of features");
  root.append(svg("path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "#59636e", fill: "none" }));

  const gap = Math.max(Math.floor(counts.length / 6), 1);
  for (const line of lines.filter((line) => line.std)) {
    const d = through([...points(edge(line, 1)), ...points(edge(line, -1)).reverse()]);
    root.append(svg("path", { d, fill: styles.get(line.method).colour, opacity: lines.length > 10 ? 0.05 : 0.15 }));
  }
  lines.forEach((line, place) => {
    const [all, first] = [points(line.mean), Math.floor((place * gap) / lines.length)];
    root.append(stroke(line.method, all, all.filter((_, i) => i % gap === first)));
  });
  if (shown.includes(flat)) root.append(stroke(flat.method, [left, right].map((at) => [at, y(panel.baseline)]), []));

  const cursor = root.appendChild(svg("path", { stroke: "#59636e", fill: "none" }));
  root.onpointermove = root.onpointerdown = (event) => {
    const box = root.getBoundingClientRect();
    const i = nearest([...counts.keys()], (i) => Math.abs(x(counts[i]) - (event.clientX - box.left)));
    const distance = (line) => Math.abs(y(line.mean[i]) - (event.clientY - box.top));
    const near = [...shown].sort((a, b) => distance(a) - distance(b)).slice(0, TIP_LINES);
    const ring = through([[x(counts[i]), y(near[0].mean[i])]]) + MARKERS.o;
    cursor.setAttribute("d", `M${x(counts[i])} ${top}V${bottom}${ring}`);
    const more = near.length < shown.length ? `, the ${near.length} nearest curves` : "";
    showTip(event, `${counts[i]} feature${counts[i] > 1 ? "s" : ""}${more}`, near, i);
  };
  root.onpointerleave = (event) => {
    cursor.removeAttribute("d");
    tip.hidden = event.pointerType !== "touch"; // a finger leaves as soon as it has tapped
  };
  return root;
}

function showTip(event, heading, lines, i) {
  const row = (line) =>
    html(
      "div",
      { class: line === lines[0] ? "nearest" : "" },
      key(line.method),
      html("span", {}, line.method),
      line.mean[i].toFixed(4) + (line.std ? ` (${line.std[i].toFixed(4)})` : ""),
    );
  tip.replaceChildren(html("b", {}, heading), ...[...lines].sort((a, b) => b.mean[i] - a.mean[i]).map(row));
  tip.hidden = false;
  tip.style.left = 0; // so that it is measured at its full width
  const beside = (at, size, room) => `${Math.max(at + 16 + size < room ? at + 16 : at - 16 - size, 4)}px`;
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
}

function draw() {
  const metric = byId("metric").value;
  for (const part of document.querySelectorAll("[data-metric]")) part.hidden = part.dataset.metric !== metric;
  const boxes = data.panels[metric].map((panel) => html("div", { class: "panel" }, html("h3", {}, panel.title)));
  const area = byId("panels");
  area.style.minHeight = `${area.offsetHeight}px`; // or the page would jump while the boxes are empty
  area.replaceChildren(...boxes);
  const width = boxes[0].clientWidth;
  boxes.forEach((box, place) => box.append(chart(data.panels[metric][place], width)));
  area.style.minHeight = "";
  tip.hidden = true;
}

function show(methods, visible) {
  for (const method of methods) {
    hidden[visible ? "delete" : "add"](method);
    ticks.get(method).checked = visible;
  }
  draw();
}

const ticks = new Map([...styles.keys()].map((method) => [method, html("input", { type: "checkbox", checked: "" })]));
for (const [method, tick] of ticks) {
  tick.onchange = () => show([method], tick.checked);
  byId("legend").append(html("label", {}, tick, key(method), method));
}
byId("show-all").onclick = () => show(styles.keys(), true);
byId("hide-all").onclick = () => show(styles.keys(), false);
byId("metric").onchange = draw;
addEventListener("resize", draw);
addEventListener("scroll", () => (tip.hidden = true));
draw();
