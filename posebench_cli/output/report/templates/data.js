// The page's data. A row is one run's estimate of one image, and the rows come worst first.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const columns = data.columns.map(({ key, title, numbers, texts, indices }) => ({
  key,
  title,
  isText: texts !== undefined,
  values: texts ? indices.map((index) => texts[index]) : numbers.split(" ").map(Number),
}));
const valuesOf = (key) => columns.find((column) => column.key === key)?.values;
const names = valuesOf("name");
const groups = valuesOf("group");
const scores = valuesOf("score");
const times = valuesOf("time");
const allRows = names.map((_, row) => row);

const qualifiedName = (row) => `${groups[row]}:${names[row]}`;
const ownName = (row) => (data.hasScenes ? qualifiedName(row) : names[row]);
// A reader knows a trajectory's pose by its time. Its name is a stamp, which only the address needs.
function titleOf(row) {
  if (!times?.[row]) return ownName(row);
  return data.hasScenes ? `${groups[row]}: ${times[row]}` : times[row];
}

const methodLabel = (row) => data.methods[data.methodOfRow[row]].label;
const rowsNamed = (name) =>
  allRows.filter((row) => names[row] === name || qualifiedName(row) === name);
const imagesOf = (rows) => [...new Set(rows.map((row) => data.imageOfRow[row]))];

// For each method, a map from an image to the row of its middle run.
const middleRows = data.methods.map(() => new Map());
for (const row of allRows) {
  if (data.isMiddleRun[row]) middleRows[data.methodOfRow[row]].set(data.imageOfRow[row], row);
}

// The method whose map, bars or list this element is part of.
function methodAt(element) {
  const label = element.closest("[data-method]").dataset.method;
  return data.methods.findIndex((method) => method.label === label);
}

function cellText({ values }, row) {
  const value = values[row];
  if (Number.isNaN(value)) return "";
  return typeof value === "number" ? String(value).replace("Infinity", "inf") : value;
}

function rowsOfImage(image) {
  return middleRows.map((rows) => rows.get(image)).filter((row) => row !== undefined);
}

// The images that the first method solves and the second fails, and the filter's words for them.
function solvedAlone(solver, other) {
  const [first, second] = [data.methods[solver], data.methods[other]];
  const images = [];
  for (let image = 0; image < first.verdicts.length; image++) {
    if (first.verdicts[image] === "s" && second.verdicts[image] === "f") images.push(image);
  }
  return { name: `${first.label} solves, ${second.label} fails`, method: other, images };
}

// One row's record, as `packed_drawings.py` packs it. Pixels are counted from the middle of the frame.
function recordOf(row) {
  const bytes = Uint8Array.from(atob(data.records[row]), (letter) => letter.charCodeAt(0));
  const widened = Uint32Array.from(new Uint16Array(bytes.buffer), (half) => half << 16);
  const numbers = [...new Float32Array(widened.buffer)];
  const [width, height, focal] = numbers;
  const points = [];
  for (let start = 10; start < numbers.length; start += 4) {
    const [x, y, dx, dy] = numbers.slice(start, start + 4);
    points.push({ x, y, dx, dy });
  }
  return {
    width,
    height,
    focal,
    offset: numbers.slice(3, 6),
    turn: numbers.slice(6, 9),
    runnerUp: numbers[9],
    points,
  };
}
