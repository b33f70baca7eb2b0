// The overlays' previews, and what to paste into each graphics system.
const pp = window.PitchPulse;

// The feed writes a script tag for each overlay, with what the control room says of it.
const OVERLAYS = Array.from(document.querySelectorAll("script[data-overlay-name]"), (script) => script.dataset);
const takesBreaks = (name) => OVERLAYS.some((one) => one.overlayName === name && one.options.includes("breaks"));

export const FEED = new URL(".", location.href).href;

function url(path, query) {
  const address = new URL(path, FEED);
  address.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return address.href;
}

function field(parent, title) {
  const row = document.getElementById("address").content.firstElementChild.cloneNode(true);
  const [heading, input, button] = row.children;
  heading.textContent = input.ariaLabel = title;
  input.onfocus = () => input.select();
  button.onclick = async () => {
    input.select();
    // The clipboard API is missing on a plain http:// address other than loopback.
    if (navigator.clipboard) await navigator.clipboard.writeText(input.value);
    else document.execCommand("copy");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1200);
  };
  parent.append(row);
  return input;
}

export function addresses(monitor, cards, links) {
  const graphics = [];
  const fields = {};
  for (const { overlayName: name, title, shows } of OVERLAYS) {
    const card = cards.appendChild(document.createElement("figure"));
    const preview = card.appendChild(document.createElement("div"));
    Object.assign(preview, { className: "preview" }).dataset.idle = shows;
    graphics.push(new pp.Graphic(monitor, name), new pp.Graphic(preview, name, true));
    fields[name] = field(card, title);
  }
  const [all, vmix, latest, data] = ["All overlays", "vMix rows", "Latest JSON", "Template data"].map((title) =>
    field(links, title)
  );
  graphics.forEach((graphic) => graphic.play());

  /** Addresses carry the view key, and never the token. */
  return function show({ match, output, key, system, breaks }) {
    graphics.forEach((graphic) => graphic.update({ feed: FEED, match, output, key, breaks }));
    const common = { output: output === "main" ? "" : output, key };
    const page = (name) => {
      const kept = breaks && (takesBreaks(name) || name === "all") ? "1" : "";
      const autoplay = system === "caspar" ? "0" : "";
      return url(`graphics/${name}.html`, { match, ...common, breaks: kept, autoplay });
    };
    for (const [name, input] of Object.entries(fields)) {
      input.value = system === "ograf" ? url(`graphics/${name}.ograf.json`, {}) : page(name);
    }
    all.value = page("all");
    vmix.value = url(`api/matches/${encodeURIComponent(match)}/vmix`, common);
    latest.value = url(`api/matches/${encodeURIComponent(match)}/latest`, common);
    data.value = JSON.stringify({ feed: FEED, match, output, key, breaks: breaks || undefined });
  };
}
