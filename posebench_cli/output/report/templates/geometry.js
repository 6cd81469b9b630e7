// What a record's offset and turn do. The axes are the camera's: x right, y down, z ahead.
const VIRTUAL_DEPTH_M = 2;
const VIRTUAL_GRID = [-0.4, -0.2, 0, 0.2, 0.4];

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const scaled = (vector, factor) => vector.map((value) => value * factor);

// Rodrigues' formula, for a rotation vector in radians.
function rotated(vector, turn) {
  const angle = Math.hypot(...turn);
  if (!angle) return vector;
  const axis = scaled(turn, 1 / angle);
  const across = cross(axis, vector);
  const along = dot(axis, vector) * (1 - Math.cos(angle));
  return vector.map(
    (value, i) => value * Math.cos(angle) + across[i] * Math.sin(angle) + axis[i] * along,
  );
}

// How far the estimate turns the picture, clockwise. It means nothing if the camera looks away.
function rollOf({ turn }) {
  const [right, ahead] = [rotated([1, 0, 0], turn), rotated([0, 0, 1], turn)];
  const down = cross(ahead, right);
  return ahead[2] > 0 ? Math.atan2(right[1] - down[0], right[0] + down[1]) : 0;
}

// A grid across the frame, seen through a pinhole. It stands in where the reference has no points.
function virtualPoints({ width, height, focal, offset, turn }) {
  return VIRTUAL_GRID.flatMap((down) =>
    VIRTUAL_GRID.map((across) => {
      const [x, y] = [across * width, down * height];
      const point = scaled([x / focal, y / focal, 1], VIRTUAL_DEPTH_M);
      const seen = rotated(
        point.map((value, axis) => value - offset[axis]),
        turn,
      );
      const depth = seen[2] > 0 ? seen[2] : NaN;
      return { x, y, dx: (focal * seen[0]) / depth - x, dy: (focal * seen[1]) / depth - y };
    }),
  );
}
