// A card shows one row: its drawing, its verdict and its numbers. Every part of the page uses it.
const DECIDES_ALONE = 2; // A point alone decides a maximum that is this many times the next error.
const detailed = new Set(data.detailed);
const FACTS = [
  ["max", "max_reproj_px", "px"],
  ["mean", "mean_reproj_px", "px"],
  ["position", "position_error", data.length.symbol],
  ["rotation", "rotation_error_deg", "deg"],
  valuesOf("bundle_status")
    ? ["bundle floor", "bundle_floor_px", "px"]
    : ["floor", "floor_px", "px"],
  ["confidence", "confidence", ""],
];
const KINDS = {
  points: "",
  virtual: `Without points to score, the arrows show virtual points ${VIRTUAL_DEPTH_M} m ahead, through a pinhole. No score uses them.`,
  offset:
    "Without points or a camera, two views show the estimate (red) against the reference pose and its axes (grey).",
  none: "",
};

// The row's record, with the best kind of drawing that it allows.
function drawable(row) {
  const record = { ...recordOf(row), row };
  if (record.points.length) return { ...record, kind: "points" };
  if (!record.offset.every(Number.isFinite)) return { ...record, kind: "none" };
  if (Number.isFinite(record.focal + record.turn[0]))
    return { ...record, kind: "virtual", points: virtualPoints(record) };
  return { ...record, kind: "offset" };
}

// The score is rounded, so only the verdict tells on which side of the threshold it lies.
function badge(row) {
  const verdict = valuesOf("verdict")[row];
  return html(
    "span",
    { class: `badge ${verdict}` },
    `${verdict || "not scored"} at ${data.threshold}`,
  );
}

function factsOf(row) {
  const facts = [];
  const status = valuesOf("status")[row];
  if (status !== "ok") facts.push(status);
  if (Number.isFinite(scores[row])) facts.push(`${significant(scores[row])} × the threshold`);
  for (const [word, key, unit] of FACTS) {
    const value = valuesOf(key)?.[row];
    if (Number.isFinite(value))
      facts.push(`${word} ${Number.isInteger(value) ? value : significant(value)} ${unit}`.trim());
  }
  if (valuesOf("run")?.[row]) facts.push(valuesOf("run")[row]);
  if (valuesOf("lost")?.[row]) facts.push("a lost run");
  if (valuesOf("votes")?.[row]) facts.push(`solved in ${valuesOf("votes")[row]} runs`);
  return facts.flatMap((fact, index) => [
    html("span", { class: "fact" }, index + 1 < facts.length ? `${fact},` : fact),
    " ",
  ]);
}

function remarksOn({ row, kind, points, runnerUp }) {
  const remarks = [];
  const image = data.imageOfRow[row];
  if (kind === "points" && valuesOf("max_reproj_px")[row] > DECIDES_ALONE * runnerUp) {
    remarks.push(
      `The ringed point alone decides: without it the maximum is about ${significant(runnerUp, 2)} px.`,
    );
  }
  if (data.wantsPhotos && points.length && !data.photos[image]) {
    remarks.push(
      detailed.has(image)
        ? "No readable photo inside --images."
        : "The page has photos only of the worst images.",
    );
  }
  return remarks.map((remark) => html("em", {}, remark));
}

function sketchOf(record, magnification, scales) {
  const { row, kind } = record;
  const description = `The estimate of ${methodLabel(row)} for ${titleOf(row)}`;
  if (kind === "none") return [html("p", { class: "no-pose" }, "No pose to draw")];
  if (kind === "offset") return offsetSketch(record, scales, description);
  const photo = data.photos[data.imageOfRow[row]];
  return arrowSketch(record, {
    magnification,
    isScored: kind === "points",
    photo,
    heat: data.heat[row],
    description,
  });
}

// Cards that share one scale, after a note that says what they show.
function cards(rows, headingOf) {
  const records = rows.map(drawable);
  const magnification = magnificationOf(records.filter(({ points }) => points.length));
  const scales = offsetScalesOf(records.filter(({ kind }) => kind === "offset"));
  const notes = [...new Set(records.map(({ kind }) => KINDS[kind]))];
  if (magnification !== 1)
    notes.push(`Arrows are drawn ${thousands(magnification)} times as long.`);
  if (scales.turnFactor !== 1)
    notes.push(`Turns are drawn ${thousands(scales.turnFactor)} times as large.`);
  const figures = records.map((record) => {
    const { row } = record;
    const heading = html("strong", {}, headingOf(row));
    const caption = html(
      "figcaption",
      {},
      heading,
      " ",
      badge(row),
      html("br", {}),
      ...factsOf(row),
      ...remarksOn(record),
    );
    return html("figure", { class: "card" }, ...sketchOf(record, magnification, scales), caption);
  });
  return [
    html("p", { class: "note" }, notes.join(" ").trim()),
    html("div", { class: "cards" }, ...figures),
  ];
}

// The galleries of the worst images name their method and images, and are drawn here.
for (const gallery of document.querySelectorAll(".gallery")) {
  const rows = middleRows[methodAt(gallery)];
  gallery.append(
    ...cards(
      JSON.parse(gallery.dataset.images).map((image) => rows.get(image)),
      imageLink,
    ),
  );
}
