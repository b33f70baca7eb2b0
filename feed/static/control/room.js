// The control room. Unlike the overlays, it may use whatever a current browser has.
import { addresses, FEED } from "./addresses.js";
import { camera } from "./camera.js";

const pp = window.PitchPulse;
const { clock, percent } = pp.draw;
const $ = (id) => document.getElementById(id);
const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);

const POLL_MS = 1000;
const FRAME_BUDGET_MS = 40;
const STATES = {
  on_air: { name: "On air", slate: "" },
  waiting: { name: "Waiting", slate: "No value is due on air yet. Is a worker running?" },
  split: { name: "Split", slate: "The frames come on two partitions, so the values would be wrong" },
  stale: { name: "No data", slate: "No fresh values: the graphics have faded out" },
  break: { name: "Break", slate: "The period has ended" },
  ended: { name: "Ended", slate: "The match has ended" },
  hidden: { name: "Hidden", slate: "All graphics are hidden" },
  lost: { name: "No link", slate: "The feed does not answer" },
};

const query = new URLSearchParams(location.search);
const chosen = { match: null, output: "main", key: "", system: "obs", breaks: false };
const showAddresses = addresses($("monitor"), $("overlays"), $("links"));
const drawCamera = camera($("camera"));
const rows = new Map();
let link = null;
let settings = null;
let changes = 0;
let trend = [];
let boardShown = null;

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

