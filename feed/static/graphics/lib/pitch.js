// The mini pitch: the players, and the current phase's values along the ball's path.
(function (pp) {
  "use strict";

  const { ink, set, add, text, panel, clipped, heading, pool, clamp, ease, percent, live, steady } = pp.draw;
  const WIDTH = 500;
  const HEIGHT = 376;
  const FIELD = { x: WIDTH / 2, y: 211, width: 460, height: 300 };
  const TAG_EVERY_S = 2;
  const TAG_SPACING = 58;
  const MAX_TAGS = 3;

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

  function tag(parent, size, fill, colour) {
    const node = add(parent, "g", {});
    const [width, height] = [size * 2.35, size * 1.3];
    add(node, "rect", { x: -width / 2, y: -height / 2, width, height, rx: 4, fill });
    const words = text(node, 0, size * 0.35, size, { "text-anchor": "middle", fill: colour });
    return { node, words, presence: 0 };
  }

  /** Away from the ball's own tag, and from each other. */
  function pointsToTag(path, ball) {
    const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y) > TAG_SPACING;
    const chosen = [];
    path.forEach((point, index) => {
      const due = index
        ? Math.floor(point.t / TAG_EVERY_S) > Math.floor(path[index - 1].t / TAG_EVERY_S)
        : !point.t;
      if (due && chosen.every((other) => apart(point, other))) chosen.push(point);
    });
    return chosen.filter((point) => apart(point, ball)).slice(-MAX_TAGS);
  }

  const at = (x, y) => ({ transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})` });
  const above = (point, gap) =>
    at(clamp(point.x, 30, WIDTH - 30), point.y + (point.y < 64 + gap ? gap : -gap));

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const head = heading(card, WIDTH, "THE BUILD-UP", 270);
    const field = clipped(card, [["rect", { y: 46, width: WIDTH, height: HEIGHT - 46 }]]);
    const stripes = add(field, "path", { fill: "#fff", "fill-opacity": 0.028 });
    const lines = add(field, "path", { fill: "none", stroke: "#55668a", "stroke-width": 1.5 });
    const trail = add(field, "g", { "stroke-linecap": "round", "data-field": "path" });
    const squad = add(field, "g", { "data-field": "players" });
    const notes = add(field, "g", {});
    const play = add(field, "g", {});
    const spot = add(play, "circle", { r: 5.5, fill: "#fff", stroke: ink.panel, "stroke-width": 2 });
    const now = tag(play, 21, "#fff", ink.panel);
    set(now.words, { "data-field": "value" });
    const strokes = pool(() => ({ node: add(trail, "line", {}) }));
    const tags = pool(() => tag(notes, 17, "#33415e", ink.text));
    const players = pool(() => {
      const node = add(squad, "g", {});
      const disc = add(node, "circle", { r: 10, "stroke-width": 2 });
      return { node, disc, number: text(node, 0, 4.6, 13.5, { "text-anchor": "middle" }), presence: 0 };
    });
    const ball = { x: null, y: null, presence: 0 };
    const hold = steady();
    let drawnFor = "";

    function fade(item, to, dt) {
      item.presence = ease(item.presence, to, dt, 0.1);
      set(item.node, { opacity: item.presence });
      return item.presence > 0.02;
    }

    function showPhase(picture, valuation, place, dt) {
      const colour = picture.board.teams[valuation.team].colour;
      const value = hold(valuation)[picture.headline];
      const to = place(...valuation.ball);
      ball.x = ease(ball.presence < 0.3 ? null : ball.x, to.x, dt, 0.05);
      ball.y = ease(ball.presence < 0.3 ? null : ball.y, to.y, dt, 0.05);
      set(spot, { cx: ball.x, cy: ball.y });
      // The tag keeps to the nearer touchline's side of the ball, where fewer players stand.
      if (Math.abs(ball.y - FIELD.y) > 12) ball.below = ball.y > FIELD.y;
      const below = ball.y < 92 || (ball.below && ball.y < HEIGHT - 46);
      ball.lift = ease(ball.presence < 0.3 ? null : ball.lift, below ? 28 : -28, dt, 0.12);
      set(now.node, at(clamp(ball.x, 30, WIDTH - 30), ball.y + ball.lift));
      set(now.words, { text: percent(value) });
      const path = picture.path.map(([t, x, y, then]) => Object.assign(place(x, y), { t, value: then }));
      path.forEach((point, index) => {
        const next = path[index + 1] || ball;
        const oldness = (path.length - index) / 50;
        set(strokes.get(`${valuation.phase} ${point.t}`).node, {
          x1: point.x,
          y1: point.y,
          x2: next.x,
          y2: next.y,
          stroke: mix(colour, ink.panel, 0.55 * oldness),
          "stroke-width": 3.5 + 14 * point.value,
        });
      });
      strokes.sweep();
      for (const point of pointsToTag(path, ball)) {
        const item = tags.get(`${valuation.phase} ${point.t}`);
        set(item.node, above(point, 17));
        set(item.words, { text: percent(point.value) });
        fade(item, 1, dt);
      }
    }

    return function (picture, dt, arriving) {
      const { teams, pitch } = picture.board;
      const valuation = live(picture);
      const scale = Math.min(FIELD.width / pitch[0], FIELD.height / pitch[1]) * (picture.turned ? -1 : 1);
      const place = (x, y) => ({ x: FIELD.x + x * scale, y: FIELD.y - y * scale });
      if (arriving || drawnFor !== `${pitch} ${scale}`) {
        // When the ends swap, everyone is simply there: nobody runs across the pitch.
        drawnFor = `${pitch} ${scale}`;
        players.sweep();
        tags.sweep();
        ball.presence = 0;
        const trace = (line) => "M" + line.map(([x, y]) => Object.values(place(x, y)).join(" ")).join("L");
        set(lines, {
          d: markings(...pitch)
            .map(trace)
            .join(""),
        });
        const [x, y, step] = [pitch[0] / 2, pitch[1] / 2, pitch[0] / 14];
        const stripe = (left) =>
          trace([
            [left, y],
            [left + step, y],
            [left + step, -y],
            [left, -y],
          ]);
        set(stripes, { d: Array.from({ length: 7 }, (_, index) => stripe(2 * index * step - x)).join("") });
      }
      for (const [side, id, number, x, y] of picture.players) {
        const player = players.get(`${side} ${id}`);
        const to = place(x, y);
        const carrying = valuation && valuation.team === side && valuation.carrier === id;
        player.x = ease(player.x, to.x, dt, 0.06);
        player.y = ease(player.y, to.y, dt, 0.06);
        set(player.node, at(player.x, player.y));
        set(player.disc, { fill: teams[side].colour, stroke: carrying ? "#fff" : ink.panel });
        set(player.number, { text: number == null ? "" : String(number), fill: teams[side].ink });
        fade(player, 1, dt);
      }
      players.sweep((player) => fade(player, 0, dt));
      const inPlay = Boolean(valuation && valuation.ball);
      if (inPlay) showPhase(picture, valuation, place, dt);
      tags.sweep((item) => fade(item, 0, dt));
      ball.presence = ease(ball.presence, inPlay ? 1 : 0, dt, 0.09);
      for (const node of [play, trail]) set(node, { opacity: ball.presence });
      if (inPlay || ball.presence < 0.001) head.show(inPlay ? teams[valuation.team] : null);
    };
  }

  /** Old strokes are darkened and not made transparent, which would show beads where they overlap. */
  function mix(colour, other, share) {
    const channel = (hex, index) => parseInt(hex.substr(1 + 2 * index, 2), 16);
    const blend = (index) => Math.round(channel(colour, index) * (1 - share) + channel(other, index) * share);
    return `rgb(${[0, 1, 2].map(blend)})`;
  }

  pp.markings = markings;
  pp.overlays.pitch = {
    box: [1824 - WIDTH, 1026 - HEIGHT, WIDTH, HEIGHT],
    from: [28, 0],
    wanted: (picture) => picture.state === "on_air",
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
