// The socket to the feed. Graphics on one page that watch the same output share one.
(function (pp) {
  "use strict";

  const SILENT_MS = 4000;
  const QUIET_STATE_MS = 2000;
  // For the feed to say that the data has stopped. By then the figures are long since marked as held.
  const GRACE_MS = 350;
  // The feed sends these only when they have changed.
  const PARTS = ["style", "board", "layers", "clip"];
  const RETRY_MS = [250, 500, 1000];
  // How fast two clocks may drift apart, so that a clock set back is forgiven in time.
  const DRIFT = 0.01;
  const links = new Map();

  class Link {
    constructor(url, feed) {
      this.feed = feed;
      this.url = url;
      this.users = 0;
      this.picture = null;
      this.failures = 0;
      this.connect();
    }

    connect() {
      this.quickest = Infinity;
      this.heard = performance.now();
      this.parts = {};
      this.socket = new WebSocket(this.url);
      this.socket.onmessage = (event) => this.receive(JSON.parse(event.data));
      this.socket.onclose = () => this.retry();
      this.watch();
    }

    /** A pulled cable closes nothing, but the feed speaks twice a second. */
    watch() {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.retry(), SILENT_MS);
    }

    receive(picture) {
      const now = performance.now();
      // The clocks need not agree: a picture is late by however much longer it took than the quickest.
      const transit = now - picture.sent * 1000;
      this.quickest = Math.min(this.quickest + (now - this.heard) * DRIFT, transit);
      const late = transit - this.quickest;
      this.heard = now;
      this.expires =
        now - late + (picture.state === "on_air" ? picture.fresh_for_s * 1000 + GRACE_MS : QUIET_STATE_MS);
      for (const part of PARTS)
        picture[part] = this.parts[part] = part in picture ? picture[part] : this.parts[part];
      Object.assign(picture, { feed: this.feed, made: now - late });
      this.picture = picture;
      this.failures = 0;
      // A new connection starts from the present.
      if (late > SILENT_MS) this.retry();
      else this.watch();
    }

    /** The newest picture, or null once it is too old to show. */
    current() {
      return this.picture && performance.now() < this.expires ? this.picture : null;
    }

    retry() {
      this.hangUp();
      const wait = RETRY_MS[Math.min(this.failures++, RETRY_MS.length - 1)];
      this.timer = setTimeout(() => this.connect(), wait);
    }

    hangUp() {
      clearTimeout(this.timer);
      this.picture = this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
    }

    release() {
      if (--this.users > 0) return;
      links.delete(this.url);
      this.hangUp();
    }
  }

  /** Throws if `options.feed` is no address. The caller must `release` what it gets. */
  pp.link = function (options) {
    const feed = /^\w+:\/\//.test(options.feed) ? options.feed : `http://${options.feed}`;
    const base = feed.replace(/^http/, "ws").replace(/\/*$/, "/");
    const url = new URL(`ws/matches/${encodeURIComponent(options.match)}`, base);
    for (const name of ["output", "key"]) if (options[name]) url.searchParams.set(name, options[name]);
    if (!links.has(url.href)) links.set(url.href, new Link(url.href, base.replace(/^ws/, "http")));
    const link = links.get(url.href);
    link.users++;
    return link;
  };
})((window.PitchPulse = window.PitchPulse || {}));
