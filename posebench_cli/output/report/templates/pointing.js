// Pointing at a stretch, a row, a camera or a moment marks it on the maps, the bars and the table.
// Maps, bars and stretches carry their first and last image.
const MAP_REACH = 5;
let resting = { span: [NaN, NaN], within: document }; // What is marked while nothing is pointed at.

const spanOf = ({ dataset }) => [
  Number(dataset.first ?? dataset.image),
  Number(dataset.last ?? dataset.image),
];

function holds(figure, image) {
  const [first, last] = spanOf(figure);
  return first <= image && image <= last;
}

function cellOfImage(map, image) {
  const start = 2 * (image - map.dataset.first);
  return data.cells[map.dataset.first].slice(start, start + 2);
}

// As in `stairs seq-01, frame 168`. It is empty in a scene that has no map.
function momentOf(image) {
  const sequence = data.sequences.findLast(({ first }) => first <= image);
  if (!sequence) return "";
  sequence.spelled ??= sequence.counts.split(" ");
  const count = sequence.spelled[image - sequence.first];
  return count ? [sequence.title, `${sequence.noun} ${count}`].filter(Boolean).join(", ") : "";
}

function markMap(map, first, last) {
  let path = "";
  for (let image = first; image <= last; image++) path += `M${cellOfImage(map, image).join(" ")}h0`;
  map.querySelector(".mark").setAttribute("d", path);
  map
    .querySelector(".pin")
    .setAttribute("d", first === last ? `${path}m-6 0h4m4 0h4m-6-6v4m0 4v4` : "");
}

function markBars(bars, first, last) {
  const [start, end] = spanOf(bars);
  const xOf = (image) => (bars.viewBox.baseVal.width * (image - start)) / (end + 1 - start);
  bars.querySelector(".mark").setAttribute("d", `M${xOf(first)} -99V99H${xOf(last + 1)}V-99z`);
}

function mark({ span: [first, last], within }) {
  for (const old of document.querySelectorAll(".mark[d], .pin[d]")) old.removeAttribute("d");
  for (const map of within.querySelectorAll(".map"))
    if (holds(map, first)) markMap(map, first, last);
  for (const bars of within.querySelectorAll(".bars svg"))
    if (holds(bars, first)) markBars(bars, first, last);
  for (const line of table.tBodies[0].rows) {
    line.classList.toggle("marked", first <= line.dataset.image && line.dataset.image <= last);
  }
  for (const link of document.querySelectorAll(".stretches a")) {
    link.classList.toggle("marked", within.contains(link) && holds(link, first));
  }
}

// Of the images that share a dot or a bar, the one that the method fails worst.
function worstOf(method, images) {
  const scoreOf = (image) => scores[middleRows[method].get(image)] || 0;
  return images.reduce(
    (worst, image) => (scoreOf(image) > scoreOf(worst) ? image : worst),
    images[0],
  );
}

function nearestOnMap(map, images, { x, y }) {
  const cells = images.map((image) => cellOfImage(map, image));
  const distances = cells.map((cell) => Math.hypot(cell[0] - x, cell[1] - y));
  const nearest = distances.reduce((a, b) => Math.min(a, b), MAP_REACH);
  return images.filter((_, index) => distances[index] === nearest);
}

function inBar(bars, images, { x }) {
  const [first, last] = spanOf(bars);
  const startOf = (bar) =>
    first + Math.floor((bar * (last + 1 - first)) / bars.viewBox.baseVal.width);
  const bar = Math.floor(x);
  return images.filter((image) => startOf(bar) <= image && image < startOf(bar + 1));
}

// A figure draws only the images that its own method is scored on, so no other answers.
function imageUnder({ target, clientX, clientY }) {
  const figure = target.closest(".map, .bars svg");
  if (!figure) return undefined;
  const rank = target.closest(".rank");
  if (rank) return Number(rank.dataset.image);
  const method = methodAt(figure);
  const point = new DOMPoint(clientX, clientY).matrixTransform(figure.getScreenCTM().inverse());
  const [first, last] = spanOf(figure);
  const spanned = Array.from({ length: last + 1 - first }, (_, index) => first + index);
  const drawn = spanned.filter((image) => data.methods[method].verdicts[image] !== "-");
  const choose = figure.matches(".map") ? nearestOnMap : inBar;
  return worstOf(method, choose(figure, drawn, point));
}

// While a sequence is pointed at and its map has scrolled away, a copy stands in the corner.
function showInset(strip) {
  const bars = strip?.querySelector("svg");
  const maps = bars ? [...document.querySelectorAll("#places .map")] : [];
  const map = maps.find(
    (each) => holds(each, spanOf(bars)[0]) && each.dataset.method === bars.dataset.method,
  );
  const isAway = map?.getBoundingClientRect().top < 0;
  byId("inset").replaceChildren(...(isAway ? [map.cloneNode(true)] : []));
}

let pointedAt = "";
function pointAt(event) {
  const image = event.type === "pointermove" ? imageUnder(event) : undefined;
  const holder = event.target.closest("a[data-first], [data-image]");
  const span = image === undefined ? holder && spanOf(holder) : [image, image];
  if (String(span) !== pointedAt) mark(span ? { span, within: document } : resting);
  pointedAt = String(span);
  showInset(span && event.target.closest("#places .strip"));
  const label = byId("pointer");
  label.hidden = image === undefined;
  if (label.hidden) return;
  label.textContent = momentOf(image);
  label.style.left = `${Math.min(event.clientX + 12, document.documentElement.clientWidth - label.offsetWidth)}px`;
  label.style.top = `${event.clientY + 18}px`;
}
document.addEventListener("pointermove", pointAt);
document.addEventListener("focusin", pointAt);
addEventListener("scroll", () => (byId("pointer").hidden = true));
