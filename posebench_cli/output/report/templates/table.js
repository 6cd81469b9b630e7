"use strict";
// Only one page of rows is ever in the document, which keeps any number of images quick.
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const { titles, numeric, columns } = JSON.parse(byId("data").textContent);
const cells = columns.map((values, c) =>
  numeric[c] ? values.map((value) => (value === null ? null : Number(value))) : values);
const order = cells[0].map((_, row) => row);
const texts = cells.filter((_, c) => !numeric[c]);
const searchable = order.map((row) => texts.map((values) => values[row] ?? "").join(" ").toLowerCase());
const collator = new Intl.Collator("en", { numeric: true });
let matching = order;
let start = 0;

function show() {
  const body = document.createElement("tbody");
  for (const row of matching.slice(start, start + PAGE)) {
    const line = body.insertRow();
    cells.forEach((values, c) => {
      const cell = line.insertCell();
      cell.textContent = values[row] === Infinity ? "inf" : values[row] ?? "";
      cell.className = numeric[c] ? "" : "text";
    });
  }
  byId("images").tBodies[0].replaceWith(body);
  const end = Math.min(start + PAGE, matching.length);
  byId("shown").textContent = end ? `${start + 1} to ${end} of ${matching.length}` : "No image matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === matching.length;
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  matching = order.filter((row) => words.every((word) => searchable[row].includes(word)));
  start = 0;
  show();
}

function sortBy(c, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const values = cells[c];
  const compare = numeric[c] ? (a, b) => (a > b) - (a < b) : collator.compare;
  // Empty cells go last in both directions.
  order.sort((a, b) => values[a] === null || values[b] === null
    ? (values[a] === null) - (values[b] === null)
    : sign * compare(values[a], values[b]));
  filter();
}

titles.forEach((title, c) => {
  const header = byId("images").tHead.rows[0].appendChild(document.createElement("th"));
  header.className = numeric[c] ? "" : "text";
  header.appendChild(document.createElement("button")).textContent = title;
  header.addEventListener("click", () => sortBy(c, header));
});
byId("filter").addEventListener("input", filter);
byId("previous").addEventListener("click", () => { start -= PAGE; show(); });
byId("next").addEventListener("click", () => { start += PAGE; show(); });
filter();
