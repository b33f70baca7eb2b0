// The goal mouth as the shooter sees it: each cell's chance, the best target, and the keeper's best spot.
(function (pp) {
  "use strict";

  const { ink, set, add, pool, clamp, ease, percent, say } = pp.draw;
  const WIDTH = 500;
  const GOAL = { x: 48, y: 0, width: 404, height: 135 };
  const GROUND = GOAL.height;
  const PIXELS_A_METRE = GOAL.width / 7.32;
  const GOAL_LINE_M = 52.5;
  const BODY = { halfWidth: 44, height: 112 };
  // Set, with feet at the origin.
  const KEEPER =
    "M-13 -80H13L29 -62L36 -45L30 -42L22 -57L13 -65L12 -43L21 -22L22 0H12L11 -20L0 -37L-11 -20L-12 0H-22" +
    "L-21 -22L-12 -43L-13 -65L-22 -57L-30 -42L-36 -45L-29 -62ZM-9 -92a9 9 0 1 0 18 0a9 9 0 1 0 -18 0Z";

  const across = (y) => WIDTH / 2 - y * PIXELS_A_METRE;

  /** Where someone at `spot` appears to the shooter. One who is outside the goal stands beside that post. */
  function seenAt(ball, spot) {
    const ahead = Math.max(spot[0] - ball[0], 0.2);
    const y = ball[1] + ((spot[1] - ball[1]) * Math.max(GOAL_LINE_M - ball[0], 0.2)) / ahead;
    return clamp(across(y), GOAL.x - 10, GOAL.x + GOAL.width + 10);
  }

  /** The figure is far wider than a keeper looks from an angle, so it stands clear of the target. */
  function clearOf(x, target) {
    if (GROUND - target.y > BODY.height || Math.abs(x - target.x) >= BODY.halfWidth) return x;
    const side = Math.sign(x - target.x) || 1;
    const beside = target.x + side * BODY.halfWidth;
    return Math.abs(beside - WIDTH / 2) > WIDTH / 2 - 30 ? target.x - side * BODY.halfWidth : beside;
  }

  function corner(target) {
    const row = target[1] > 1.63 ? "top" : target[1] < 0.81 ? "low" : "middle";
    return say(`${row}_${target[0] > 1.22 ? "left" : target[0] < -1.22 ? "right" : "centre"}`);
  }

  const isWellPlaced = (shot) => percent(shot.chance) === percent(shot.chance - shot.keeper_saving);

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
    add(node, "circle", { r: radius, stroke: ink.text, "stroke-width": radius / 4.5 });
    add(node, "circle", { r: radius / 3, fill: ink.text, stroke: ink.panel, "stroke-width": radius / 12 });
    return node;
  }

  /** 500 wide, with the crossbar at `top`. Returns show(shot, colour, keeperColour, dt, arriving). */
  function mouth(parent, top) {
    const card = add(parent, "g", { transform: `translate(0 ${top})` });
    const grid = add(card, "g", { "data-field": "cells" });
    add(card, "rect", {
      x: 14,
      y: GROUND,
      width: WIDTH - 28,
      height: 2,
      fill: ink.soft,
      "fill-opacity": 0.5,
    });
    const frame = `M${GOAL.x - 3} ${GROUND + 2}V${GOAL.y - 3}h${GOAL.width + 6}V${GROUND + 2}`;
    add(card, "path", {
      d: frame,
      fill: "none",
      stroke: ink.text,
      "stroke-width": 6,
      "stroke-linejoin": "round",
    });
    const showBest = figure(card, {
      fill: ink.panel,
      "fill-opacity": 0.35,
      stroke: ink.text,
      "stroke-dasharray": "4 3",
    });
    const showKeeper = figure(card, { stroke: ink.panel, "data-field": "goalkeeper" });
    const aim = reticle(card, 15);
    const cells = pool(() => ({ node: add(grid, "rect", {}), heat: null }));
    const target = { x: null, y: null };

    return function (shot, colour, keeperColour, dt, arriving) {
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
          fill: colour,
          "fill-opacity": 0.1 + 0.9 * Math.pow(cell.heat, 1.6),
        });
      });
      cells.sweep();
      target.x = ease(arriving ? null : target.x, across(shot.target[0]), dt, 0.1);
      target.y = ease(arriving ? null : target.y, GROUND - shot.target[1] * PIXELS_A_METRE, dt, 0.1);
      set(aim, { transform: `translate(${target.x.toFixed(1)} ${target.y.toFixed(1)})` });

      set(showKeeper(clearOf(seenAt(shot.ball, shot.keeper), target), dt, arriving), { fill: keeperColour });
      showBest(isWellPlaced(shot) ? null : seenAt(shot.ball, shot.keeper_best), dt, arriving);
    };
  }

  /** Below the mouth, in words: the best target, and the keeper's best spot. Returns show(shot). */
  function advice(card, top) {
    const { text, label, fit, caps, decimal } = pp.draw;
    set(reticle(card, 7), { transform: `translate(29 ${top + 11})` });
    label(card, 46, top + 18, caps("best_target"), 176);
    const chance = text(card, 20, top + 64, 42, { "data-field": "chance" });
    const where = text(card, 112, top + 63, 22, { "font-weight": 500 });
    add(card, "rect", { x: 232, y: top, width: 1, height: 72, fill: ink.rule });
    add(card, "path", { d: KEEPER, transform: `translate(256 ${top + 21}) scale(0.21)`, fill: ink.soft });
    label(card, 272, top + 18, caps("keeper_best"), 212);
    const move = text(card, 248, top + 46, 24, { "data-field": "keeper" });
    const saving = label(card, 248, top + 70, "", 0);
    return function (shot) {
      const metres = decimal(
        Math.hypot(shot.keeper_best[0] - shot.keeper[0], shot.keeper_best[1] - shot.keeper[1]),
        1
      );
      const settled = isWellPlaced(shot);
      fit(chance, percent(Math.min(shot.chance, 0.99)), 42, 86);
      fit(where, corner(shot.target), 22, 112);
      fit(move, settled ? say("well_placed") : say("metres_away", { metres }), 24, 236);
      fit(
        saving,
        settled ? "" : say("would_cut", { chance: percent(shot.chance - shot.keeper_saving) }),
        20,
        236
      );
    };
  }

  pp.mouth = { WIDTH, mouth, advice };
})((window.PitchPulse = window.PitchPulse || {}));
