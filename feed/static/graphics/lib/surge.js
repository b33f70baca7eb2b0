// The surge alert: a few seconds of banner when the number climbs unusually fast.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, panel, easeOut, caps } = pp.draw;
  const WIDTH = 640;
  const HEIGHT = 104;

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const title = text(card, 152, 52, 42, { "data-field": "title" });
    const name = text(card, 152, 85, 26, { "font-weight": 500, "data-field": "team" });
    const rise = add(card, "g", {});
    add(rise, "rect", { x: 470, y: 20, width: 1, height: 64, fill: ink.rule });
    const swing = text(rise, 555, 60, 54, { "text-anchor": "middle", "data-field": "swing" });
    label(rise, 555, 85, caps("points_in"), 150, { "text-anchor": "middle" });
    const block = add(card, "path", {});
    const chevrons = [0, 1, 2].map((index) =>
      add(card, "path", { d: `M34 ${79 - 20 * index}l24 -17l24 17`, fill: "none", "stroke-width": 8 })
    );
    let ageS = 0;

    return function (picture, dt, arriving, alert) {
      const team = picture.board.teams[alert.team] || { name: "", colour: ink.idle, ink: ink.soft };
      ageS = arriving ? 0 : ageS + dt;
      fit(set(title, { fill: alert.team ? ink.text : ink.soft }), caps(`danger_${alert.says}`), 42, 300);
      set(rise, { opacity: alert.says === "over" ? 0 : 1 });
      // The colour floods the banner, and draws back to uncover the words.
      const edge = 134 + (1 - easeOut((ageS - 0.15) / 0.55)) * (WIDTH - 100);
      set(block, { d: `M0 0H${edge.toFixed(1)}l-26 ${HEIGHT}H0z`, fill: team.colour });
      chevrons.forEach((chevron, index) => {
        const beat = (Math.cos(2 * Math.PI * (ageS - index / 5)) + 1) / 2;
        set(chevron, { stroke: team.ink, opacity: alert.team ? 0.45 + 0.55 * beat : 0 });
      });
      fit(name, team.name, 26, 300);
      set(swing, { text: `+${Math.round(alert.swing * 100)}` });
    };
  }

  pp.overlays.surge = {
    box: [640, 54, WIDTH, HEIGHT],
    from: [0, -28],
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
