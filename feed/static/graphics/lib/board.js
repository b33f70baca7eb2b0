// The half-time and full-time board.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, crest, panel, pool, ease, say, caps, decimal, percent, minute } =
    pp.draw;
  const WIDTH = 1180;
  const HEIGHT = 680;
  const MIDDLE = WIDTH / 2;
  const SIDES = ["home", "away"];
  const BAR = 250;
  const MOST_SCORERS = 3;
  const ROWS = [
    ["xg", "xg_long", (xg) => decimal(xg, 2)],
    ["shots", "shots", String],
    ["possession", "possession", percent],
    ["passes", "passes", String],
  ];

  function side(card, index) {
    const way = index ? 1 : -1;
    const anchor = { "text-anchor": index ? "start" : "end" };
    const slash = add(card, "path", { d: index ? `M${WIDTH} 56h-26l-18 104h44z` : "M0 56h44l-18 104H0z" });
    const showCrest = crest(card, index ? WIDTH - 146 : 58, 64, 88);
    const name = text(card, MIDDLE + way * 120, 124, 44, anchor);
    const scorers = pool(() => ({ node: label(card, MIDDLE + way * 120, 0, "", 0, anchor) }));
    return function (picture) {
      const team = picture.board.teams[SIDES[index]];
      set(slash, { fill: team.colour });
      fit(name, team.name, 44, 410 - showCrest(team, picture.feed));
      const minutes = new Map();
      for (const goal of picture.board.goals.filter((one) => one.counts && one.team === SIDES[index])) {
        const who = (goal.name || say("goal")) + (goal.own_goal ? ` (${say("own_goal")})` : "");
        minutes.set(who, (minutes.get(who) || []).concat(minute(goal.clock)));
      }
      const lines = Array.from(minutes, ([who, when]) => `${who} ${when.join(" ")}`);
      lines.push(lines.splice(MOST_SCORERS - 1).join("; "));
      lines.forEach((words, row) => fit(set(scorers.get(row).node, { y: 188 + 28 * row }), words, 23, 440));
      scorers.sweep();
    };
  }

  function comparison(card, y, [key, word, format]) {
    label(card, MIDDLE, y + 8, say(word), 220, { "text-anchor": "middle", "font-size": 25, fill: ink.text });
    const halves = [-1, 1].map((way) => {
      add(card, "rect", {
        x: MIDDLE + way * (130 + BAR / 2) - BAR / 2,
        y: y - 6,
        width: BAR,
        height: 12,
        fill: ink.rule,
      });
      const figure = text(card, MIDDLE + way * (152 + BAR), y + 12, 34, {
        "text-anchor": way > 0 ? "start" : "end",
      });
      return {
        way,
        figure: set(figure, { "data-field": key }),
        bar: add(card, "rect", { y: y - 6, height: 12 }),
      };
    });
    return function ({ teams, totals }, dt, arriving) {
      const whole = totals.home[key] + totals.away[key] || 1;
      halves.forEach((half, index) => {
        const own = totals[SIDES[index]][key] || 0;
        half.width = ease(arriving ? 0 : half.width, (BAR * own) / whole, dt, 0.25);
        const x = half.way > 0 ? MIDDLE + 130 : MIDDLE - 130 - half.width;
        set(half.bar, { x, width: half.width, fill: teams[SIDES[index]].colour });
        set(half.figure, { text: format(own) });
      });
    };
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    add(card, "rect", { y: 56, width: WIDTH, height: 104, fill: ink.text, "fill-opacity": 0.06 });
    const title = text(card, MIDDLE, 39, 28, { "text-anchor": "middle", "data-field": "title" });
    const score = text(card, MIDDLE, 136, 80, { "text-anchor": "middle", "data-field": "score" });
    const sides = [side(card, 0), side(card, 1)];
    const rows = ROWS.map((row, index) => comparison(card, 288 + 50 * index, row));
    const showRace = pp.race(card, { x: 90, y: 486, width: WIDTH - 180, height: 148, below: 28 });
    return function (picture, dt, arriving) {
      const totals = picture.board.totals;
      fit(title, caps(picture.interval || "so_far"), 28, 600);
      fit(score, `${totals.home.goals}–${totals.away.goals}`, 80, 200);
      sides.forEach((show) => show(picture));
      rows.forEach((show) => show(picture.board, dt, arriving));
      showRace(picture);
    };
  }

  pp.overlays.board = {
    box: [370, 60, WIDTH, HEIGHT],
    from: [0, 36],
    wanted: (picture, options, cued) => cued && picture.board.momentum,
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
