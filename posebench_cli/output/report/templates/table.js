// The table of images. Only one page of rows is ever in the document, which keeps it quick.
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const collator = new Intl.Collator("en", { numeric: true });
const tidy = (text) => text.toLowerCase().trim().replace(/\s+/g, " ");

const columns = data.columns.map(({ title, numbers, texts, indices }) => ({
  title,
  isText: texts !== undefined,
  values: texts ? indices.map((index) => texts[index]) : numbers.split(" ").map(Number),
}));
const valuesOf = (title) => columns.find((column) => column.title === title)?.values;
const [methods, names, groups] = ["method", "name", "group"].map(valuesOf);
const allRows = names.map((_, row) => row);
const textColumns = columns.filter((column) => column.isText);
const fullNames = (row) => [names[row], `${groups[row]}:${names[row]}`];
const knownNames = new Set(allRows.flatMap(fullNames));
const searchable = allRows.map((row) =>
  tidy([...fullNames(row), ...textColumns.map(({ values }) => values[row])].join(" ")));

// Phrases stand for exactly their rows: `hloc` is that method, and not also `hloc_sg`.
const phrases = [
  ...data.selections.map(({ name, methods, images }) => ({ name, methods, images: new Set(images) })),
  ...[...new Set(methods)].map((name) => ({ name, methods: [name] })),
].sort((a, b) => b.name.length - a.name.length);

// All that the table shows follows from this. It lives in the history, so Back restores it.
let state = { filter: "", sortedBy: null, descending: false, start: 0 };
let matching = allRows;

function filtered(text) {
  const name = text.trim();
  if (knownNames.has(name)) return allRows.filter((row) => fullNames(row).includes(name));
  let rest = ` ${tidy(text)} `;
  const chosen = [];
  for (const phrase of phrases) {
    const words = ` ${tidy(phrase.name)} `;
    if (rest.includes(words)) {
      chosen.push(phrase);
      rest = rest.replace(words, " ");
    }
  }
  const isIn = (phrase, row) =>
    (!methods || phrase.methods.includes(methods[row])) && (phrase.images?.has(data.images[row]) ?? true);
  const words = rest.split(" ");
  return allRows.filter((row) =>
    (!chosen.length || chosen.some((phrase) => isIn(phrase, row)))
    && words.every((word) => searchable[row].includes(word)));
}

function sorted(rows, { isText, values }, descending) {
  const compare = isText ? collator.compare : (a, b) => (a > b) - (a < b);
  const isEmpty = (row) => values[row] === "" || Number.isNaN(values[row]);
  const sign = descending ? -1 : 1;
  return rows.sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(values[a], values[b]));
}

function classOf({ title, isText }) {
  if (title === "method" || title === "name") return `text label ${title}`;
  return isText ? "text" : "";
}

function show() {
  const body = document.createElement("tbody");
  const end = Math.min(state.start + PAGE, matching.length);
  for (const row of matching.slice(state.start, end)) {
    const line = body.insertRow();
    for (const column of columns) {
      const value = column.values[row];
      const cell = line.insertCell();
      cell.textContent = value === Infinity ? "inf" : Number.isNaN(value) ? "" : value;
      cell.className = classOf(column);
    }
  }
  byId("images").tBodies[0].replaceWith(body);
  byId("images").parentNode.scrollTop = 0;
  byId("shown").textContent = end ? `${state.start + 1} to ${end} of ${matching.length}` : "No image matches";
  byId("previous").disabled = state.start === 0;
  byId("next").disabled = end === matching.length;
  headers.forEach((header, index) => {
    const direction = state.descending ? "descending" : "ascending";
    header.ariaSort = index === state.sortedBy ? direction : null;
  });
}

function update(changes) {
  state = { ...state, ...changes };
  history.replaceState(state, "");
  byId("filter").value = state.filter;
  matching = filtered(state.filter);
  if (state.sortedBy !== null) matching = sorted(matching, columns[state.sortedBy], state.descending);
  show();
}

const headers = columns.map((column, index) => {
  const header = byId("images").tHead.rows[0].appendChild(document.createElement("th"));
  header.className = classOf(column);
  // A long heading may break after an underscore.
  const pieces = column.title.split(/(?<=_)/).flatMap((piece) => [piece, document.createElement("wbr")]);
  header.appendChild(document.createElement("button")).append(...pieces);
  header.addEventListener("click", () => {
    // Errors start with the worst, and names with the first.
    const descending = state.sortedBy === index ? !state.descending : !column.isText;
    update({ sortedBy: index, descending, start: 0 });
  });
  return header;
});

byId("filter").addEventListener("input", ({ target }) => update({ filter: target.value, start: 0 }));
byId("previous").addEventListener("click", () => update({ start: state.start - PAGE }));
byId("next").addEventListener("click", () => update({ start: state.start + PAGE }));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-filter]");
  if (!link) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  // In the order of the names, so that the methods of one image stand together.
  const sortedBy = columns.findIndex(({ title }) => title === "name");
  update({ filter: link.dataset.filter, sortedBy, descending: false, start: 0 });
  byId("listing").scrollIntoView();
});
addEventListener("popstate", () => update(history.state));
update(history.state);
