// The momentum chart: a bar a minute, towards the side that had the more threatening moment.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, panel, heading, pool, clamp, ease, clock } = pp.draw;
  const WIDTH = 540;
  const HEIGHT = 272;
  const CHART = { x: 20, width: 500, axis: 145, reach: 62 };
  // Fixed, so that a quiet match looks quiet.
  const FULL_SCALE = 0.9;
  const PERIOD_STARTS = [0, 45, 90, 105];
  const PERIOD_ENDS = ["HT", "FT", "105′", "120′"];

  /** The feed's axis, which has a slot for each minute, across the chart. */
  function layOut(axis) {
    const periods = {};
    axis.forEach((span) => (periods[span.period] = span));
    const last = axis[axis.length - 1];
    const step = CHART.width / (last.slot + last.minutes);
    const x = (name, minute) =>
      CHART.x + (periods[name].slot + clamp(minute - periods[name].minute, 0, periods[name].minutes)) * step;
    return { axis, periods, step, x };
  }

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
    heading(card, WIDTH, "MOMENTUM", 0);
    const time = text(card, WIDTH - 20, 31, 23, { "text-anchor": "end", "data-field": "clock" });
    const showHome = legend(card, 74, 12);
    const showAway = legend(card, 230, -12);
    const guides = add(card, "g", {});
    const plot = add(card, "g", { "data-field": "bars" });
    const cursor = add(card, "rect", { y: CHART.axis - CHART.reach, width: 2, height: 2 * CHART.reach });
    const bands = pool(() => {
      const node = add(guides, "g", {});
      const ground = { y: CHART.axis - CHART.reach, height: 2 * CHART.reach, rx: 4, "fill-opacity": 0.045 };
      const axis = { y: CHART.axis - 0.5, height: 1, "fill-opacity": 0.35 };
      return { node, parts: [ground, axis].map((part) => set(add(node, "rect", part), { fill: "#fff" })) };
    });
    const ticks = pool(() => ({ node: label(guides, 0, HEIGHT - 14, "", { "font-size": 18 }) }));
    const bars = pool(() => ({ node: add(plot, "rect", { rx: 1.2 }), height: 0 }));
    let ageS = 0;

    function showGuides(layout) {
      layout.axis.forEach((span, index) => {
        const [from, to] = span.regular;
        const left = layout.x(span.period, span.minute);
        const right = left + span.minutes * layout.step;
        bands.get(span.period).parts.forEach((part) => set(part, { x: left, width: right - left }));
        const tick = (words, x, anchor) =>
          set(ticks.get(words).node, { text: words, x, "text-anchor": anchor });
        if (index === 0) tick("0′", left, "start");
        for (let minute = 15; minute < to - from; minute += 15) {
          tick(`${PERIOD_STARTS[index] + minute}′`, layout.x(span.period, from + minute), "middle");
        }
        const words = index === 1 && layout.axis.length > 2 ? "90′" : PERIOD_ENDS[index];
        if (index === layout.axis.length - 1) tick(words, right, "end");
        else tick(words, right + layout.step, "middle");
      });
      bands.sweep();
      ticks.sweep();
    }

    return function (picture, dt, arriving) {
      const { teams, momentum, axis } = picture.board;
      const layout = layOut(axis);
      const playing = picture.state === "on_air";
      ageS = arriving ? 0 : ageS + dt;
      showHome(teams.home);
      showAway(teams.away);
      showGuides(layout);
      const pause = picture.period === "first_half" ? "HALF TIME" : "";
      set(time, { text: playing ? clock(picture.clock) : pause });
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
      const marked = playing && picture.clock != null && layout.periods[picture.period];
      set(cursor, { fill: marked ? ink.text : "none", "fill-opacity": 0.75 });
      if (marked) set(cursor, { x: layout.x(picture.period, Math.floor(picture.clock / 60) + 1) + 0.5 });
    };
  }

  pp.overlays.momentum = {
    box: [96, 1026 - HEIGHT, WIDTH, HEIGHT],
    from: [-28, 0],
    wanted(picture, options) {
      // The story so far is not stale at half time, which is when a director most wants it.
      const kept =
        /^(1|true)$/.test(options.breaks) && (picture.state === "break" || picture.state === "ended");
      return picture.board.momentum && (picture.state === "on_air" || kept);
    },
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
