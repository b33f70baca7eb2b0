// The house style as the feed gives it, and the SVG helpers that every overlay draws with.
//
// All of lib/ must run in CasparCG 2.3's Chromium 71, so it keeps to ES2017. Each file is a plain script, as a
// file:// template needs, and may also be imported as a module, as OGraf needs.
(function (pp) {
  "use strict";

  // A renderer may load a copy with each graphic, and they must all share one style.
  if (pp.draw) return;

  const FAMILY = '"PitchPulse House", "PitchPulse Barlow", "Noto Sans", "Segoe UI", Arial, sans-serif';
  const SUBSETS = {
    vietnamese: "U+0102-0103,U+0110-0111,U+0128-0129,U+0168-0169,U+01A0-01B0,U+1EA0-1EF9",
    "latin-ext": "U+0100-02BA,U+1E00-1E9F",
    latin: "U+0000-00FF,U+0131,U+0152-0153,U+02BB-02BC,U+2000-206F,U+2212",
  };
  // The smallest text: 10 pixels in a picture of 960 x 540.
  const SMALL = 20;
  const NARROWEST = 0.85;
  const RIGHT_TO_LEFT = /^[^A-Za-z]*[\u0590-\u08ff]/;
  const ink = {};
  let style = null;
  const ruler = document.createElement("canvas").getContext("2d");
  let fonts = null;
  let houseFaces = [];
  let edition = 0;
  let clips = 0;

  function loadFonts(base) {
    if (fonts) return fonts;
    const faces = [];
    for (const subset of Object.keys(SUBSETS)) {
      for (const weight of ["500", "700"]) {
        const source = `url("${new URL(`fonts/barlow-${subset}-${weight}.woff2`, base)}")`;
        const face = new FontFace("PitchPulse Barlow", source, { weight, unicodeRange: SUBSETS[subset] });
        document.fonts.add(face);
        // A graphic in another face is better than none.
        faces.push(face.load().catch(() => null));
      }
    }
    fonts = Promise.all(faces).then(() => edition++);
    return fonts;
  }

  /** The feed's colours, typeface and words. Whatever was built for an earlier `edition` must be built again. */
  function useStyle(given, feed) {
    const text = JSON.stringify(given);
    if (style && style.text === text) return;
    style = Object.assign({ text }, given);
    Object.assign(ink, style.colours);
    houseFaces.forEach((face) => document.fonts.delete(face));
    houseFaces = (style.fonts || []).map((address, index) => {
      const face = new FontFace("PitchPulse House", `url("${new URL(address, feed)}")`, {
        weight: index ? "700" : "500",
      });
      document.fonts.add(face);
      face.load().then(
        () => edition++,
        () => null
      );
      return face;
    });
    edition++;
  }

  const say = (key, values) => style.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
  const upper = (words) => words.toLocaleUpperCase(style.language);
  const caps = (key) => upper(say(key));
  const decimal = (number, places) => number.toFixed(places).replace(".", say("decimal_mark"));

  /** Writes only what has changed: overlays redraw on every video frame. */
  function set(node, attributes) {
    const known = node.known || (node.known = {});
    for (const name in attributes) {
      let value = attributes[name];
      if (typeof value === "number") value = isFinite(value) ? Math.round(value * 100) / 100 : 0;
      if (known[name] === value) continue;
      known[name] = value;
      if (name === "text") node.textContent = value;
      else node.setAttribute(name, value);
    }
    return node;
  }

  function add(parent, tag, attributes) {
    return parent.appendChild(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes));
  }

  function text(parent, x, y, size, attributes) {
    const plain = { x, y, "font-size": size, "font-weight": 700, fill: ink.text };
    return add(parent, "text", Object.assign(plain, attributes));
  }

  /** Quiet words that never change, within `width`. */
  function label(parent, x, y, words, width, attributes) {
    const node = text(parent, x, y, SMALL, Object.assign({ "font-weight": 500, fill: ink.soft }, attributes));
    return fit(node, words, node.known["font-size"], width);
  }

  function measure(words, size, weight) {
    ruler.font = `${weight || 700} ${size}px ${FAMILY}`;
    return ruler.measureText(words).width;
  }

  /** Shrinks words by up to a quarter to fit `width`, then narrows them a little, and then shortens them. */
  function fit(node, words, size, width) {
    const wanted = [words, width].join();
    if (node.fitted === wanted) return node;
    node.fitted = wanted;
    const weight = node.known["font-weight"];
    const fitted = Math.max(Math.floor(size * clamp(width / measure(words, size, weight), 0.75, 1)), SMALL);
    const letters = Array.from(words);
    let shown = words;
    while (letters.length && measure(shown, fitted, weight) > width / NARROWEST) {
      letters.pop();
      shown = letters.join("").trim() + "…";
    }
    // Isolated, so that the dots stand at the end of a name that is written from right to left.
    set(node, { text: RIGHT_TO_LEFT.test(shown) ? `\u2067${shown}\u2069` : shown, "font-size": fitted });
    if (measure(shown, fitted, weight) <= width) node.removeAttribute("textLength");
    else node.setAttribute("textLength", width);
    return set(node, { lengthAdjust: "spacingAndGlyphs" });
  }

  /** Returns show(team, feed), which gives the room that the crest has taken. */
  function crest(parent, x, y, size) {
    const image = add(parent, "image", { x, y, width: size, height: size });
    return function (team, feed) {
      const shown = Boolean(team && team.crest);
      set(image, shown ? { href: new URL(team.crest, feed).href, display: "inline" } : { display: "none" });
      return shown ? size + 10 : 0;
    };
  }

  /** A row of large figures, each over its words. Returns show([[figure, words], ...]). */
  function figures(parent, x, y, width, size) {
    const cells = pool(() => {
      const node = add(parent, "g", { "text-anchor": "middle" });
      const figure = text(node, 0, y, size, { "data-field": "figure" });
      return { node, figure, words: label(node, 0, y + 26, "", 0) };
    });
    return function (pairs) {
      const step = width / pairs.length;
      pairs.forEach(([figure, words], index) => {
        const cell = cells.get(index);
        set(cell.node, { transform: `translate(${x + (index + 0.5) * step})` });
        fit(cell.figure, figure, size, step - 12);
        fit(cell.words, words, SMALL, step - 12);
      });
      cells.sweep();
    };
  }

  /** A group that shows only what lies inside `shapes`, a list of [tag, attributes]. */
  function clipped(parent, shapes) {
    const id = `pitchpulse-clip-${++clips}`;
    const clip = add(parent, "clipPath", { id });
    shapes.forEach((shape) => add(clip, shape[0], shape[1]));
    return add(parent, "g", { "clip-path": `url(#${id})` });
  }

  /** The card. Its hairline keeps the edge over a picture of the same shade. */
  function panel(parent, width, height) {
    add(parent, "rect", { width, height, rx: 10, fill: ink.panel, "fill-opacity": 0.98 });
    const inside = clipped(parent, [["rect", { width, height, rx: 10 }]]);
    add(parent, "rect", { width, height, rx: 10, fill: "none", stroke: ink.text, "stroke-opacity": 0.16 });
    return inside;
  }

  /** A card's top line: a title, and at the right a team's name beside a slash of its colour. */
  function heading(parent, width) {
    add(parent, "rect", { width, height: 46, fill: ink.text, "fill-opacity": 0.06 });
    const words = text(parent, 20, 32, 25, { "data-field": "title" });
    const slash = add(parent, "path", { d: `M${width - 22} 0h22v46h-34z`, fill: "none" });
    const name = text(parent, width - 44, 31, 22, {
      "text-anchor": "end",
      "font-weight": 500,
      "data-field": "team",
    });
    const showCrest = crest(parent, width - 76, 6, 34);
    return function (title, team, feed) {
      const room = showCrest(team, feed);
      fit(words, title, 25, team ? 0.42 * width : width - 200);
      set(slash, { fill: team ? team.colour : "none" });
      fit(set(name, { x: width - 44 - room }), team ? team.name : "", 22, 0.58 * width - 76 - room);
    };
  }

  /** Keeps one node for each key that was asked for since the last sweep. */
  function pool(make) {
    const items = new Map();
    let used = new Set();
    return {
      get(key) {
        if (!items.has(key)) items.set(key, make());
        used.add(key);
        return items.get(key);
      },
      known: (key) => items.get(key),
      /** `linger` may keep an unused item a little longer, to fade it. */
      sweep(linger) {
        items.forEach((item, key) => {
          if (used.has(key) || (linger && linger(item))) return;
          item.node.remove();
          items.delete(key);
        });
        used = new Set();
      },
    };
  }

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  /** Moves towards `to` with time constant `tau`, the same at any frame rate. With no `from`, it is there. */
  const ease = (from, to, dt, tau) => (from == null ? to : to + (from - to) * Math.exp(-dt / tau));
  const easeOut = (t) => 1 - Math.pow(1 - clamp(t, 0, 1), 3);
  const percent = (chance) => `${Math.round(chance * 100)}%`;
  const points = (change) => {
    const whole = Math.round(change * 100);
    return whole > 0 ? `+${whole}` : whole < 0 ? `−${-whole}` : "0";
  };
  const minute = (seconds) => `${Math.floor(seconds / 60) + 1}′`;
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const clock = (seconds) =>
    seconds == null || seconds < 0 ? "" : `${pad(seconds / 60)}:${pad(seconds % 60)}`;

  /** The picture's valuation, if it has a number. */
  const live = (picture) => (picture.headline ? picture.valuation : null);

  /** Holds figures for a beat of the feed's time, so that digits can be read and every overlay shows the same. */
  function steady() {
    const beat = (picture) => `${picture.meter.team} ${Math.floor(picture.sent / 0.16)}`;
    let held = null;
    return (picture) => (held = held && beat(held) === beat(picture) ? held : picture).meter;
  }

  pp.overlays = pp.overlays || {};
  pp.loadFonts = loadFonts;
  pp.draw = Object.assign(
    {
      FAMILY,
      SMALL,
      ink,
      useStyle,
      edition: () => edition,
      say,
      upper,
      caps,
      decimal,
      percent,
      points,
      clock,
      minute,
    },
    { set, add, text, label, measure, fit, crest, figures, clipped, panel, heading, pool },
    { clamp, ease, easeOut, live, steady }
  );
})((window.PitchPulse = window.PitchPulse || {}));
