// The house style, and the SVG helpers that every overlay draws with.
//
// All of lib/ must run in CasparCG 2.3's Chromium 71, so it keeps to ES2017. Each file is a plain script, as a
// file:// template needs, and may also be imported as a module, as OGraf needs.
(function (pp) {
  "use strict";

  const FAMILY = '"PitchPulse Barlow", "Noto Sans", "Segoe UI", Arial, sans-serif';
  const SUBSETS = {
    vietnamese: "U+0102-0103,U+0110-0111,U+0128-0129,U+0168-0169,U+01A0-01B0,U+1EA0-1EF9",
    "latin-ext": "U+0100-02BA,U+1E00-1E9F",
    latin: "U+0000-00FF,U+0131,U+0152-0153,U+02BB-02BC,U+2000-206F,U+2212",
  };
  const ink = { panel: "#0b1220", text: "#ffffff", soft: "#aab6cb", rule: "#2a3650", idle: "#1d283d" };
  const ruler = document.createElement("canvas").getContext("2d");
  let fonts = null;
  let fontsReady = false;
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
    fonts = Promise.all(faces).then(() => (fontsReady = true));
    return fonts;
  }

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

  function label(parent, x, y, words, attributes) {
    const quiet = { text: words, "font-weight": 500, "letter-spacing": 1.2, fill: ink.soft };
    return text(parent, x, y, 19, Object.assign(quiet, attributes));
  }

  function measure(words, size, weight) {
    ruler.font = `${weight || 700} ${size}px ${FAMILY}`;
    return ruler.measureText(words).width;
  }

  /** Shrinks a name by up to a quarter to fit `width`, and then shortens it. */
  function fit(node, words, size, width) {
    const wanted = [words, width, fontsReady].join();
    if (node.fitted === wanted) return;
    node.fitted = wanted;
    const weight = node.known["font-weight"];
    const fitted = Math.floor(size * clamp(width / measure(words, size, weight), 0.75, 1));
    const letters = Array.from(words);
    let shown = words;
    while (letters.length && measure(shown, fitted, weight) > width) {
      letters.pop();
      shown = letters.join("").trim() + "…";
    }
    set(node, { text: shown, "font-size": fitted });
  }

  /** A group that shows only what lies inside `shapes`, a list of [tag, attributes]. */
  function clipped(parent, shapes) {
    const id = `pitchpulse-clip-${++clips}`;
    const clip = add(parent, "clipPath", { id });
    shapes.forEach((shape) => add(clip, shape[0], shape[1]));
    return add(parent, "g", { "clip-path": `url(#${id})` });
  }

  /** The dark card. Its hairline keeps the edge over a dark picture. */
  function panel(parent, width, height) {
    add(parent, "rect", { width, height, rx: 10, fill: ink.panel, "fill-opacity": 0.98 });
    const inside = clipped(parent, [["rect", { width, height, rx: 10 }]]);
    add(parent, "rect", { width, height, rx: 10, fill: "none", stroke: "#fff", "stroke-opacity": 0.16 });
    return inside;
  }

  /** A card's top line: a title, and at the right a team's name beside a slash of its colour. */
  function heading(parent, width, title, room) {
    add(parent, "rect", { width, height: 46, fill: "#fff", "fill-opacity": 0.06 });
    const words = text(parent, 20, 31, 23, { text: title, "letter-spacing": 1.4 });
    const slash = add(parent, "path", { d: `M${width - 22} 0h22v46h-34z`, fill: "none" });
    const name = text(parent, width - 44, 31, 22, { "text-anchor": "end", "font-weight": 500 });
    return {
      words,
      show(team) {
        set(slash, { fill: team ? team.colour : "none" });
        fit(name, team ? team.name : "", 22, room);
      },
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
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const clock = (seconds) =>
    seconds == null || seconds < 0 ? "" : `${pad(seconds / 60)}:${pad(seconds % 60)}`;

  /** The picture's valuation, if it has a number. */
  const live = (picture) => (picture.headline ? picture.valuation : null);

  /** In milliseconds. Only the differences within a phase mean anything: between phases a feed's clock may jump. */
  const timeOf = (valuation) => Date.parse(valuation.timestamp);

  /** Holds a valuation for a beat of event time, so that digits can be read and every overlay shows the same. */
  function steady() {
    const beat = (valuation) => `${valuation.run} ${valuation.phase} ${Math.floor(timeOf(valuation) / 160)}`;
    let held = null;
    return (valuation) => (held = held && beat(held) === beat(valuation) ? held : valuation);
  }

  pp.overlays = pp.overlays || {};
  pp.loadFonts = loadFonts;
  pp.draw = {
    FAMILY,
    ink,
    set,
    add,
    text,
    label,
    measure,
    fit,
    clipped,
    panel,
    heading,
    pool,
    clamp,
    ease,
    easeOut,
    percent,
    clock,
    live,
    timeOf,
    steady,
  };
})((window.PitchPulse = window.PitchPulse || {}));
