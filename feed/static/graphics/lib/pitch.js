// The mini pitch: the players, the ball's path in this phase, the passes on offer, and pitch control.
(function (pp) {
  "use strict";

  const { ink, set, add, text, panel, clipped, heading, pool, ease, percent, caps, live, steady } = pp.draw;
  const { markings, trace, stripes, control, arrow } = pp.field;
  const WIDTH = 500;
  const HEIGHT = 386;
  const FIELD = { x: WIDTH / 2, y: 203, width: 460, height: 298 };
  const FOOT = HEIGHT - 17;

  const at = (x, y) => ({ transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})` });

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const showHeading = heading(card, WIDTH);
    const field = clipped(card, [["rect", { y: 46, width: WIDTH, height: HEIGHT - 46 }]]);
    const mown = add(field, "path", { fill: ink.text, "fill-opacity": 0.028 });
    const showControl = control(field, 7);
    const lines = add(field, "path", {
      fill: "none",
      stroke: ink.soft,
      "stroke-opacity": 0.45,
      "stroke-width": 1.5,
    });
    const trail = add(field, "g", { "stroke-linecap": "round", "data-field": "path" });
    const passes = add(field, "g", {
      fill: "none",
      stroke: ink.text,
      "stroke-linecap": "round",
      "data-field": "options",
    });
    const squad = add(field, "g", { "data-field": "players" });
    // Its heavy outline shows it against a white kit.
    const spot = add(field, "circle", { r: 6, fill: "#fff", stroke: "#000", "stroke-width": 3.5 });
    // Below the pitch, where they cover no player.
    const way = add(field, "path", { d: "M-36 0H36m-10 -7l10 7l-10 7", fill: "none", "stroke-width": 4 });
    const value = text(field, WIDTH - 20, FOOT + 8, 23, { "text-anchor": "end", "data-field": "value" });
    const strokes = pool(() => ({ node: add(trail, "line", {}) }));
    const arrows = pool(() => ({ node: add(passes, "path", {}), presence: 0 }));
    const players = pool(() => {
      const node = add(squad, "g", {});
      const disc = add(node, "circle", { r: 11.5, "stroke-width": 2 });
      const number = text(node, 0, 5.6, 16, { "text-anchor": "middle", "data-field": "shirt" });
      return { node, disc, number, presence: 0 };
    });
    const ball = { x: null, y: null, presence: 0 };
    const hold = steady();
    let [drawnFor, layersDrawn, direction] = ["", null, 1];

    function fade(item, to, dt, tau) {
      item.presence = ease(item.presence, to, dt, tau || 0.1);
      set(item.node, { opacity: item.presence });
      return item.presence > 0.02;
    }

    function showPhase(picture, valuation, place, dt) {
      const colour = picture.board.teams[valuation.team].colour;
      const to = place(...valuation.ball);
      ball.x = ease(ball.presence < 0.3 ? null : ball.x, to.x, dt, 0.05);
      ball.y = ease(ball.presence < 0.3 ? null : ball.y, to.y, dt, 0.05);
      set(spot, { cx: ball.x, cy: ball.y });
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
    }

    /** Each arrow follows its player, so it moves smoothly though the options come five times a second. */
    function showOptions(layers, valuation, dt) {
      const offered =
        layers && valuation && valuation.ball_state === "controlled" && layers.team === valuation.team;
      (offered ? layers.options : []).forEach((option, rank) => {
        const to = players.known(`${option.team} ${option.player}`);
        if (!to || option.player === valuation.carrier) return;
        const item = arrows.get(option.player);
        set(item.node, { d: arrow(ball, to, 13, 8, 1), "stroke-width": rank ? 2 : 3.5 });
        fade(item, rank ? 0.6 : 1, dt, 0.2);
      });
      arrows.sweep((item) => fade(item, 0, dt, 0.12));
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
        [ball.presence, layersDrawn] = [0, undefined];
        set(lines, { d: trace(markings(...pitch), place) });
        set(mown, { d: trace(stripes(pitch), place) });
      }
      if (layersDrawn !== picture.layers)
        showControl((layersDrawn = picture.layers) && layersDrawn.control, picture.board, place);
      for (const [side, id, number, x, y] of picture.players) {
        const player = players.get(`${side} ${id}`);
        const to = place(x, y);
        const carrying = valuation && valuation.team === side && valuation.carrier === id;
        player.x = ease(player.x, to.x, dt, 0.06);
        player.y = ease(player.y, to.y, dt, 0.06);
        set(player.node, at(player.x, player.y));
        set(player.disc, { fill: teams[side].colour, stroke: carrying ? ink.text : ink.panel });
        set(player.number, { text: number == null ? "" : String(number), fill: teams[side].ink });
        fade(player, 1, dt);
      }
      players.sweep((player) => fade(player, 0, dt));
      const inPlay = Boolean(valuation && valuation.ball);
      if (inPlay) showPhase(picture, valuation, place, dt);
      showOptions(picture.layers, inPlay && valuation, dt);
      ball.presence = ease(ball.presence, inPlay ? 1 : 0, dt, inPlay ? 0.09 : 0.3);
      for (const node of [spot, trail]) set(node, { opacity: ball.presence });

      const meter = hold(picture);
      const team = teams[meter.team];
      showHeading(caps("build_up"), team, picture.feed);
      if (inPlay && valuation.team === meter.team) direction = valuation.direction * Math.sign(scale);
      set(way, {
        stroke: team ? team.colour : "none",
        transform: `translate(${FIELD.x} ${FOOT}) scale(${direction} 1)`,
      });
      set(value, { text: team ? percent(meter.values[meter.outcome]) : "", opacity: meter.held ? 0.5 : 1 });
    };
  }

  /** Old strokes are darkened and not made transparent, which would show beads where they overlap. */
  function mix(colour, other, share) {
    const channel = (hex, index) => parseInt(hex.substr(1 + 2 * index, 2), 16);
    const blend = (index) => Math.round(channel(colour, index) * (1 - share) + channel(other, index) * share);
    return `rgb(${[0, 1, 2].map(blend)})`;
  }

  pp.overlays.pitch = { box: [1824 - WIDTH, 1026 - HEIGHT, WIDTH, HEIGHT], from: [28, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
