// An estimate beside the reference's pose, for images that have neither points nor a camera.
// Two views share the canvas of `arrow_drawing.js`. Each shows two of the reference pose's axes.
const VIEWS = [
  { across: 0, upright: 2, sign: -1, middle: -165 },
  { across: 0, upright: 1, sign: 1, middle: 165 },
];
const LONGEST_OFFSET = 85;
const AXIS_LENGTH = 55;
const VISIBLE_TURN_RAD = 0.5;

// For neighbouring drawings: canvas units for each unit of length, and a round factor for the turns.
function offsetScalesOf(records) {
  const largest = (key) => Math.max(0, ...records.map((record) => Math.hypot(...record[key]) || 0));
  const turn = largest("turn");
  return {
    zoom: LONGEST_OFFSET / (largest("offset") || 1),
    turnFactor: turn > 1e-9 ? Math.max(roundDown(VISIBLE_TURN_RAD / turn), 1) : 1,
  };
}

function offsetView({ offset, turn }, { across, upright, sign, middle }, { zoom, turnFactor }) {
  const placed = (vector, [x, y]) => [x + vector[across], y + sign * vector[upright]];
  const axis = (index, length) => [0, 1, 2].map((each) => (each === index ? length : 0));
  const origin = [middle, 0];
  const centre = placed(scaled(offset, zoom), origin);
  const parts = [svg("rect", { x: middle - 155, y: -155, width: 310, height: 310 })];
  for (const index of [across, upright]) {
    const [x, y] = placed(axis(index, 140), origin);
    parts.push(
      svg("path", { class: "axis", d: withHead([origin, placed(axis(index, 122), origin)]) }),
    );
    parts.push(svg("text", { x, y }, "xyz"[index]));
    if (Number.isFinite(turn[0])) {
      const own = rotated(axis(index, AXIS_LENGTH), scaled(turn, -turnFactor));
      parts.push(svg("path", { class: "ink turned", d: withHead([centre, placed(own, centre)]) }));
    }
  }
  parts.push(svg("path", { class: "ink cut offset", d: polyline([origin, centre]) }));
  parts.push(svg("circle", { class: "estimate", cx: centre[0], cy: centre[1], r: 7 }));
  return parts;
}

function offsetSketch(record, scales, description) {
  const views = VIEWS.flatMap((view) => offsetView(record, view, scales));
  return [
    svg(
      "svg",
      {
        class: "sketch offsets",
        viewBox: "-330 -165 660 330",
        role: "img",
        "aria-label": description,
      },
      ...views,
    ),
    scaleBar((CANVAS_WIDTH / scales.zoom) * data.length.factor, data.length.words),
  ];
}
