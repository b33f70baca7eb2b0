// The replay's pitch, seen at a slant. It draws any instant by itself, so that a clip can be scrubbed.
(function (pp) {
  "use strict";

  const { set, add, text, fit, measure, clipped, clamp, easeOut, percent, caps } = pp.draw;
  const { markings, trace, rectangle, stripes, control, arrow } = pp.field;
  const SLANT = 0.74;
  const NEARNESS = 0.004;
  const RADIUS = 19;

  /** Still, and as close as the ball, the key players and the goal that they near will allow. */
  function camera(clip, [length, width], turn, box) {
    const stop = clip.stop ? clip.stop.options.map((option) => [option.x, option.y]) : [];
    const seen = clip.frames
      .map((frame) => frame[2])
      .filter(Boolean)
      .concat(stop);
    const goal = [(clip.direction * length) / 2, 0];
    if (!seen.length || seen.some(([x]) => Math.abs(x - goal[0]) < 35)) seen.push(goal);
    const span = (axis, margin, whole) => {
      const all = seen.map((point) => clamp(point[axis] * turn, -whole / 2, whole / 2));
      return [Math.min(...all) - margin, Math.max(...all) + margin];
    };
    const [xs, ys] = [span(0, 9, length), span(1, 7, width)];
    const scale = Math.min(box.width / (xs[1] - xs[0]), box.height / (SLANT * (ys[1] - ys[0])), 22);
    const middle = ([low, high], whole, shown) => {
      const room = Math.max(whole / 2 + 7 - shown / 2, 0);
      return clamp((low + high) / 2, -room, room);
    };
    const [x0, y0] = [middle(xs, length, box.width / scale), middle(ys, width, box.height / scale / SLANT)];
    return function (x, y) {
      const size = scale / (1 + (y * turn - y0) * NEARNESS);
      return {
        x: box.x + box.width / 2 + (x * turn - x0) * size,
        y: box.y + box.height / 2 - (y * turn - y0) * size * SLANT,
      };
    };
  }

  /** The frame at `seconds`, with everything that is in the next one too moved part of the way. */
  function frameAt(frames, seconds) {
    const next = frames.findIndex((frame) => frame[0] > seconds);
    const index = next < 0 ? frames.length - 1 : Math.max(next - 1, 0);
    const [one, other] = [frames[index], frames[next] || frames[index]];
    const share = clamp((seconds - one[0]) / (other[0] - one[0] || 1), 0, 1);
    const between = (from, to) => from.map((number, axis) => number + share * ((to || from)[axis] - number));
    const later = new Map(other[4].map((place) => [place[0], place]));
    const places = new Map(one[4].map((place) => [place[0], between(place, later.get(place[0])).slice(1)]));
    return { index, ball: one[2] && between(one[2], other[2]), carrier: one[3], places };
  }

  function plate(parent, words, fill, colour) {
    const node = add(parent, "g", {});
    const width = Math.min(measure(words, 24), 300) + 22;
    add(node, "rect", { x: -width / 2, y: -17, width, height: 34, rx: 5, fill });
    fit(text(node, 0, 8, 24, { "text-anchor": "middle", fill: colour }), words, 24, 300);
    return { node, width };
  }

  /** Puts each plate where it covers the fewest players and no other plate. */
  function settle(plates, others, box) {
    const taken = others.map((at) => ({ x: at.x, y: at.y, width: 2 * RADIUS, cost: 1 }));
    for (const { node, width, at } of plates) {
      const aside = width / 2 + RADIUS + 10;
      const spots = [
        [0, -44],
        [0, 44],
        [aside, 0],
        [-aside, 0],
        [aside, -40],
        [-aside, -40],
        [aside, 40],
        [-aside, 40],
        [0, -80],
        [0, 80],
      ].map(([dx, dy]) => ({
        x: clamp(at.x + dx, box.x + width / 2 + 6, box.x + box.width - width / 2 - 6),
        y: clamp(at.y + dy, box.y + 24, box.y + box.height - 24),
        width,
        cost: 10,
      }));
      const covers = (spot, one) =>
        Math.abs(spot.x - one.x) < (width + one.width) / 2 && Math.abs(spot.y - one.y) < 36;
      const costs = spots.map((spot) =>
        taken.reduce((sum, one) => sum + (covers(spot, one) ? one.cost : 0), 0)
      );
      const best = spots[costs.indexOf(Math.min(...costs))];
      taken.push(best);
      set(node, { transform: `translate(${best.x.toFixed(1)} ${best.y.toFixed(1)})` });
    }
  }

  /** Returns show(seconds of play, seconds into the stop, how much of the stop's drawing shows). */
  pp.replayPitch = function (parent, box, clip, board, turn) {
    const { teams, pitch } = board;
    const [team, stop, place] = [teams[clip.team], clip.stop, camera(clip, pitch, turn, box)];
    const scene = clipped(parent, [["rect", Object.assign({ rx: 12 }, box)]]);
    add(scene, "rect", Object.assign({ fill: "#0c2a22" }, box));
    add(scene, "path", {
      d: trace([rectangle(-pitch[0] / 2, pitch[0] / 2, -pitch[1] / 2, pitch[1] / 2)], place),
      fill: "#124231",
    });
    add(scene, "path", { d: trace(stripes(pitch), place), fill: "#fff", "fill-opacity": 0.035 });
    const space = add(scene, "g", {});
    // The grass is dimmed, or it would muddy the teams' colours.
    add(space, "rect", Object.assign({ fill: "#070d18", "fill-opacity": 0.8 }, box));
    control(space, 22)(stop && stop.control, board, place);
    add(scene, "path", {
      d: trace(markings(...pitch), place),
      fill: "none",
      stroke: "#fff",
      "stroke-opacity": 0.55,
      "stroke-width": 3,
    });
    const line = { fill: "none", "stroke-linecap": "round", "stroke-linejoin": "round" };
    const trail = add(
      scene,
      "path",
      Object.assign({ stroke: "#fff", "stroke-width": 6, "stroke-dasharray": "0 14", opacity: 0.6 }, line)
    );
    const under = add(scene, "g", Object.assign({ "data-field": "options" }, line));
    const people = clip.people.map(([side, id, number]) => ({ side, id, number, node: null }));
    const squad = add(scene, "g", { "data-field": "players" });
    const ball = add(scene, "circle", {
      r: 9,
      fill: "#fff",
      stroke: "#000",
      "stroke-width": 3.5,
      "data-field": "ball",
    });
    const over = add(scene, "g", {});

    const frozen = stop && frameAt(clip.frames, stop.at_s);
    const indexOf = (id) => clip.people.findIndex((person) => person[0] === clip.team && person[1] === id);
    const spotOf = (id) => frozen.places.has(indexOf(id)) && place(...frozen.places.get(indexOf(id)));
    const from = stop && (spotOf(stop.carrier) || (frozen.ball && place(...frozen.ball)));
    const offers = (from ? stop.options : []).map((option, rank) => {
      const at = spotOf(option.player) || place(option.x, option.y);
      const tag = plate(
        over,
        percent(option.pass_chance),
        rank ? "#0b1220" : "#fff",
        rank ? "#fff" : "#0b1220"
      );
      return Object.assign(tag, {
        at,
        arrow: add(under, "path", { stroke: "#fff", "stroke-width": rank ? 4 : 8 }),
      });
    });
    const [freeAt, name] = stop ? [spotOf(stop.free), (clip.people[indexOf(stop.carrier)] || [])[3]] : [];
    const ring =
      freeAt &&
      add(under, "ellipse", {
        cx: freeAt.x,
        cy: freeAt.y,
        stroke: "#fff",
        "stroke-width": 4,
        "stroke-dasharray": "10 9",
        fill: "#fff",
        "fill-opacity": 0.14,
      });
    const free = freeAt && Object.assign(plate(over, caps("free"), team.colour, team.ink), { at: freeAt });
    const passer = from && name && Object.assign(plate(over, name, team.colour, team.ink), { at: from });
    if (stop)
      settle(
        offers.concat(free, passer).filter(Boolean),
        Array.from(frozen.places.values(), (at) => place(...at)),
        box
      );

    function showPerson(person, at, isCarrier) {
      if (!person.node && at) {
        const kit = teams[person.side];
        person.node = add(squad, "g", {});
        add(person.node, "ellipse", { cy: RADIUS - 3, rx: RADIUS, ry: 8, opacity: 0.35 });
        person.disc = add(person.node, "circle", { r: RADIUS, fill: kit.colour, "stroke-width": 3.5 });
        text(person.node, 0, 7.5, 22, {
          text: person.number === null ? "" : String(person.number),
          fill: kit.ink,
          "text-anchor": "middle",
        });
      }
      if (!person.node) return;
      set(
        person.node,
        at
          ? { display: "inline", transform: `translate(${at.x.toFixed(1)} ${at.y.toFixed(1)})` }
          : { display: "none" }
      );
      set(person.disc, { stroke: isCarrier ? "#fff" : "#06120e" });
    }

    return function (seconds, stoppedS, presence) {
      const now = frameAt(clip.frames, seconds);
      people.forEach((person, index) => {
        const at = now.places.has(index) && place(...now.places.get(index));
        showPerson(person, at, person.side === clip.team && person.id === now.carrier);
      });
      const path = clip.frames
        .slice(0, now.index + 1)
        .map((frame) => frame[2])
        .concat([now.ball])
        .filter(Boolean);
      const last = path.length ? place(...path[path.length - 1]) : { x: -99, y: -99 };
      set(trail, { d: path.length ? trace([path], place) : "", opacity: 0.6 * (1 - 0.7 * presence) });
      set(ball, { cx: last.x, cy: last.y, opacity: now.ball ? 1 : 0.45 });
      for (const node of [space, under, over])
        set(node, { opacity: presence, display: presence ? "inline" : "none" });
      const after = (delayS) => easeOut((stoppedS - delayS) / 0.5);
      offers.forEach((offer, rank) => {
        set(offer.arrow, { d: arrow(from, offer.at, RADIUS + 6, 18, after(pp.replayPitch.optionS(rank))) });
        set(offer.node, { opacity: after(pp.replayPitch.optionS(rank) + 0.3) });
      });
      if (!ring) return;
      const grown = after(pp.replayPitch.REASONS_S);
      set(ring, { rx: 62 * grown, ry: 62 * SLANT * grown });
      set(free.node, { opacity: grown });
    };
  };

  /** When each part appears, in seconds into the stop. */
  Object.assign(pp.replayPitch, { optionS: (rank) => 0.5 + 0.6 * rank, REASONS_S: 2.6 });
})((window.PitchPulse = window.PitchPulse || {}));
