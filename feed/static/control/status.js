// The list of matches, the health of the chain, and latency.
import { $, copyOf, showRows, showSide, write } from "./dom.js";

const { clock } = window.PitchPulse.draw;
const FRAME_BUDGET_MS = 40;
export const STATES = {
  on_air: { name: "On air", slate: "" },
  waiting: { name: "Waiting", slate: "No value is due on air yet" },
  split: { name: "Split", slate: "The frames come on two partitions, so the values would be wrong" },
  stale: { name: "No data", slate: "No fresh values" },
  break: { name: "Break", slate: "The period has ended" },
  ended: { name: "Ended", slate: "The match has ended" },
  hidden: { name: "Hidden", slate: "All graphics are hidden" },
  lost: { name: "No link", slate: "The feed does not answer" },
  missing: { name: "No match", slate: "The feed has no such match. Choose one from the list" },
};
// From the feed outwards, since what lies behind a broken link cannot be seen.
const FAULTS = {
  feed: "The feed does not answer",
  kafka: "Kafka does not answer",
  worker: "Frames arrive, but no worker is valuing them",
  source: "The source is sending no frames",
};
let trend = [];

/** Those that are over go last. The rest keep their places, so that none moves from under the pointer. */
export function showMatches(matches, chosen, choose) {
  const isOver = (match) => match.state === "ended";
  const make = (match) => Object.assign(copyOf("match-row"), { onclick: () => choose(match.id) });
  const ordered = matches.toSorted((one, other) => isOver(one) - isOver(other));
  showRows($("matches"), ordered, make, (row, match) => {
    const [home, away, foot] = row.children;
    showSide(home, match.teams.home);
    showSide(away, match.teams.away);
    [STATES[match.state].name, match.id, clock(match.clock)].forEach((text, i) =>
      write(foot.children[i], text)
    );
    foot.firstChild.dataset.state = match.state;
    row.ariaCurrent = match.id === chosen;
    row.hidden = !row.textContent.toLowerCase().includes($("filter").value.toLowerCase());
  });
  write($("count"), String(matches.length));
  $("filter").hidden = matches.length < 6 && !$("filter").value;
}

/** `about` is the feed's own word, or null if it gives none. */
export function showHealth(about, match, locked) {
  const kafka = about && (about.problem ? "broken" : "good");
  const links = { kafka, ...match?.health, feed: about ? "good" : locked ? "unknown" : "broken" };
  for (const lamp of $("health").children) {
    lamp.dataset.state = links[lamp.dataset.link] ?? "unknown";
    lamp.ariaLabel = lamp.title = `${lamp.textContent}: ${lamp.dataset.state}`;
  }
  const broken = Object.keys(FAULTS).find((link) => links[link] === "broken");
  const problem = about?.problem && about.problem[0].toUpperCase() + about.problem.slice(1);
  write(
    $("diagnosis"),
    locked || problem || FAULTS[broken] || (about.rebuilding ? "Reading the history" : "")
  );
}

const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

export function showLatency(match) {
  const latency = match?.latency_ms;
  for (const name of ["p50", "p99"]) {
    write($(name), latency ? duration(latency[name]) : "–");
    $(name).classList.toggle("late", latency?.[name] > FRAME_BUDGET_MS);
  }
  write($("clients"), String(match?.clients ?? "–"));
  write($("model"), match?.model ? `Model ${match.model}` : "");
  trend = match ? [...trend.slice(-59), ...(latency ? [latency.p50] : [])] : [];
  const top = Math.max(FRAME_BUDGET_MS, ...trend);
  const points = trend.map((ms, index) => `${60 - trend.length + index},${38 - (36 * ms) / top}`);
  $("trend").firstChild.setAttribute("points", points.join(" "));
}
