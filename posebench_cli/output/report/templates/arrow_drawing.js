// How an estimate moves an image's points, as arrows over its frame.
// The canvas has its origin in the middle of the frame.
const CANVAS_WIDTH = 660;
const MARGIN = 30;
const TALLEST = 800;
const GOOD_LENGTH = 100;
const BARB_LENGTH = 9;
const LEAST_BENT_RAD = (15 * Math.PI) / 180;
const BENDS = 10;
const MOST_OVER_HEAT = 30;
const MOST_LONG = 60;

const zoomOf = ({ width, height }) =>
  Math.min((CANVAS_WIDTH - 2 * MARGIN) / width, TALLEST / height);
const isProjected = ({ dx, dy }) => Number.isFinite(dx + dy);
const isRolled = (record) => Math.abs(rollOf(record)) > LEAST_BENT_RAD;
const clamp = (value, reach) => Math.min(Math.max(value, -reach), reach);

// The length on the canvas that nine arrows in ten do not exceed, at true scale.
function longArrow(record) {
  const lengths = record.points.filter(isProjected).map(({ dx, dy }) => Math.hypot(dx, dy));
  lengths.sort((a, b) => a - b);
  return zoomOf(record) * (lengths[Math.floor(0.9 * (lengths.length - 1))] ?? 0);
}

// One round factor for neighbouring drawings. It is never under 1, since a shrunken arrow misleads.
function magnificationOf(records) {
  const longest = Math.max(0, ...records.map(longArrow));
  if (longest < 1e-6 || records.some(isRolled)) return 1;
  return Math.max(roundDown(GOOD_LENGTH / longest), 1);
}

// An arc between the same two ends. Straight arrows would make a half turn look like a zoom.
function bent([start, end], roll) {
  const turned = ([x, y], angle) => rotated([x, y, 0], [0, 0, angle]).slice(0, 2);
  const unrolled = turned(end, -roll);
  return Array.from({ length: BENDS + 1 }, (_, step) => {
    const share = step / BENDS;
    return turned(
      start.map((value, axis) => (1 - share) * value + share * unrolled[axis]),
      share * roll,
    );
  });
}

// The track as far as the canvas reaches.
function clipped(track, reach) {
  const first = track.findIndex((point) =>
    point.some((value, axis) => Math.abs(value) > reach[axis]),
  );
  if (first < 0) return track;
  const last = track[first - 1];
  const step = track[first].map((value, axis) => value - last[axis]);
  const share = Math.min(
    ...step.map((value, axis) => (reach[axis] - Math.sign(value) * last[axis]) / Math.abs(value)),
  );
  return [...track.slice(0, first), last.map((value, axis) => value + share * step[axis])];
}

function withHead(track) {
  const [before, tip] = track.slice(-2);
  const length = Math.min(
    BARB_LENGTH,
    2 + Math.hypot(tip[0] - track[0][0], tip[1] - track[0][1]) / 2,
  );
  const back = Math.atan2(before[1] - tip[1], before[0] - tip[0]);
  const barb = (angle) => [tip[0] + length * Math.cos(angle), tip[1] + length * Math.sin(angle)];
  return polyline(track) + polyline([barb(back - 0.45), tip, barb(back + 0.45)]);
}

// The first and about `most` others. Steps of the golden ratio leave no stripes in a grid.
function thinned(points, most) {
  return points.filter((_, index) => (index * 0.618034) % 1 < most / points.length);
}

// Each line is drawn twice, first in white, so that it shows on any photo.
function outlined(kind, path) {
  return path
    ? ["outline", "ink"].map((layer) => svg("path", { class: `${layer} ${kind}`, d: path }))
    : [];
}

// With `isScored`, the first point is the one that gives the maximum.
function arrowSketch(record, { magnification, isScored, photo, heat, description }) {
  const zoom = zoomOf(record);
  const [width, height] = [zoom * record.width, zoom * record.height];
  const reach = [CANVAS_WIDTH / 2, height / 2 + MARGIN];
  const startOf = ({ x, y }) => [clamp(zoom * x, width / 2), clamp(zoom * y, height / 2)];
  const paths = { arrows: "", cut: "", crosses: "", deciding: "" };
  const mostBare = longArrow(record) > GOOD_LENGTH ? MOST_LONG : Infinity;
  thinned(record.points, heat ? MOST_OVER_HEAT : mostBare).forEach((point, index) => {
    const start = startOf(point);
    if (!isProjected(point)) {
      paths.crosses += `${polyline([start])}m-5-5l10 10m0-10l-10 10`;
      return;
    }
    const [dx, dy] = scaled([point.dx, point.dy], zoom * magnification);
    const ends = [start, [start[0] + dx, start[1] + dy]];
    const track = isRolled(record) ? bent(ends, rollOf(record)) : ends;
    const inside = clipped(track, reach);
    const path = withHead(inside);
    paths[inside === track ? "arrows" : "cut"] += path;
    if (isScored && index === 0) paths.deciding = path;
  });

  const frame = { x: -width / 2, y: -height / 2, width, height };
  const viewBox = [...scaled(reach, -1), ...scaled(reach, 2)].join(" ");
  const sketch = svg("svg", {
    class: heat ? "sketch with-heat" : "sketch",
    viewBox,
    role: "img",
    "aria-label": description,
  });
  sketch.append(svg("rect", frame));
  for (const [kind, href] of Object.entries({ photo, heat })) {
    if (href)
      sketch.append(svg("image", { class: kind, href, preserveAspectRatio: "none", ...frame }));
  }
  sketch.append(...Object.entries(paths).flatMap(([kind, path]) => outlined(kind, path)));
  if (isScored) {
    const [cx, cy] = startOf(record.points[0]);
    sketch.append(
      ...["outline", "ink deciding"].map((layer) => svg("circle", { class: layer, cx, cy, r: 13 })),
    );
  }
  return [sketch, scaleBar(CANVAS_WIDTH / zoom / magnification, "px")];
}