async function ask(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(new URL(`${path}?output=${chosen.output}`, FEED), {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    signal: AbortSignal.timeout(5000),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

const settingsPath = () => `api/matches/${encodeURIComponent(chosen.match)}/settings`;

/** An answer that was asked for before the latest change or choice would put the old settings back. */
async function syncSettings(change) {
  const mine = change ? ++changes : changes;
  const answer = await ask(settingsPath(), change);
  if (mine !== changes) return;
  settings = answer;
  const delay = settings.delays[chosen.output] ?? settings.delays.main ?? 0;
  if (change || document.activeElement !== $("delay")) $("delay").value = Number(delay).toFixed(2);
  $("hide").ariaPressed = settings.hidden;
  $("swap").ariaPressed = settings.swapped;
  write($("hide"), settings.hidden ? "Show graphics again" : "Hide all graphics");
  write($("swap"), settings.swapped ? "Ends are swapped" : "Swap the ends");
  const names = [...new Set(["main", ...Object.keys(settings.delays)])];
  if ($("outputs").children.length !== names.length)
    $("outputs").replaceChildren(...names.map((n) => new Option(n)));
}

async function send(change) {
  try {
    await syncSettings(change);
    write($("notice"), "");
  } catch (error) {
    write($("notice"), error.status ? error.message : "The change did not reach the feed");
  }
}

function choose(choice) {
  const other = "match" in choice || "output" in choice;
  Object.assign(chosen, choice);
  if (chosen.match === null) return;
  const old = link;
  link = pp.link({ ...chosen, feed: FEED });
  old?.release();
  showAddresses(chosen);
  if (!other) return;
  [trend, settings] = [[], null];
  changes++;
  rows.forEach((row, id) => (row.ariaCurrent = id === chosen.match));
  history.replaceState(null, "", `?${new URLSearchParams({ match: chosen.match, output: chosen.output })}`);
  send();
}

function showSide(node, team) {
  node.firstChild.style.background = team.colour;
  write(node.lastChild, team.name);
}

function showMatches(matches) {
  const ids = new Set(matches.map((match) => match.id));
  for (const [id, row] of rows) if (!ids.has(id) && rows.delete(id)) row.remove();
  for (const match of matches) {
    if (!rows.has(match.id)) {
      // Rows keep their places, so that none moves from under the pointer.
      rows.set(match.id, $("matches").appendChild(copyOf("match-row")));
      rows.get(match.id).onclick = () => choose({ match: match.id });
    }
    const row = rows.get(match.id);
    const [home, away, foot] = row.children;
    showSide(home, match.teams.home);
    showSide(away, match.teams.away);
    [STATES[match.state].name, match.id, clock(match.clock)].forEach((text, i) =>
      write(foot.children[i], text)
    );
    foot.firstChild.dataset.state = match.state;
    row.ariaCurrent = match.id === chosen.match;
  }
  write($("count"), String(matches.length));
  $("filter").hidden = matches.length < 6 && !$("filter").value;
  filterMatches();
}

function filterMatches() {
  const wanted = $("filter").value.toLowerCase();
  rows.forEach((row) => (row.hidden = !row.textContent.toLowerCase().includes(wanted)));
}

const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

function showLatency(match) {
  const latency = match?.latency_ms;
  for (const name of ["p50", "p99"]) {
    write($(name), latency ? duration(latency[name]) : "–");
    $(name).classList.toggle("late", latency?.[name] > FRAME_BUDGET_MS);
  }
  write($("clients"), String(match?.clients ?? "–"));
  write($("model"), match?.model ? `Model ${match.model}` : "");
  if (latency) trend = [...trend.slice(-59), latency.p50];
  const top = Math.max(FRAME_BUDGET_MS, ...trend);
  const points = trend.map((ms, index) => `${60 - trend.length + index},${38 - (36 * ms) / top}`);
  $("trend").firstChild.setAttribute("points", points.join(" "));
}

function showPhases(board) {
  const items = (board?.top_phases ?? []).map((phase) => {
    const item = copyOf("phase-row");
    const [time, side, detail, gain] = item.children;
    write(time, clock(Math.max(phase.clock - phase.duration_s, 0)));
    showSide(side, board.teams[phase.team]);
    write(detail, `${Math.round(phase.duration_s)} s, peak ${percent(phase.peak)}`);
    write(gain, `+${Math.round(phase.gain * 100)}`);
    return item;
  });
  $("phases")
    .querySelector("ol")
    .replaceChildren(...items);
}

function showHealth(text, state) {
  write($("health"), text);
  $("health").dataset.state = state;
}

async function poll() {
  try {
    const [feed, matches] = await Promise.all([ask("api/feed"), ask("api/matches")]);
    const note = feed.problem ?? (feed.rebuilding ? "reading the history" : null);
    showHealth(note ? note[0].toUpperCase() + note.slice(1) : "Feed is up", note ? "stale" : "good");
    $("delay").max = feed.max_delay_s;
    showMatches(matches);
    if (feed.view_key !== chosen.key) choose({ key: feed.view_key });
    const first = matches.find((match) => match.state === "on_air") ?? matches[0];
    const match = query.get("match") ?? first?.id;
    if (chosen.match === null && match !== undefined) choose({ match });
    else if (chosen.match !== null) await syncSettings();
    showLatency(matches.find((match) => match.id === chosen.match));
    $("login").hidden = true;
    $("empty").hidden = chosen.match !== null;
    $("room").hidden = chosen.match === null;
  } catch (error) {
    const locked = error.status === 401 || error.status === 403;
    if (locked) {
      $("room").hidden = $("empty").hidden = true;
      $("login").hidden = false;
    }
    const refused = sessionStorage.getItem("token") ? "That token was refused" : "Locked";
    showHealth(locked ? refused : "The feed does not answer", "lost");
    showLatency(null);
  }
}

function animate(before) {
  requestAnimationFrame((now) => {
    animate(now);
    const picture = link?.current();
    const state = picture?.state ?? "lost";
    $("tally").dataset.state = state;
    write($("tally"), STATES[state].name);
    write($("slate"), STATES[state].slate);
    write($("clock"), clock(picture?.clock));
    if ($("monitor").dataset.backdrop === "pitch") drawCamera(picture, Math.max(now - before, 0) / 1000);
    if (picture?.board === boardShown) return;
    boardShown = picture?.board;
    showPhases(boardShown);
    write(
      $("fixture"),
      picture ? `${boardShown.teams.home.name} v ${boardShown.teams.away.name}` : (chosen.match ?? "")
    );
  });
}

function onChoice(group, act) {
  for (const button of $(group).children) {
    button.onclick = () => {
      for (const other of $(group).children) if (other.ariaPressed) other.ariaPressed = other === button;
      act(button.value);
    };
  }
}

onChoice("backdrops", (backdrop) => ($("monitor").dataset.backdrop = backdrop));
onChoice("systems", (system) => choose({ system }));
onChoice("nudges", (seconds) => send({ nudge_s: Number(seconds) }));
$("hide").onclick = () => send({ hidden: !settings?.hidden });
$("swap").onclick = () => send({ swapped: !settings?.swapped });
$("delay").onchange = () => $("delay").reportValidity() && send({ delay_s: $("delay").valueAsNumber });
$("output").onchange = () => $("output").reportValidity() && choose({ output: $("output").value });
$("breaks").onchange = () => choose({ breaks: $("breaks").checked });
$("filter").oninput = filterMatches;
$("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(
    "token",
    $("token")
      .value.trim()
      .replace(/[^!-~]/g, "?")
  );
  poll();
};

if (query.has("token")) sessionStorage.setItem("token", query.get("token"));
history.replaceState(null, "", location.pathname);
if (/^[a-z0-9_-]{1,24}$/.test(query.get("output") ?? ""))
  chosen.output = $("output").value = query.get("output");
pp.loadFonts(new URL("graphics/", FEED));
animate(performance.now());
for (;;) {
  await poll();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
