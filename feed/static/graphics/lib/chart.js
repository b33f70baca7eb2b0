// The match's minutes along a chart, as momentum and the xG race share them.
(function (pp) {
  "use strict";

  const { ink, set, add, label, fit, pool, clamp, say } = pp.draw;
  const PERIOD_STARTS = [0, 45, 90, 105];

  /** `box` is {x, y, width, height}. Returns layOut(axis), which draws the feed's axis and gives its places. */
  pp.chart = function (parent, box) {
    const guides = add(parent, "g", {});
    const ground = { y: box.y, height: box.height, rx: 4, fill: ink.text, "fill-opacity": 0.045 };
    const bands = pool(() => ({ node: add(guides, "rect", ground) }));
    const ticks = pool(() => ({ node: label(guides, 0, box.y + box.height + box.below, "", 0) }));

    return function (axis) {
      const periods = {};
      axis.forEach((span) => (periods[span.period] = span));
      const last = axis[axis.length - 1];
      const step = box.width / (last.slot + last.minutes);
      const x = (name, minute) =>
        box.x + (periods[name].slot + clamp(minute - periods[name].minute, 0, periods[name].minutes)) * step;
      const ends = [say("half_time_short"), axis.length > 2 ? "90′" : say("full_time_short"), "105′", "120′"];
      const tick = (words, at, anchor) =>
        set(fit(ticks.get(words).node, words, 20, 60), { x: at, "text-anchor": anchor });
      axis.forEach((span, index) => {
        const [from, to] = span.regular;
        const left = x(span.period, span.minute);
        set(bands.get(span.period).node, { x: left, width: span.minutes * step });
        if (index === 0) tick("0′", left, "start");
        for (let minute = 15; minute < to - from; minute += 15) {
          tick(`${PERIOD_STARTS[index] + minute}′`, x(span.period, from + minute), "middle");
        }
        if (span === last) tick(ends[index], left + span.minutes * step, "end");
        else tick(ends[index], left + (span.minutes + 1) * step, "middle");
      });
      bands.sweep();
      ticks.sweep();
      return { periods, step, x };
    };
  };

  /** Returns mark(key, x, y, colour), and mark.sweep() for after the last. */
  pp.chart.goals = function (parent) {
    const style = { r: 6.5, fill: ink.text, "stroke-width": 3.5, "data-field": "goal" };
    const marks = pool(() => ({ node: add(parent, "circle", style) }));
    const mark = (key, cx, cy, stroke) => set(marks.get(key).node, { cx, cy, stroke });
    return Object.assign(mark, { sweep: marks.sweep });
  };
})((window.PitchPulse = window.PitchPulse || {}));
