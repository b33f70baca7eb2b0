// A pitch from above: its lines, who controls each part, and the arrow of a pass.
(function (pp) {
  "use strict";

  const { set, add } = pp.draw;
  const SHADES = [56, 66, 78, 90];
  let blurs = 0;

  /** The lines of a pitch, as polylines in metres from the centre spot. */
  function markings(length, width) {
    const arc = (x, radius, from, to) =>
      Array.from({ length: 41 }, (_, step) => {
        const angle = from + ((to - from) * step) / 40;
        return [x + radius * Math.cos(angle), radius * Math.sin(angle)];
      });
    const [x, y] = [length / 2, width / 2];
    const box = (depth, half) => [
      [x, half],
      [x - depth, half],
      [x - depth, -half],
      [x, -half],
    ];
    const end = [box(16.5, 20.16), box(5.5, 9.16), box(-1.8, 3.66), arc(x - 11, 9.15, 2.216, 4.067)];
    const otherEnd = end.map((line) => line.map((point) => [-point[0], point[1]]));
    const touchlines = [
      [0, y],
      [x, y],
      [x, -y],
      [-x, -y],
      [-x, y],
      [0, y],
      [0, -y],
    ];
    return [touchlines, arc(0, 9.15, 0, 2 * Math.PI)].concat(end, otherEnd);
  }

  /** `place(x, y)` gives {x, y} in the picture. */
  function trace(lines, place) {
    const point = ([x, y]) => place(x, y);
    const words = (at) => `${at.x.toFixed(1)} ${at.y.toFixed(1)}`;
    return lines.map((line) => "M" + line.map(point).map(words).join("L")).join("");
  }

  const rectangle = (left, right, low, high) => [
    [left, low],
    [right, low],
    [right, high],
    [left, high],
  ];

  function stripes([length, width]) {
    const step = length / 14;
    const stripe = (left) => rectangle(left, left + step, -width / 2, width / 2);
    return Array.from({ length: 7 }, (_, index) => stripe(2 * index * step - length / 2));
  }

  /** Pitch control, in shades of each side's colour. Returns show(grid or null, board, place). */
  function control(parent, blur) {
    const id = `pitchpulse-blur-${++blurs}`;
    add(add(parent, "filter", { id }), "feGaussianBlur", { stdDeviation: blur });
    const node = add(parent, "g", { filter: `url(#${id})`, "data-field": "control" });
    const layers = [];
    for (const side of ["home", "away"]) {
      for (const least of SHADES)
        layers.push({ side, least, node: add(node, "path", { "fill-opacity": 0.1 }) });
    }
    return function (grid, { teams, pitch }, place) {
      set(node, { display: grid ? "inline" : "none" });
      for (const layer of grid ? layers : []) {
        const xOf = (column) => (column / grid.columns - 0.5) * pitch[0];
        const yOf = (row) => (row / grid.rows - 0.5) * pitch[1];
        const cells = [];
        grid.home.forEach((share, index) => {
          const [row, column] = [Math.floor(index / grid.columns), index % grid.columns];
          if ((layer.side === "home" ? share : 100 - share) < layer.least) return;
          cells.push(rectangle(xOf(column), xOf(column + 1), yOf(row), yOf(row + 1)));
        });
        set(layer.node, { d: trace(cells, place), fill: teams[layer.side].colour });
      }
    };
  }

  /** A path from one point to `share` of the way to another, stopping `gap` short of each. */
  function arrow(from, to, gap, head, share) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    if (length < 2 * gap + head || share <= 0) return "";
    const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
    const at = (along, aside) =>
      `${(from.x + dx * along - dy * aside).toFixed(1)} ${(from.y + dy * along + dx * aside).toFixed(1)}`;
    const tip = gap + head + (length - 2 * gap - head) * share;
    return `M${at(gap, 0)}L${at(tip, 0)}M${at(tip - head, 0.6 * head)}L${at(tip, 0)}L${at(tip - head, -0.6 * head)}`;
  }

  pp.field = { markings, trace, rectangle, stripes, control, arrow };
})((window.PitchPulse = window.PitchPulse || {}));
