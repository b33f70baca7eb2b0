// The control room. Unlike the overlays, it may use whatever a current browser has.
import { OVERLAYS, showAddresses } from "./addresses.js";
import { FEED, ask, change, pathOf } from "./api.js";
import { camera } from "./camera.js";
import { desk } from "./desk.js";
import { $, press, write } from "./dom.js";
import { replays } from "./replays.js";
import { STATES, showHealth, showLatency, showMatches } from "./status.js";

const pp = window.PitchPulse;
const POLL_MS = 500;
const NOTICE_MS = 8000;
const UNANSWERED = "The feed did not confirm the last change";

// The address keeps every choice, so a reload or a sign-in loses none.
const query = new URLSearchParams(location.search);
if (query.has("token")) sessionStorage.setItem("token", query.get("token"));
const chosen = { match: null, output: "main", system: "obs", backdrop: "pitch", breaks: "" };
for (const name in chosen) chosen[name] = query.get(name) || chosen[name];

const room = { chosen, choose, send, refuse, addOutput };
const [controls, deck] = [desk(room), replays(room)];
const drawCamera = camera($("camera"));
const graphics = OVERLAYS.map(({ overlayName }) => new pp.Graphic($("monitor"), overlayName));
let [key, matches, asked, noticeTimer] = [null, [], 0, 0];

const current = () => matches.find((match) => match.id === chosen.match);

function refuse(words) {
  write($("notice"), words);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write($("notice"), ""), NOTICE_MS);
}

/** It goes to the match and output that were chosen when the operator acted. Resolves to whether it was taken. */
async function send(body, output = chosen.output, kind = undefined) {
  try {
    await change({ match: chosen.match, output }, body, kind);
    return true;
  } catch (error) {
    refuse(error.status ? error.message : UNANSWERED);
    return false;
  } finally {
    await showDesk();
  }
}

/** The controls leave the old output at once, so that the next change cannot go to it by mistake. */
async function addOutput(output) {
  const before = chosen.output;
  const taken = send({ graphics: {} }, output);
  choose({ output });
  if (!(await taken) && chosen.output === output) choose({ output: before });
}

/** Only the answer to the newest question is shown, so an old one cannot put old settings back. */
async function showDesk() {
  const mine = ++asked;
  const state = current() ? await ask(pathOf(chosen, "desk")).catch((error) => ({ error })) : { error: {} };
  if (mine !== asked) return;
  if (state.error?.status === 400) {
    refuse(`${state.error.message}. This is now the main output`);
    return choose({ output: "main" });
  }
  controls.show(state.error ? null : state);
  deck.show(state.replays ?? [], current()?.teams);
}

function choose(choice) {
  const isOther = ["match", "output"].some((name) => name in choice && choice[name] !== chosen[name]);
  Object.assign(chosen, choice);
  history.replaceState(
    null,
    "",
    `?${new URLSearchParams(Object.entries(chosen).filter(([, value]) => value))}`
  );
  press($("backdrops"), ($("monitor").dataset.backdrop = chosen.backdrop));
  press($("systems"), chosen.system);
  $("breaks").checked = Boolean(chosen.breaks);
  if (chosen.match === null || key === null) return;
  for (const graphic of graphics) graphic.update({ ...chosen, feed: FEED, key });
  deck.choose({ ...chosen, key });
  showAddresses({ ...chosen, key });
  if (!isOther) return;
  controls.show(null);
  showLatency(null);
  showDesk();
}

async function poll() {
  let [about, locked] = [null, ""];
  try {
    [about, matches] = await Promise.all([ask("api/feed"), ask("api/matches")]);
    const first = matches.find((match) => match.state === "on_air") ?? matches[0];
    if (key !== about.view_key || (chosen.match === null && first)) {
      key = about.view_key;
      choose({ match: chosen.match ?? first?.id ?? null });
    }
    await showDesk();
    if ($("notice").textContent === UNANSWERED) write($("notice"), "");
  } catch (error) {
    if ([401, 403].includes(error.status))
      locked = sessionStorage.getItem("token") ? "That token was refused" : "Locked";
    matches = matches.map((match) => ({
      ...match,
      state: "lost",
      clock: null,
      latency_ms: null,
      health: {},
    }));
    asked++;
    controls.show(null);
  }
  showMatches(matches, chosen.match, (match) => choose({ match }));
  showHealth(about, current(), locked);
  showLatency(current());
  $("login").hidden = !locked;
  $("room").hidden = Boolean(locked) || !matches.length;
  $("empty").hidden = !about || matches.length > 0;
}

function animate(before) {
  requestAnimationFrame((now) => {
    animate(now);
    const picture = current() && graphics[0].link?.current();
    const state = current() ? (picture?.state ?? "lost") : "missing";
    $("tally").dataset.state = state;
    write($("tally"), STATES[state].name);
    write($("slate"), Object.keys(picture?.graphics ?? {}).length ? "" : STATES[state].slate);
    write($("clock"), pp.draw.clock(picture?.clock));
    const teams = picture?.board.teams ?? current()?.teams;
    write($("fixture"), teams ? `${teams.home.name} v ${teams.away.name}` : (chosen.match ?? ""));
    if (chosen.backdrop === "pitch") drawCamera(picture, Math.max(now - before, 0) / 1000);
    controls.showPicture(picture);
    deck.showPicture(picture);
  });
}

function onKey(event) {
  const isTyping = event.target.matches("input:not([type=range], [type=checkbox]), select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || $("desk").disabled) return;
  const name = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (one) => one.ariaKeyShortcuts === name && one.offsetParent
  );
  // A key that is held down may nudge or scrub, but must not switch anything back and forth.
  if (event.repeat && !/^([[\]]|Arrow.*)$/.test(event.key)) return;
  button?.click();
  if (button || controls.key(event) || deck.key(event)) event.preventDefault();
}

for (const button of $("backdrops").children) button.onclick = () => choose({ backdrop: button.value });
for (const button of $("systems").children) button.onclick = () => choose({ system: button.value });
$("breaks").onchange = () => choose({ breaks: $("breaks").checked ? "1" : "" });
$("filter").oninput = () => showMatches(matches, chosen.match, (match) => choose({ match }));
$("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(
    "token",
    $("token")
      .value.trim()
      .replace(/[^!-~]/g, "?")
  );
};
document.addEventListener("keydown", onKey);

choose({});
controls.show(null);
graphics.forEach((graphic) => graphic.play());
pp.loadFonts(new URL("graphics/", FEED));
animate(performance.now());
for (;;) {
  await poll();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
