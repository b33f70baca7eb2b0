// What to paste into each graphics system.
import { FEED } from "./api.js";
import { $, copyOf } from "./dom.js";

export const OVERLAYS = Array.from($("overlays").children, (node) => ({ node, ...node.dataset }));

function url(path, query) {
  const address = new URL(path, FEED);
  address.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return address.href;
}

function field(parent, title) {
  const [heading, input, button] = parent.appendChild(copyOf("address")).children;
  heading.textContent = input.ariaLabel = title;
  button.ariaLabel = `Copy: ${title}`;
  input.onfocus = () => input.select();
  button.onclick = async () => {
    input.select();
    // The clipboard API is missing on a plain http:// address other than loopback.
    if (navigator.clipboard) await navigator.clipboard.writeText(input.value);
    else document.execCommand("copy");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1200);
  };
  return input;
}

const inputs = OVERLAYS.map(({ node, title }) => field(node, title));
const [all, vmix, latest, data] = ["All overlays", "vMix rows", "Latest JSON", "Template data"].map((title) =>
  field($("links"), title)
);

/** Addresses carry the view key, and never the token. */
export function showAddresses({ match, output, key, system, breaks }) {
  const common = { output: output === "main" ? "" : output, key };
  const page = (name, options) => {
    const kept = breaks && options.includes("breaks") ? "1" : "";
    return url(`graphics/${name}.html`, {
      match,
      ...common,
      breaks: kept,
      autoplay: system === "caspar" ? "0" : "",
    });
  };
  OVERLAYS.forEach(({ overlayName: name, options }, index) => {
    inputs[index].value = system === "ograf" ? url(`graphics/${name}.ograf.json`, {}) : page(name, options);
  });
  all.value = page("all", "breaks");
  vmix.value = url(`api/matches/${encodeURIComponent(match)}/vmix`, common);
  latest.value = url(`api/matches/${encodeURIComponent(match)}/latest`, common);
  data.value = JSON.stringify({ feed: FEED, match, output, key, breaks: breaks ? true : undefined });
}
