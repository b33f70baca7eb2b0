// The goal mouth as the shooter sees it: each cell's chance, the best target, and the keeper's best spot.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, panel, heading, pool, clamp, ease, percent, live } = pp.draw;
  const WIDTH = 500;
  const HEIGHT = 322;
  const GOAL = { x: 40, y: 72, width: 420, height: 140 };
  const GROUND = GOAL.y + GOAL.height;
  const PIXELS_A_METRE = GOAL.width / 7.32;
  const GOAL_LINE_M = 52.5;
  // Set, with feet at the origin.
  const KEEPER =
    "M-13 -80H13L29 -62L36 -45L30 -42L22 -57L13 -65L12 -43L21 -22L22 0H12L11 -20L0 -37L-11 -20L-12 0H-22" +
    "L-21 -22L-12 -43L-13 -65L-22 -57L-30 -42L-36 -45L-29 -62ZM-9 -92a9 9 0 1 0 18 0a9 9 0 1 0 -18 0Z";
  const PLACES = [
    ["Top left", "Top centre", "Top right"],
    ["Left", "Centre", "Right"],
    ["Low left", "Low centre", "Low right"],
  ];
  const BETWEEN_TOUCHES_MS = 700;
  const WELL_PLACED = 0.005;

  const across = (y) => WIDTH / 2 - y * PIXELS_A_METRE;

  /** Where on the goal line someone at `spot` appears to the shooter; null if not in front of the ball. */
  function seenAt(ball, spot) {
    if (spot[0] - ball[0] < 0.2) return null;
    const y = ball[1] + ((spot[1] - ball[1]) * (GOAL_LINE_M - ball[0])) / (spot[0] - ball[0]);
    return Math.abs(y) < 6 ? clamp(across(y), GOAL.x, GOAL.x + GOAL.width) : null;
  }

  function corner(target) {
    const row = target[1] > 1.63 ? 0 : target[1] < 0.81 ? 2 : 1;
    return PLACES[row][target[0] > 1.22 ? 0 : target[0] < -1.22 ? 2 : 1];
  }

  function figure(card, style) {
    const node = set(add(card, "path", { d: KEEPER, "stroke-linejoin": "round", "stroke-width": 2 }), style);
    let x = null;
    let presence = 0;
    return function (to, dt, arriving) {
      if (to !== null) x = ease(arriving || presence < 0.1 ? null : x, to, dt, 0.15);
      presence = ease(arriving ? null : presence, to === null ? 0 : 1, dt, 0.12);
      return set(node, { opacity: presence, transform: `translate(${(x || 0).toFixed(1)} ${GROUND + 3})` });
    };
  }

  function reticle(parent, radius) {
    const node = add(parent, "g", { fill: "none" });
    add(node, "circle", { r: radius, stroke: ink.panel, "stroke-width": radius / 2, "stroke-opacity": 0.75 });
    add(node, "circle", { r: radius, stroke: "#fff", "stroke-width": radius / 4.5 });
    add(node, "circle", { r: radius / 3, fill: "#fff", stroke: ink.panel, "stroke-width": radius / 12 });
    return node;
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const head = heading(card, WIDTH, "WHERE TO SHOOT", 240);
    const grid = add(card, "g", { "data-field": "cells" });
    add(card, "rect", { x: 14, y: GROUND, width: WIDTH - 28, height: 2, fill: "#55668a" });
    const frame = `M${GOAL.x - 3} ${GROUND + 2}V${GOAL.y - 3}h${GOAL.width + 6}V${GROUND + 2}`;
    add(card, "path", {
      d: frame,
      fill: "none",
      stroke: "#fff",
      "stroke-width": 6,
      "stroke-linejoin": "round",
    });
    const ghost = { fill: ink.panel, "fill-opacity": 0.35, stroke: "#fff", "stroke-dasharray": "4 3" };
    const showBest = figure(card, ghost);
    const showKeeper = figure(card, { stroke: ink.panel });
    const aim = reticle(card, 15);

    set(reticle(card, 7), { transform: "translate(29 245)" });
    label(card, 46, 252, "BEST TARGET");
    const chance = text(card, 20, 300, 46, { "data-field": "chance" });
    const where = text(card, 118, 299, 21, { "font-weight": 500 });
    add(card, "rect", { x: 228, y: 234, width: 1, height: 70, fill: ink.rule });
    add(card, "path", { d: KEEPER, transform: "translate(255 255) scale(0.21)", fill: ink.soft });
    label(card, 271, 252, "KEEPER’S BEST SPOT");
    const move = text(card, 247, 280, 24, { "data-field": "keeper" });
    const saving = text(card, 247, 304, 20, { "font-weight": 500, fill: ink.soft });
    const cells = pool(() => ({ node: add(grid, "rect", {}), heat: null }));
    const target = { x: null, y: null };

    return function (picture, dt, arriving, memory) {
      const valuation = memory.touch;
      const shot = valuation.shot;
      const team = picture.board.teams[valuation.team];
      head.show(team);
      // Cells differ far less than shots do, so the shading spans this shot's own range.
      const [low, high] = [Math.min(...shot.chances), Math.max(...shot.chances)];
      const [width, height] = [GOAL.width / shot.columns, GOAL.height / shot.rows];
      const gap = Math.min(2, height / 8);
      shot.chances.forEach((value, index) => {
        const cell = cells.get(`${shot.columns} ${index}`);
        const heat = (value - low) / Math.max(high - low, 0.02);
        cell.heat = ease(arriving ? null : cell.heat, heat, dt, 0.2);
        set(cell.node, {
          x: GOAL.x + (index % shot.columns) * width + gap / 2,
          y: GOAL.y + Math.floor(index / shot.columns) * height + gap / 2,
          width: width - gap,
          height: height - gap,
          fill: team.colour,
          "fill-opacity": 0.1 + 0.9 * Math.pow(cell.heat, 1.6),
        });
      });
      cells.sweep();
      target.x = ease(arriving ? null : target.x, across(shot.target[0]), dt, 0.1);
      target.y = ease(arriving ? null : target.y, GROUND - shot.target[1] * PIXELS_A_METRE, dt, 0.1);
      set(aim, { transform: `translate(${target.x.toFixed(1)} ${target.y.toFixed(1)})` });

      const distance = Math.hypot(shot.keeper_best[0] - shot.keeper[0], shot.keeper_best[1] - shot.keeper[1]);
      const settled = shot.keeper_saving < WELL_PLACED;
      const defenders = picture.board.teams[valuation.team === "home" ? "away" : "home"];
      set(showKeeper(seenAt(shot.ball, shot.keeper), dt, arriving), { fill: defenders.colour });
      showBest(settled ? null : seenAt(shot.ball, shot.keeper_best), dt, arriving);
      set(chance, { text: percent(Math.min(shot.chance, 0.99)) });
      set(where, { text: corner(shot.target), x: shot.chance < 0.095 ? 94 : 118 });
      set(move, { text: settled ? "Well placed" : `${distance.toFixed(1)} m away` });
      set(saving, { text: settled ? "" : `would cut it to ${percent(shot.chance - shot.keeper_saving)}` });
    };
  }

  pp.overlays.goal = {
    box: [1824 - WIDTH, 626 - HEIGHT, WIDTH, HEIGHT],
    from: [28, 0],
    // The figures are for a shot from here now, so they mean nothing while the ball is loose or in flight.
    wanted(picture, options, memory) {
      const valuation = live(picture);
      if (!valuation) return false;
      if (valuation.shot) {
        memory.touch = valuation;
        return true;
      }
      const touch = memory.touch;
      const since = touch && touch.phase === valuation.phase ? pp.draw.timeOf(valuation) - pp.draw.timeOf(touch) : -1;
      return since >= 0 && since < BETWEEN_TOUCHES_MS;
    },
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
