// The threat meter: the on-air number on a fixed scale, and its change since the phase began.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, clipped, panel, ease, easeOut, percent, live, steady } = pp.draw;
  const WIDTH = 600;
  const HEIGHT = 172;
  const BAR = { x: 206, y: 96, width: 370, height: 26, segments: 20 };
  // There is room for two zones.
  const ZONE_PLACES = [
    { x: BAR.x, valueX: BAR.x + 104 },
    { x: BAR.x + 210, valueX: BAR.x + 328 },
  ];
  // Tracking often loses the ball for a few frames. The number goes at once; the team's name waits this long.
  const PATIENCE_S = 0.8;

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
    const meaning = label(words, WIDTH - 22, 30, "", { "text-anchor": "end" });
    let showing = null;
    let wiped = 1;
    return function (team, note, dt, arriving) {
      if (showing && showing.name !== team.name) {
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
      fit(name, team.name, 28, note ? 290 : WIDTH - 44);
      set(meaning, { text: note, fill: team.ink });
    };
  }

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const showBand = band(card);
    const title = text(card, BAR.x + 4, 82, 25, { "letter-spacing": 2 });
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
    label(figures, WIDTH - 22, 81, "THIS PHASE", { "text-anchor": "end" });
    const delta = text(figures, WIDTH - 134, 82, 27, { "text-anchor": "end", "data-field": "delta" });
    const zones = ZONE_PLACES.map((zone) => {
      const node = add(figures, "g", {});
      const words = label(node, zone.x, 154, "");
      const value = text(node, zone.valueX, 154, 22);
      const tick = add(node, "path", { d: `M${zone.valueX + 3} 147l6 6l12 -13`, fill: "none" });
      return { node, words, value, tick: set(tick, { "stroke-width": 3.5 }) };
    });

    let named = null;
    let team = null;
    let level = 0;
    let presence = 0;
    let idleS = 0;
    const hold = steady();

    function showFigures(valuation, outcome, cards, colour) {
      const value = valuation[outcome];
      const change = (valuation.delta && valuation.delta[outcome]) || 0;
      const points = Math.round(change * 100);
      set(digits, { text: String(Math.round(value * 100)) });
      set(big, { "font-size": value >= 0.995 ? 80 : 96 });
      set(delta, { text: points > 0 ? `+${points}` : points < 0 ? `−${-points}` : "0" });
      set(delta, { fill: points > 0 ? ink.text : ink.soft });
      set(began, { transform: `translate(${Math.round(BAR.x + 2 + (value - change) * BAR.width)})` });
      const names = Object.keys(cards).filter((name) => cards[name].zone);
      zones.forEach((zone, index) => {
        const name = names[index];
        const chance = valuation[name];
        set(zone.node, { opacity: chance == null || name === outcome ? 0 : 1 });
        set(zone.words, { text: cards[name].zone.toUpperCase() });
        set(zone.value, { text: chance == null || chance === 1 ? "" : percent(Math.min(chance, 0.99)) });
        set(zone.tick, { stroke: chance === 1 ? colour : "none" });
      });
    }

    return function (picture, dt, arriving) {
      const valuation = live(picture);
      const { teams, outcomes } = picture.board;
      const outcome = picture.headline;
      named = outcome || named || Object.keys(outcomes)[0];
      set(title, { text: outcomes[named].title.toUpperCase() });
      if (arriving) [team, level, presence] = [null, 0, 0];
      idleS = valuation ? 0 : idleS + dt;
      if (valuation) {
        // After a turnover the bar starts afresh, and does not run down from the other side's value.
        if (valuation.team !== team) level = 0;
        team = valuation.team;
        showFigures(hold(valuation), outcome, outcomes, teams[team].colour);
        set(filled, { fill: teams[team].colour });
        showBand(teams[team], outcomes[outcome].caption.toUpperCase(), dt, arriving);
      } else if (!team || idleS > PATIENCE_S) {
        const dead = picture.valuation.status === "dead_ball";
        const name = dead ? "Ball out of play" : `${teams.home.name}  v  ${teams.away.name}`;
        showBand({ name, colour: ink.idle, ink: ink.soft }, "", dt, arriving);
      }
      level = ease(level, valuation ? valuation[outcome] : 0, dt, valuation ? 0.08 : 0.3);
      presence = ease(presence, valuation ? 1 : 0, dt, 0.09);
      set(filled, { width: level * BAR.width });
      set(figures, { opacity: presence });
      set(dash, { opacity: Math.max(1 - 4 * presence, 0) });
    };
  }

  pp.overlays.meter = {
    box: [660, 1026 - HEIGHT, WIDTH, HEIGHT],
    from: [0, 28],
    wanted: (picture) => picture.state === "on_air",
    build,
  };
})((window.PitchPulse = window.PitchPulse || {}));
