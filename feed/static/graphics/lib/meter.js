// The threat meter: the on-air number on a fixed scale, and its change since the phase began.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, clipped, panel, ease, easeOut, steady } = pp.draw;
  const { crest, say, caps, upper, percent, points } = pp.draw;
  const WIDTH = 600;
  const HEIGHT = 172;
  const BAR = { x: 206, y: 96, width: 370, height: 26, segments: 20 };
  // There is room for two zones.
  const ZONE_PLACES = [
    { x: BAR.x, valueX: BAR.x + 112 },
    { x: BAR.x + 200, valueX: BAR.x + 328 },
  ];
  const HELD_OPACITY = 0.4;

  function segments() {
    const step = (BAR.width - 2) / BAR.segments;
    return Array.from({ length: BAR.segments }, (_, index) => [
      "path",
      { d: `M${BAR.x + index * step + 6} ${BAR.y}h${step - 4}l-6 ${BAR.height}h${4 - step}z` },
    ]);
  }

  /** The top band, where one team's colour wipes across the other's. */
  function band(card) {
    const under = add(card, "rect", { width: WIDTH, height: 46, fill: ink.idle });
    const over = add(card, "path", {});
    const words = add(card, "g", {});
    const name = text(words, 22, 33, 28, { "data-field": "team" });
    const versus = label(words, WIDTH / 2, 32, "", 0, { "text-anchor": "middle" });
    const rival = text(words, WIDTH - 22, 33, 28, { "text-anchor": "end", fill: ink.soft });
    const meaning = label(words, WIDTH - 22, 31, "", 0, { "text-anchor": "end" });
    const showCrest = crest(words, 14, 6, 34);
    let showing = null;
    let wiped = 1;
    return function (team, note, feed, dt, arriving) {
      if (showing && showing.colour !== team.colour) {
        set(under, { fill: showing.colour });
        wiped = 0;
      }
      showing = team;
      wiped = arriving ? 1 : Math.min(wiped + dt / 0.4, 1);
      if (wiped === 1) set(under, { fill: team.colour });
      const t = easeOut(wiped);
      set(over, { d: `M0 0h${Math.round(t * (WIDTH + 12))}l-12 46H0z`, fill: team.colour });
      set(words, { opacity: t * t });
      set(name, { fill: team.ink });
      const room = showCrest(team, feed);
      fit(
        set(name, { x: room ? 14 + room : 22 }),
        team.name,
        28,
        (team.rival ? 256 : note ? 286 : WIDTH - 44) - room
      );
      fit(rival, team.rival || "", 28, 256);
      set(versus, { text: team.rival ? say("versus") : "" });
      fit(set(meaning, { fill: team.ink }), note, 20, 256);
    };
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const showBand = band(card);
    const title = text(card, BAR.x + 4, 82, 26);
    const track = clipped(card, segments());
    add(track, "rect", { x: BAR.x, y: BAR.y, width: BAR.width, height: BAR.height, fill: ink.rule });
    const filled = add(track, "rect", { x: BAR.x, y: BAR.y, height: BAR.height });
    const dash = add(card, "rect", { x: 78, y: 106, width: 50, height: 8, rx: 2, fill: ink.rule });

    const figures = add(card, "g", { opacity: 0, "data-field": "figures" });
    const big = text(figures, 104, 143, 96, { "text-anchor": "middle", "letter-spacing": -1 });
    const digits = add(big, "tspan", { "data-field": "value" });
    add(big, "tspan", { text: "%", "font-size": 44, dx: 3, fill: ink.soft });
    const began = add(figures, "path", { d: `M3 ${BAR.y - 3}l-6 ${BAR.height + 6}`, stroke: ink.text });
    set(began, { "stroke-width": 2.5, "stroke-linecap": "round" });
    label(figures, WIDTH - 22, 81, caps("this_phase"), 104, { "text-anchor": "end" });
    const delta = text(figures, WIDTH - 134, 82, 27, { "text-anchor": "end", "data-field": "delta" });
    const zones = ZONE_PLACES.map((zone) => {
      const node = add(figures, "g", {});
      const words = label(node, zone.x, 154, "", 0);
      const value = text(node, zone.valueX, 154, 22);
      const tick = add(node, "path", { d: `M${zone.valueX + 3} 147l6 6l12 -13`, fill: "none" });
      return {
        node,
        words,
        value,
        width: zone.valueX - zone.x - 8,
        tick: set(tick, { "stroke-width": 3.5 }),
      };
    });

    let named = null;
    let team = null;
    let level = 0;
    let presence = 0;
    const hold = steady();

    function showFigures({ values, outcome, delta: risen }, cards, colour) {
      const value = values[outcome];
      const change = risen || 0;
      set(digits, { text: String(Math.round(value * 100)) });
      set(big, { "font-size": value >= 0.995 ? 80 : 96 });
      set(delta, { text: points(change), fill: change >= 0.005 ? ink.text : ink.soft });
      set(began, { transform: `translate(${Math.round(BAR.x + 2 + (value - change) * BAR.width)})` });
      const names = Object.keys(cards).filter((name) => cards[name].zone);
      zones.forEach((zone, index) => {
        const name = names[index];
        const chance = values[name];
        set(zone.node, { opacity: chance == null || name === outcome ? 0 : 1 });
        fit(zone.words, upper(cards[name].zone), 20, zone.width);
        set(zone.value, { text: chance == null || chance === 1 ? "" : percent(Math.min(chance, 0.99)) });
        set(zone.tick, { stroke: chance === 1 ? colour : "none" });
      });
    }

    return function (picture, dt, arriving) {
      const meter = picture.meter;
      const { teams, outcomes } = picture.board;
      named = meter.outcome || named || Object.keys(outcomes)[0];
      fit(title, upper(outcomes[named].title), 26, 190);
      if (arriving) [team, level, presence] = [null, 0, 0];
      if (meter.team) {
        // After a turnover the bar starts afresh, and does not run down from the other side's value.
        if (meter.team !== team) level = 0;
        team = meter.team;
        showFigures(hold(picture), outcomes, teams[team].colour);
        set(filled, { fill: teams[team].colour });
        const note = meter.restart ? say(meter.restart) : outcomes[named].caption;
        showBand(teams[team], note, picture.feed, dt, arriving);
      } else {
        const idle = { name: say("ball_out"), colour: ink.idle, ink: ink.soft };
        if (!meter.dead_ball) Object.assign(idle, { name: teams.home.name, rival: teams.away.name });
        showBand(idle, "", picture.feed, dt, arriving);
      }
      level = ease(level, meter.team ? meter.values[named] : 0, dt, meter.team ? 0.08 : 0.3);
      presence = ease(presence, meter.held ? HELD_OPACITY : meter.team ? 1 : 0, dt, meter.held ? 0.3 : 0.09);
      set(filled, { width: level * BAR.width, opacity: meter.team ? presence : HELD_OPACITY });
      set(figures, { opacity: presence });
      set(dash, { opacity: Math.max(1 - 4 * presence, 0) });
    };
  }

  pp.overlays.meter = {
    box: [660, 1026 - HEIGHT, WIDTH, HEIGHT],
    from: [0, 28],
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
