// The momentum chart: a bar a minute, towards the side that had the more threatening moment.
(function (pp) {
  "use strict";

  const { ink, set, add, text, fit, panel, heading, pool, clamp, ease, clock, caps } = pp.draw;
  const WIDTH = 540;
  const HEIGHT = 272;
  const CHART = { x: 20, y: 85, width: 500, height: 122, below: 52, axis: 146, reach: 61 };
  // Fixed, so that a quiet match looks quiet.
  const FULL_SCALE = 0.9;

  function legend(card, y, rise) {
    const mark = add(card, "path", { d: `M${CHART.x} ${y - 7 + rise / 2}l7 ${-rise}l7 ${rise}z` });
    const name = text(card, CHART.x + 22, y, 20, { "font-weight": 500 });
    return (team) => {
      set(mark, { fill: team.colour });
      fit(name, team.name, 20, 460);
    };
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    heading(card, WIDTH)(caps("momentum"));
    const time = text(card, WIDTH - 20, 31, 23, { "text-anchor": "end", "data-field": "clock" });
    const showHome = legend(card, 73, 12);
    const showAway = legend(card, 233, -12);
    const layOut = pp.chart(card, CHART);
    add(card, "rect", {
      x: CHART.x,
      y: CHART.axis - 0.5,
      width: CHART.width,
      height: 1,
      fill: ink.soft,
      opacity: 0.5,
    });
    const plot = add(card, "g", { "data-field": "bars" });
    const cursor = add(card, "rect", { y: CHART.y, width: 2, height: CHART.height });
    const markGoal = pp.chart.goals(card);
    const bars = pool(() => ({ node: add(plot, "rect", { rx: 1.2 }), height: 0 }));
    let ageS = 0;

    return function (picture, dt, arriving) {
      const { teams, momentum, axis, goals } = picture.board;
      const layout = layOut(axis);
      const playing = picture.state === "on_air";
      ageS = arriving ? 0 : ageS + dt;
      showHome(teams.home);
      showAway(teams.away);
      fit(time, playing ? clock(picture.clock) : picture.interval ? caps(picture.interval) : "", 23, 170);
      for (const [period, minute, home, away] of momentum) {
        if (!layout.periods[period]) continue;
        const bar = bars.get(`${period} ${minute}`);
        const x = layout.x(period, minute);
        const full = clamp((home - away) / FULL_SCALE, -1, 1) * CHART.reach;
        // As the chart comes on, the bars rise in a wave from the kick-off.
        bar.height = ageS < (0.6 * x) / WIDTH ? 0 : ease(bar.height, full, dt, 0.14);
        set(bar.node, {
          x: x + 0.12 * layout.step,
          width: 0.76 * layout.step,
          y: CHART.axis - Math.max(bar.height, 0),
          height: Math.abs(bar.height),
          fill: teams[bar.height > 0 ? "home" : "away"].colour,
        });
      }
      bars.sweep();
      for (const goal of goals.filter((one) => one.counts && layout.periods[one.period])) {
        const y = goal.team === "home" ? CHART.y + 3 : CHART.y + CHART.height - 3;
        markGoal(
          goal.id,
          layout.x(goal.period, Math.floor(goal.clock / 60) + 0.5),
          y,
          teams[goal.team].colour
        );
      }
      markGoal.sweep();
      const marked = playing && picture.clock != null && layout.periods[picture.period];
      set(cursor, { fill: marked ? ink.text : "none", "fill-opacity": 0.75 });
      if (marked) set(cursor, { x: layout.x(picture.period, Math.floor(picture.clock / 60) + 1) + 0.5 });
    };
  }

  pp.overlays.momentum = {
    box: [96, 1026 - HEIGHT, WIDTH, HEIGHT],
    from: [-28, 0],
    wanted(picture, options, cued) {
      // The story so far is not stale at half time, which is when a director most wants it.
      const kept = /^(1|true)$/.test(options.breaks) && picture.interval;
      return picture.board.momentum && (cued || (kept && !("replay" in picture.graphics)));
    },
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
