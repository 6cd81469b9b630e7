// The table of images. Only one page of rows is ever in the document, which keeps it quick.
const PAGE = 100;
const collator = new Intl.Collator("en", { numeric: true });
const table = byId("images");
const labelKey = times ? "time" : "name"; // The column that holds each row's link.

function sorted(rows, { isText, values }, descending) {
  const compare = isText ? collator.compare : (a, b) => (a > b) - (a < b);
  const isEmpty = (row) => values[row] === "" || Number.isNaN(values[row]);
  const sign = descending ? -1 : 1;
  return rows.sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(values[a], values[b]));
}

function classOf({ key, isText }) {
  if (key === "method" || key === labelKey) return `text label ${key}`;
  return isText ? "text" : "";
}

function cellOf(column, row) {
  const text = cellText(column, row);
  if (column.key !== labelKey) return html("td", { class: classOf(column) }, text);
  const link = html("a", { href: imageHash(row), tabindex: -1 }, text || names[row]);
  const cell = html("td", { class: classOf(column) }, link);
  if (data.methods.length > 1) cell.dataset.method = methodLabel(row);
  return cell;
}

function statusOf({ rows, unlisted }, start, end) {
  const images = imagesOf(rows).length;
  let status = end
    ? `${thousands(start + 1)} to ${thousands(end)} of ${counted(rows.length, "row")}`
    : "No image matches";
  if (images < rows.length) status += `, for ${counted(images, "image")}`;
  if (unlisted) status += `; the page leaves out ${thousands(unlisted)} more`;
  return status;
}

function showTable(matching, { start, sortedBy, descending }) {
  const end = Math.min(start + PAGE, matching.rows.length);
  const lines = matching.rows
    .slice(start, end)
    .map((row) =>
      html(
        "tr",
        { "data-row": row, "data-image": data.imageOfRow[row] },
        ...columns.map((column) => cellOf(column, row)),
      ),
    );
  table.tBodies[0].replaceChildren(...lines);
  lines[0]?.querySelector("a").setAttribute("tabindex", 0);
  table.parentNode.scrollTop = 0;
  byId("shown").textContent = statusOf(matching, start, end);
  // A button that is truly disabled would drop the keyboard's focus.
  byId("previous").ariaDisabled = start === 0;
  byId("next").ariaDisabled = end === matching.rows.length;
  headers.forEach((header, index) => {
    const direction = descending ? "descending" : "ascending";
    header.ariaSort = index === sortedBy ? direction : null;
  });
}

const headers = columns.map((column) => {
  // A long heading may break after an underscore.
  const pieces = column.title.split(/(?<=_)/).flatMap((piece) => [piece, html("wbr", {})]);
  return html("th", { class: classOf(column), scope: "col" }, html("button", {}, ...pieces));
});
table.tHead.rows[0].append(...headers);

// The rows are one stop of the Tab key, and the arrow keys move among them.
table.tBodies[0].addEventListener("focusin", ({ target }) => {
  for (const link of table.querySelectorAll("a")) link.tabIndex = link === target ? 0 : -1;
});
table.tBodies[0].addEventListener("keydown", (event) => {
  const line = event.target.closest("tr");
  const next = { ArrowDown: line.nextElementSibling, ArrowUp: line.previousElementSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a").focus();
});
