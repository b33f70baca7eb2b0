// The score, and the xG race: each side's line steps up with every shot.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, crest, panel, say, decimal } = pp.draw;
  const WIDTH = 540;
  const HEIGHT = 280;
  const CHART = { x: 20, y: 122, width: 500, height: 118, below: 26 };
  const SIDES = ["home", "away"];

  function line(card, y) {
    const slash = add(card, "path", { d: `M0 ${y}h22l-10 44H0z` });
    const showCrest = crest(card, 32, y + 5, 34);
    const name = text(card, 34, y + 32, 28);
    const xg = text(card, WIDTH - 96, y + 31, 26, {
      "text-anchor": "end",
      "font-weight": 500,
      "data-field": "xg",
    });
    const goals = text(card, WIDTH - 44, y + 36, 40, { "text-anchor": "middle", "data-field": "goals" });
    return function (team, totals, feed) {
      const room = showCrest(team, feed);
      set(slash, { fill: team.colour });
      fit(set(name, { x: 34 + room }), team.name, 28, 290 - room);
      fit(xg, `${decimal(totals.xg, 2)} ${say("xg")}`, 26, 110);
      set(goals, { text: String(totals.goals) });
    };
  }

  /** Returns show(picture). The half-time board has it too. */
  function race(card, box) {
    const layOut = pp.chart(card, box);
    label(card, box.x + 10, box.y + 25, say("xg_long"), box.width / 2);
    const lines = SIDES.map(() =>
      add(card, "path", { fill: "none", "stroke-width": 4, "stroke-linejoin": "round" })
    );
    const markGoal = pp.chart.goals(card);
    return function (picture) {
      const { teams, totals, axis, shots, goals } = picture.board;
      const layout = layOut(axis);
      const xOf = (period, seconds) =>
        layout.periods[period] ? layout.x(period, seconds / 60) : box.x + box.width;
      const top = Math.max(1, 1.15 * totals.home.xg, 1.15 * totals.away.xg);
      SIDES.forEach((side, index) => {
        // The two lines lie a little apart, so that both show at zero.
        const yOf = (xg) => box.y + box.height - 9 + 5 * index - (xg / top) * (box.height - 14);
        const own = shots.filter((shot) => shot[0] === side).map((shot) => [xOf(shot[1], shot[2]), shot[3]]);
        const sumBy = (x) => own.reduce((sum, shot) => sum + (shot[0] <= x + 0.3 ? shot[1] : 0), 0);
        const steps = own.map((shot) => `H${shot[0].toFixed(1)}V${yOf(sumBy(shot[0])).toFixed(1)}`).join("");
        const now = xOf(picture.period, picture.clock || 0).toFixed(1);
        set(lines[index], { d: `M${box.x} ${yOf(0)}${steps}H${now}`, stroke: teams[side].colour });
        for (const goal of goals.filter((one) => one.counts && one.team === side)) {
          const x = xOf(goal.period, goal.clock);
          markGoal(goal.id, x, yOf(sumBy(x)), teams[side].colour);
        }
      });
      markGoal.sweep();
    };
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    add(card, "rect", { x: WIDTH - 84, width: 84, height: 108, fill: ink.text, "fill-opacity": 0.08 });
    const lines = [line(card, 8), line(card, 56)];
    const showRace = race(card, CHART);
    return function (picture) {
      const { teams, totals } = picture.board;
      SIDES.forEach((side, index) => lines[index](teams[side], totals[side], picture.feed));
      showRace(picture);
    };
  }

  pp.race = race;
  pp.overlays.score = {
    box: [96, 734 - HEIGHT, WIDTH, HEIGHT],
    from: [-28, 0],
    wanted: (picture, options, cued) => cued && picture.board.momentum,
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
