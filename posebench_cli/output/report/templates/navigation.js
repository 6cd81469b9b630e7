// All that the table and the viewer show follows from the state. It lives in the history, so Back restores it.
let state = {
  filter: "",
  sortedBy: null,
  descending: false,
  start: 0,
  row: null,
  remark: "",
  focus: null,
};

function update(changes) {
  state = { ...state, ...changes };
  history.replaceState(state, "");
  byId("filter").value = state.filter;
  const matching = filtered(state.filter);
  if (state.sortedBy !== null) sorted(matching.rows, columns[state.sortedBy], state.descending);
  showTable(matching, state);
  showImage(state.row ?? matching.rows[0], { isChosen: state.row !== null, remark: state.remark });
}

// The address names the chosen image only for as long as it is the one that is shown.
function filterBy(filter) {
  if (location.hash.startsWith("#image=")) history.replaceState(state, "", "#listing");
  update({ filter, start: 0, row: null, remark: "" });
}

// An element cannot be kept in the history, and may be drawn anew, so its selector stands for it.
function selectorOf(element) {
  if (element.id) return `#${CSS.escape(element.id)}`;
  if (element === document.body) return "body";
  const siblings = [...element.parentElement.children];
  return `${selectorOf(element.parentElement)} > :nth-child(${siblings.indexOf(element) + 1})`;
}

function rememberFocus() {
  state = { ...state, focus: selectorOf(document.activeElement) };
  history.replaceState(state, "");
}

function restoreFocus() {
  if (!state.focus) return;
  document.activeElement.blur();
  document.querySelector(state.focus)?.focus({ preventScroll: true });
}

// The focus goes along, so that the next Tab starts here.
function goToTable() {
  byId("shown").focus({ preventScroll: true });
  rememberFocus();
  byId("browser").scrollIntoView();
}

function chooseRow(row) {
  state = { ...state, row, remark: "" };
  history.replaceState(state, "", imageHash(row));
  showImage(row, { isChosen: true, remark: "" });
  byId("browser").scrollIntoView();
}

// A name may hold a percent sign, so it is tried both unescaped and as it stands.
function spellingsOf(text) {
  const unescaped = (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  };
  return [text.replace(/(%[0-9a-f]{2})+/gi, unescaped), text];
}

function openHash() {
  const spellings = spellingsOf(location.hash.slice("#image=".length));
  const name = spellings.find((spelling) => rowsNamed(spelling).length) ?? spellings[0];
  const rows = rowsNamed(name);
  const images = imagesOf(rows);
  let remark = images.length ? "" : `This page has no image named ${name}.`;
  if (images.length > 1)
    remark = `${images.length} scenes have an image of this name. Choose a row to see another.`;
  update({
    filter: name,
    start: 0,
    row: rows.find((row) => data.isMiddleRun[row]) ?? null,
    remark,
  });
  goToTable();
}

function restore() {
  if (history.state) {
    update(history.state);
    setTimeout(restoreFocus); // The browser moves the focus to the address's fragment after this.
  } else if (location.hash.startsWith("#image=")) {
    openHash();
  } else {
    update({ focus: null });
  }
}

headers.forEach((header, index) =>
  header.addEventListener("click", () => {
    // Errors start with the worst, and names with the first.
    const descending = state.sortedBy === index ? !state.descending : !columns[index].isText;
    update({ sortedBy: index, descending, start: 0 });
  }),
);
byId("filter").addEventListener("input", ({ target }) => filterBy(target.value));
for (const [id, step] of [
  ["previous", -PAGE],
  ["next", PAGE],
]) {
  byId(id).addEventListener("click", () => {
    if (byId(id).ariaDisabled !== "true") update({ start: state.start + step });
  });
}

// The row of the image and the method that a link, a map or a bar shows.
function rowUnder(event) {
  const image = event.target.closest("a[data-image]")?.dataset.image ?? imageUnder(event);
  if (image === undefined) return undefined;
  return middleRows[methodAt(event.target)].get(Number(image));
}

function openInTable(hash, changes) {
  history.pushState(null, "", hash);
  update({ start: 0, row: null, remark: "", ...changes });
  goToTable();
}

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  rememberFocus(); // The click may lead elsewhere, and Back then returns here.
  const line = event.target.closest("#images tbody tr");
  const selection = event.target.closest("a[data-filter]");
  const row = rowUnder(event);
  if (line) {
    chooseRow(Number(line.dataset.row));
  } else if (selection) {
    openInTable("#listing", { filter: selection.dataset.filter, sortedBy: null });
  } else if (row !== undefined) {
    openInTable(imageHash(row), { filter: ownName(row), row });
  } else {
    return;
  }
  event.preventDefault();
});

// A new hash fires popstate too.
addEventListener("popstate", restore);
restore();
