// Where to shoot from here, while an attacker has the ball in range.
(function (pp) {
  "use strict";

  const { ink, panel, heading, caps } = pp.draw;
  const { WIDTH, mouth, advice } = pp.mouth;
  const HEIGHT = 318;

  function build(group) {
    const card = panel(group, WIDTH, HEIGHT);
    const [showHeading, showMouth, showAdvice] = [heading(card, WIDTH), mouth(card, 72), advice(card, 228)];
    return function (picture, dt, arriving, aim) {
      const teams = picture.board.teams;
      showHeading(caps("where_to_shoot"), teams[aim.team], picture.feed);
      showMouth(
        aim.shot,
        aim.team ? teams[aim.team].colour : ink.soft,
        teams[aim.keeper_team].colour,
        dt,
        arriving
      );
      showAdvice(aim.shot);
    };
  }

  pp.overlays.goal = { box: [1824 - WIDTH, 626 - HEIGHT, WIDTH, HEIGHT], from: [28, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
