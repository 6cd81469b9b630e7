// The chosen image, as every method has it, with its place on the map and in its sequence.
function locator(row) {
  const image = data.imageOfRow[row];
  const copyOf = (selector, container) => {
    const figures = [...document.querySelectorAll(`#places ${selector}`)].filter((figure) =>
      holds(figure, image),
    );
    const figure = figures.find(({ dataset }) => dataset.method === methodLabel(row)) ?? figures[0];
    return figure?.closest(container).cloneNode(true) ?? "";
  };
  return html("div", { class: "locator" }, copyOf(".map", "figure"), copyOf(".bars svg", ".strip"));
}

function drawImage(chosenRow) {
  const image = data.imageOfRow[chosenRow];
  // The chosen row's method is shown in that row's run, and the others in their middle runs.
  const rows = rowsOfImage(image).map((row) =>
    data.methodOfRow[row] === data.methodOfRow[chosenRow] ? chosenRow : row,
  );
  const absent = data.methods
    .filter((_, method) => !middleRows[method].has(image))
    .map(({ label }) => label);
  return [
    html(
      "h3",
      {},
      imageLink(chosenRow),
      " ",
      html("small", {}, times?.[chosenRow] ? names[chosenRow] : momentOf(image)),
    ),
    html(
      "p",
      { class: "note" },
      absent.length ? `No pose at this moment: ${absent.join(", ")}.` : "",
    ),
    ...cards(rows, methodLabel),
    locator(chosenRow),
  ];
}

// A row that is shown only because it comes first leaves the rest of the page unmarked.
function showImage(row, { isChosen, remark }) {
  for (const line of table.tBodies[0].rows)
    line.classList.toggle("chosen", Number(line.dataset.row) === row);
  byId("viewer").replaceChildren(...(row === undefined ? [] : drawImage(row)));
  byId("remark").textContent = remark;
  const image = data.imageOfRow[row] ?? NaN;
  resting = { span: [image, image], within: isChosen ? document : byId("viewer") };
  mark(resting);
}
