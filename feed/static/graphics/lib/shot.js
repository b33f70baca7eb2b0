// The shot card, frozen at the strike.
(function (pp) {
  "use strict";

  const { set, add, text, fit, figures, panel, heading, say, caps, decimal } = pp.draw;
  const { WIDTH, mouth, advice } = pp.mouth;
  const HEIGHT = 424;

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const flood = add(card, "rect", { width: WIDTH, height: 46 });
    const showHeading = heading(card, WIDTH);
    const banner = text(card, 20, 35, 34, { "data-field": "goal" });
    const scorer = text(card, WIDTH - 20, 33, 28, { "text-anchor": "end", "data-field": "scorer" });
    const showFigures = figures(card, 10, 108, WIDTH - 20, 54);
    const [showMouth, showAdvice] = [mouth(card, 176), advice(card, 334)];
    return function (picture, dt, arriving, strike) {
      const teams = picture.board.teams;
      const team = teams[strike.team];
      const striker = Object.assign({}, team, { name: strike.name || team.name });
      set(flood, { fill: strike.goal ? team.colour : "none" });
      showHeading(
        strike.goal ? "" : caps(strike.head ? "header" : "shot"),
        strike.goal ? null : striker,
        picture.feed
      );
      fit(set(banner, { fill: team.ink }), strike.goal ? caps("goal") : "", 34, 130);
      fit(set(scorer, { fill: team.ink }), strike.goal ? striker.name : "", 28, 320);
      const facts = [
        strike.xg !== null && [decimal(Math.max(strike.xg, 0.01), 2), say("xg")],
        strike.speed_kmh && [String(strike.speed_kmh), say("speed")],
        [decimal(strike.distance_m, 0), say("metres")],
      ];
      showFigures(facts.filter(Boolean));
      showMouth(strike.shot, team.colour, teams[strike.keeper_team].colour, dt, arriving);
      showAdvice(strike.shot);
    };
  }

  pp.overlays.shot = { box: [1824 - WIDTH, 626 - HEIGHT, WIDTH, HEIGHT], from: [28, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
