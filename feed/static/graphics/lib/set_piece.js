// What a corner or a free kick is worth, while the ball is placed.
(function (pp) {
  "use strict";

  const { figures, panel, heading, caps, percent } = pp.draw;
  const WIDTH = 500;
  const HEIGHT = 140;

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const [showHeading, showFigures] = [heading(card, WIDTH), figures(card, 6, 99, WIDTH - 12, 50)];
    return function (picture, dt, arriving, placed) {
      const { teams, outcomes } = picture.board;
      showHeading(caps(placed.restart), teams[placed.team], picture.feed);
      const chances = [[placed.value, placed.outcome]].concat(
        placed.goal === null || placed.outcome === "goal" ? [] : [[placed.goal, "goal"]]
      );
      showFigures(
        chances.map(([chance, name]) => [chance < 0.01 ? "<1%" : percent(chance), outcomes[name].caption])
      );
    };
  }

  pp.overlays.set_piece = { box: [1824 - WIDTH, 54, WIDTH, HEIGHT], from: [28, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
