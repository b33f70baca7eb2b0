// One player's match so far.
(function (pp) {
  "use strict";

  const { set, add, text, label, fit, crest, figures, panel, say, decimal, points } = pp.draw;
  const WIDTH = 540;
  const HEIGHT = 184;

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const block = add(card, "path", { d: "M0 0h104l-20 80H0z" });
    const number = text(card, 46, 58, 50, { "text-anchor": "middle" });
    const name = text(card, 120, 41, 34, { "data-field": "name" });
    const club = label(card, 120, 69, "", 0);
    const showCrest = crest(card, WIDTH - 76, 12, 60);
    const showFigures = figures(card, 6, 137, WIDTH - 12, 42);
    return function (picture, dt, arriving, player) {
      const team = picture.board.teams[player.team];
      const room = WIDTH - 140 - showCrest(team, picture.feed);
      set(block, { fill: team.colour });
      fit(set(number, { fill: team.ink }), player.number === null ? "" : String(player.number), 50, 72);
      fit(name, player.name || say("a_player"), 34, room);
      fit(club, team.name, 22, room);
      const facts = [
        player.goals && [String(player.goals), say(player.goals > 1 ? "goals" : "goal")],
        player.shots && [decimal(player.xg, 2), say("xg")],
        [`${player.passes_completed}/${player.passes}`, say("passes")],
        [points(player.pass_value), say("threat_added")],
      ];
      showFigures(facts.filter(Boolean));
    };
  }

  pp.overlays.player = { box: [96, 250, WIDTH, HEIGHT], from: [-28, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
