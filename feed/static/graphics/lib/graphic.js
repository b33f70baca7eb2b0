// One overlay's life: connect, come on, redraw, fade when there is nothing fresh to show, go off.
//
// An overlay is {box: [x, y, width, height], from: [dx, dy], build(group)}, where `build` returns
// draw(picture, dt, arriving, card). The feed says when it is on air, unless it has wanted(picture, options, cued).
// Whatever plays an overlay (page.js, ograf.mjs, the control room) uses this class alone.
(function (pp) {
  "use strict";

  const { FAMILY, add, set, clamp, easeOut } = pp.draw;
  const IN_S = 0.45;
  const OUT_S = 0.3;
  const DEFAULTS = { feed: "http://127.0.0.1:8080", match: "", output: "", key: "", x: 0, y: 0, scale: 1 };
  const number = (value, otherwise) => (isFinite(parseFloat(value)) ? parseFloat(value) : otherwise);

  class Graphic {
    /** `host` stands for the whole 1920 x 1080 picture. */
    constructor(host, name) {
      this.name = name;
      this.overlay = pp.overlays[name];
      this.options = Object.assign({}, DEFAULTS);
      this.playing = false;
      this.shown = 0;
      this.link = null;
      this.svg = add(host, "svg", {
        viewBox: "0 0 1920 1080",
        "font-family": FAMILY,
        "text-rendering": "geometricPrecision",
        "data-overlay": name,
      });
      const fill = { position: "absolute", left: 0, top: 0, width: "100%", height: "100%" };
      Object.assign(this.svg.style, fill, { fontVariantNumeric: "tabular-nums", direction: "ltr" });
      this.group = add(this.svg, "g", { opacity: 0, display: "none" });
      this.edition = null;
      this.before = performance.now();
      this.animate();
    }

    /** `data` may be partial. Throws if it names a feed that is no address. */
    update(data) {
      const options = Object.assign({}, this.options);
      for (const name of Object.keys(data || {})) if (data[name] != null) options[name] = data[name];
      options.feed = String(options.feed).trim() || DEFAULTS.feed;
      const old = this.link;
      this.link = options.match === "" ? null : pp.link(options);
      this.options = options;
      if (old) old.release();
      // One match's number must never glide into another's.
      if (old !== this.link) this.shown = 0;
    }

    /** Both resolve when the animation would be over, whatever is called in the meantime. */
    play(atOnce) {
      this.playing = true;
      this.cut = Boolean(atOnce);
      return pause(atOnce ? 0 : IN_S);
    }

    stop(atOnce) {
      this.playing = false;
      if (atOnce) this.shown = 0;
      this.step(0);
      return pause(atOnce ? 0 : OUT_S);
    }

    dispose() {
      cancelAnimationFrame(this.request);
      if (this.link) this.link.release();
      this.link = null;
      this.svg.remove();
    }

    animate() {
      this.request = requestAnimationFrame(() => this.animate());
      const now = performance.now();
      // Not capped: after a spell with no frames, as in a hidden OBS source, everything is at once up to date.
      this.step((now - this.before) / 1000);
      this.before = now;
    }

    step(dt) {
      const picture = this.link && this.link.current();
      const rule = this.overlay.wanted || ((_, __, cued) => cued);
      const wanted = Boolean(
        this.playing && picture && rule(picture, this.options, this.name in picture.graphics)
      );
      const arriving = wanted && this.shown === 0;
      this.shown = clamp(this.shown + (wanted ? dt / IN_S : -dt / OUT_S), 0, 1);
      if (wanted && this.cut) this.shown = 1;
      if (wanted) this.cut = false;
      const t = easeOut(this.shown);
      const [x, y, width, height] = this.overlay.box;
      const scale = clamp(number(this.options.scale, 1), 0.25, 4);
      // It grows from the edge of the picture that it is nearest to, so it stays title-safe.
      const anchor = (start, size, whole) => Math.round((2 * start) / (whole - size || 1)) / 2;
      const left = x + number(this.options.x, 0) + (1 - scale) * width * anchor(x, width, 1920);
      const top = y + number(this.options.y, 0) + (1 - scale) * height * anchor(y, height, 1080);
      const [dx, dy] = this.overlay.from.map((distance) => distance * (1 - t));
      set(this.group, {
        opacity: t,
        display: this.shown ? "inline" : "none",
        transform: `translate(${(left + dx).toFixed(1)} ${(top + dy).toFixed(1)}) scale(${scale})`,
      });
      if (!wanted) return;
      if (picture.style !== this.style) pp.draw.useStyle((this.style = picture.style), picture.feed);
      const outdated = this.edition !== pp.draw.edition();
      if (outdated) {
        this.edition = pp.draw.edition();
        this.group.textContent = "";
        this.draw = this.overlay.build(this.group);
      }
      this.draw(picture, dt, arriving || outdated, picture.graphics[this.name]);
    }
  }

  function pause(seconds) {
    return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }

  pp.Graphic = Graphic;
})((window.PitchPulse = window.PitchPulse || {}));
