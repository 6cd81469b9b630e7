// The chosen image, as every method has it, with its place on the map and in its sequence.
function locator(row) {
  const image = data.imageOfRow[row];
  const copyOf = (selector, container) => {
    const figures = [...document.querySelectorAll(`#places ${selector}`)].filter((figure) => holds(figure, image));
    const figure = figures.find(({ dataset }) => dataset.method === methodLabel(row)) ?? figures[0];
    return figure?.closest(container).cloneNode(true) ?? "";
  };
  return html("div", { class: "locator" }, copyOf(".map", "figure"), copyOf(".bars svg", ".strip"));
}

function showImage(chosenRow, remark) {
  const viewer = byId("viewer");
  chosenImage = data.imageOfRow[chosenRow] ?? null;
  for (const line of table.tBodies[0].rows) line.classList.toggle("chosen", Number(line.dataset.row) === chosenRow);
  if (chosenImage === null) {
    viewer.replaceChildren();
  } else {
    // The chosen row's method is shown in that row's run, and the others in their middle runs.
    const rows = rowsOfImage(chosenImage).map((row) => (data.methodOfRow[row] === data.methodOfRow[chosenRow] ? chosenRow : row));
    const heading = html("h3", {}, imageLink(chosenRow), " ", html("small", {}, momentOf(chosenImage)));
    viewer.replaceChildren(heading, ...cards(rows, methodLabel), locator(chosenRow));
  }
  byId("remark").textContent = remark;
  mark();
}
