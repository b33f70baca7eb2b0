// The instant replay, full screen. It stops at the key pass to show the options, the free player and why.
(function (pp) {
  "use strict";

  const { ink, set, add, text, label, fit, crest, clipped, clamp, easeOut } = pp.draw;
  const { say, caps, upper, percent, clock } = pp.draw;
  const PITCH = { x: 96, y: 170, width: 1240, height: 720 };
  const SIDE = { x: 1376, width: 448 };
  const CURVE = { x: 96, y: 914, width: 1240, height: 112 };

  function title(card, clip, picture) {
    const team = picture.board.teams[clip.team];
    add(card, "path", { d: "M96 54h250l-24 88H96z", fill: team.colour });
    label(card, 212, 111, caps("replay"), 196, {
      "font-size": 38,
      "font-weight": 700,
      fill: team.ink,
      "text-anchor": "middle",
    });
    const left = 372 + crest(card, 366, 58, 80)(team, picture.feed);
    const deed = clip.kind === "chance" ? "" : say(clip.kind);
    const words = [deed, clip.player].filter(Boolean).join(": ") || team.name;
    fit(text(card, left, 101, 52, { "data-field": "title" }), words, 52, 1620 - left);
    label(card, left, 137, words === team.name ? "" : team.name, 1000, { "font-size": 28 });
    text(card, 1824, 116, 48, { text: clock(clip.clock), "text-anchor": "end" });
  }

  /** The value through the clip, filled in as far as it has played. Returns show(seconds). */
  function curve(card, clip, colour) {
    const known = clip.frames.filter((frame) => frame[1] !== null);
    const xOf = (seconds) => CURVE.x + (CURVE.width * seconds) / clip.frames[clip.frames.length - 1][0];
    const foot = CURVE.y + CURVE.height;
    const points = known.map(
      ([seconds, value]) =>
        `L${xOf(seconds).toFixed(1)} ${(foot - 4 - value * (CURVE.height - 10)).toFixed(1)}`
    );
    const d = known.length ? `M${xOf(known[0][0])} ${foot}${points.join("")}V${foot}z` : "";
    add(card, "rect", Object.assign({ rx: 8, fill: ink.text, "fill-opacity": 0.05 }, CURVE));
    add(card, "path", { d, fill: ink.rule });
    const played = clipped(card, [["rect", CURVE]]);
    const reach = played.previousSibling.firstChild;
    add(played, "path", { d, fill: colour });
    if (clip.stop)
      add(card, "path", {
        d: `M${xOf(clip.stop.at_s)} ${CURVE.y}V${foot}`,
        stroke: ink.soft,
        "stroke-width": 2,
        "stroke-dasharray": "5 5",
      });
    const head = add(card, "rect", { y: CURVE.y - 6, width: 4, height: CURVE.height + 6, fill: ink.text });
    return function (seconds) {
      set(reach, { width: xOf(seconds) - CURVE.x });
      set(head, { x: xOf(seconds) - 2 });
    };
  }

  function valueAt(clip, seconds) {
    const known = clip.frames.filter((frame) => frame[1] !== null);
    return (known.filter((frame) => frame[0] <= seconds + 0.05).pop() || known[0] || [0, 0])[1];
  }

  const surname = (name) => name.replace(/^\S+\s(?=.{3})/, "");

  function reason(one, clip) {
    const side = (person) => (person[0] === clip.team) === one.kind.startsWith("free");
    const person = clip.people.find((each) => each[1] === one.player && side(each));
    const own = { player: (person && person[3]) || say("a_player"), metres: Math.round(one.metres) };
    return say(`reason_${one.kind}`, Object.assign({}, one, own));
  }

  /** The stop's table and reasons. Each part has the second of the stop at which it appears. */
  function analysis(card, clip, team) {
    const [right, parts] = [SIDE.x + SIDE.width, []];
    const part = (atS) => parts[parts.push({ atS, node: add(card, "g", {}) }) - 1].node;
    const end = { "text-anchor": "end" };
    const options = clip.stop.options;
    const top = part(0);
    add(top, "rect", { x: SIDE.x, y: 420, width: SIDE.width, height: 2, fill: ink.rule });
    fit(text(top, SIDE.x, 468, 30), caps("key_pass"), 30, SIDE.width);
    if (options.length) {
      label(top, SIDE.x, 512, say("options"), 200);
      label(top, right - 124, 512, say("arrives"), 100, end);
      label(top, right, 512, say("then"), 112, end);
    }
    options.forEach((option, rank) => {
      const [row, y] = [part(pp.replayPitch.optionS(rank)), 560 + 54 * rank];
      const person = clip.people.find((one) => one[0] === clip.team && one[1] === option.player) || [];
      add(row, "circle", { cx: SIDE.x + 19, cy: y - 9, r: 19, fill: team.colour });
      text(row, SIDE.x + 19, y - 1, 22, {
        text: person[2] == null ? "" : String(person[2]),
        fill: team.ink,
        "text-anchor": "middle",
      });
      fit(
        text(row, SIDE.x + 48, y, 27, { "data-field": "option" }),
        surname(person[3] || option.name || "") || say("a_player"),
        27,
        196
      );
      text(row, right - 124, y, 30, Object.assign({ text: percent(option.pass_chance) }, end));
      text(row, right, y, 30, Object.assign({ text: percent(option.pass_value), "font-weight": 500 }, end));
    });
    clip.stop.reasons.slice(0, 3).forEach((one, index) => {
      const [row, y] = [part(pp.replayPitch.REASONS_S + 0.5 * index), 724 + 68 * index];
      add(row, "rect", { x: SIDE.x, y, width: SIDE.width, height: 56, rx: 6, fill: ink.idle });
      add(row, "rect", { x: SIDE.x, y, width: 7, height: 56, fill: one.effect > 0 ? team.colour : ink.soft });
      fit(
        text(row, SIDE.x + 22, y + 37, 26, { "font-weight": 500, "data-field": "reason" }),
        reason(one, clip),
        26,
        SIDE.width - 36
      );
    });
    return parts;
  }

  function scene(card, clip, picture) {
    const { teams, outcomes } = picture.board;
    const [team, stop] = [teams[clip.team], clip.stop];
    title(card, clip, picture);
    const showPitch = pp.replayPitch(
      card,
      PITCH,
      clip,
      picture.board,
      picture.swapped !== clip.ends_swapped ? -1 : 1
    );
    const showCurve = curve(card, clip, team.colour);
    fit(text(card, SIDE.x, 200, 34), upper(outcomes[clip.outcome].title), 34, SIDE.width);
    const value = text(card, SIDE.x - 4, 346, 156, { "data-field": "value" });
    label(card, SIDE.x, 390, outcomes[clip.outcome].caption, SIDE.width, { "font-size": 26 });
    const parts = stop ? analysis(card, clip, team) : [];
    const playedS = clip.frames[clip.frames.length - 1][0];
    const ending = add(card, "g", { opacity: 0 });
    if (clip.kind === "goal") {
      add(ending, "path", { d: `M${PITCH.x} 770h400l-32 120H${PITCH.x}z`, fill: team.colour });
      label(ending, PITCH.x + 186, 860, caps("goal"), 320, {
        "font-size": 84,
        "font-weight": 700,
        fill: team.ink,
        "text-anchor": "middle",
      });
    }
    return function (atS) {
      const stoppedS = stop ? clamp(atS - stop.at_s, 0, stop.for_s) : 0;
      const seconds = Math.min(atS - stoppedS, playedS);
      showPitch(seconds, stoppedS, stop ? clamp(Math.min(stoppedS, stop.for_s - stoppedS) / 0.4, 0, 1) : 0);
      // The digits change four times a second, and are exact at the stop.
      const isStill = seconds === playedS || (stoppedS > 0 && stoppedS < stop.for_s);
      set(value, { text: percent(valueAt(clip, isStill ? seconds : Math.floor(seconds * 4) / 4)) });
      showCurve(seconds);
      for (const part of parts) {
        const shown = easeOut((stoppedS - part.atS) / 0.5);
        set(part.node, { opacity: shown, transform: `translate(${(24 * (1 - shown)).toFixed(1)})` });
      }
      set(ending, { opacity: easeOut((atS - stoppedS - playedS + 0.4) / 0.4) });
    };
  }

  function build(group) {
    add(group, "rect", { width: 1920, height: 1080, fill: ink.panel });
    const card = add(group, "g", {});
    let [drawnFor, show] = ["", null];
    return function (picture, dt, arriving, position) {
      const kind = position.goal ? "goal" : picture.clip.kind.replace("goal", "shot");
      const clip = Object.assign({}, picture.clip, { kind });
      if (arriving || drawnFor !== `${clip.id} ${clip.kind} ${picture.swapped}`) {
        drawnFor = `${clip.id} ${clip.kind} ${picture.swapped}`;
        card.textContent = "";
        show = scene(card, clip, picture);
      }
      show(position.at_s + (position.playing ? (performance.now() - picture.made) / 1000 : 0));
    };
  }

  pp.overlays.replay = { box: [0, 0, 1920, 1080], from: [0, 0], build };
})((window.PitchPulse = window.PitchPulse || {}));
