// Any two methods against each other: how many images only one solves, and the gravest of them.
const NEIGHBOURHOOD_SHARE = 0.005;

// The two that the other method fails worst. Finite errors come first, since they show more.
function examplesOf({ method, images }) {
  const scoreOf = (image) => scores[middleRows[method].get(image)];
  const isFinite = (image) => Number.isFinite(scoreOf(image));
  const order = images.filter((image) => middleRows[method].has(image));
  order.sort((a, b) => isFinite(b) - isFinite(a) || scoreOf(b) - scoreOf(a) || a - b);
  const reach = NEIGHBOURHOOD_SHARE * data.methods[method].verdicts.length;
  const second = order.slice(1).find((image) => Math.abs(image - order[0]) > reach) ?? order[1];
  return [order[0], second].filter((image) => image !== undefined);
}

function duelSide(solver, other) {
  const selection = solvedAlone(solver, other);
  const count = counted(selection.images.length, "image");
  const link = selection.images.length
    ? html("a", { href: "#listing", "data-filter": selection.name }, count)
    : count;
  const pairs = examplesOf(selection).map((image) => {
    const rows = [solver, other].map((method) => middleRows[method].get(image));
    return html(
      "div",
      { class: "pair" },
      html("p", {}, imageLink(rows[0])),
      ...cards(rows, methodLabel),
    );
  });
  return [html("h3", {}, `${selection.name}: `, link), html("div", { class: "pairs" }, ...pairs)];
}

function showDuel() {
  const [first, second] = [byId("first").selectedIndex, byId("second").selectedIndex];
  const sides =
    first === second
      ? ["Choose two different methods."]
      : [...duelSide(first, second), ...duelSide(second, first)];
  byId("duel").replaceChildren(...sides);
}

if (byId("duel")) {
  for (const id of ["first", "second"]) byId(id).addEventListener("change", showDuel);
  addEventListener("pageshow", showDuel); // By then the browser has restored an earlier choice.
}
