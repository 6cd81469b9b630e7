// Small builders. Text enters the page only as text nodes and attributes, never as markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const thousands = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const significant = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const polyline = (points) =>
  `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(" ")}`;

// To 1, 2 or 5 times a power of ten.
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * ([5, 2].find((step) => step * power <= value) ?? 1)).toPrecision(1));
}

// For a drawing that is this many units wide.
function scaleBar(width, unit) {
  const length = roundDown(width / 4);
  return html(
    "div",
    { class: "scale-bar" },
    html("i", { style: `width: ${(100 * length) / width}%` }),
    ` ${length} ${unit}`,
  );
}

const imageHash = (row) =>
  `#image=${encodeURIComponent(ownName(row)).replace(/%2F|%3A/g, decodeURIComponent)}`;

function imageLink(row) {
  const target = { "data-image": data.imageOfRow[row], "data-method": methodLabel(row) };
  return html("a", { href: imageHash(row), title: ownName(row), ...target }, titleOf(row));
}
