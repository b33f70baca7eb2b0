// The operator's controls. Each shows only what the feed says is on air, never what was last typed or pressed.
import { $, copyOf, press, showChoices, showRows, showSide, write } from "./dom.js";

const { clock } = window.PitchPulse.draw;
const MAX_DELAY_S = 60;
const rows = [...$("graphics").children];

/** `room` has send(change), refuse(words), choose(choice), addOutput(name), and the `chosen` output. */
export function desk(room) {
  let state = null;

  /** A box for typing into is emptied at once, so it cannot be mistaken for the setting. */
  function onTyped(input, act) {
    input.onchange = () => {
      const typed = input.value.trim();
      input.value = "";
      if (typed) act(typed);
    };
  }

  onTyped($("delay"), (typed) => {
    const seconds = /^(\d*[.,]?\d+|\d+[.,])\s*s?$/.test(typed) ? parseFloat(typed.replace(",", ".")) : NaN;
    if (seconds <= MAX_DELAY_S) room.send({ delay_s: seconds });
    else room.refuse(`“${typed}” is not a delay from 0 to ${MAX_DELAY_S} seconds. It has not changed`);
  });
  onTyped($("new-score"), (typed) => {
    const found = /^(\d\d?)\s*[-–: ]\s*(\d\d?)$/.exec(typed);
    if (found) room.send({ score: found.slice(1).map(Number) });
    else room.refuse(`“${typed}” is not a score like 2-1. It has not changed`);
  });
  $("add-output").onsubmit = (event) => {
    event.preventDefault();
    const input = event.target.firstElementChild;
    const name = input.value.trim().toLowerCase().replace(/\s+/g, "-");
    input.value = "";
    if (/^[a-z0-9_-]{1,24}$/.test(name)) room.addOutput(name);
    else
      room.refuse(
        `An output’s name has only the letters a to z, digits, - and _. This is still ${room.chosen.output}`
      );
  };
  $("output").onchange = () => room.choose({ output: $("output").value });
  $("remove-output").onclick = async () =>
    (await room.send({ remove_output: true })) && room.choose({ output: "main" });
  $("player").onchange = () => room.send({ player: JSON.parse($("player").value) });
  $("hide").onclick = () => room.send({ hidden: !state.hidden });
  $("swap").onclick = () => room.send({ swapped: !state.swapped });
  for (const button of $("nudges").children)
    button.onclick = () => room.send({ nudge_s: Number(button.value) });
  const setMode = (row, mode) => room.send({ graphics: { [row.dataset.graphic]: mode } });
  for (const row of rows)
    for (const button of row.lastElementChild.children) button.onclick = () => setMode(row, button.value);

  return {
    /** With null, nothing is known, so nothing is shown and nothing can be pressed. */
    show(given) {
      state = given;
      for (const controls of document.querySelectorAll("[data-controls]")) controls.disabled = !state;
      write($("delay-on-air"), state ? `${state.delay_s.toFixed(2)} s` : "–");
      [$("hide").ariaPressed, $("swap").ariaPressed] = [Boolean(state?.hidden), Boolean(state?.swapped)];
      write($("hide"), state?.hidden ? "Show graphics again" : "Hide all graphics");
      write($("swap"), state?.swapped ? "Ends are swapped" : "Swap the ends");
      for (const row of rows) press(row.lastElementChild, state?.graphics[row.dataset.graphic]);
      const outputs = [...new Set([...(state?.outputs ?? []), room.chosen.output])];
      showChoices(
        $("output"),
        outputs.map((name) => [name, name]),
        room.chosen.output
      );
      $("remove-output").hidden = room.chosen.output === "main";
      const listed = (state?.players ?? []).map(([side, id, number, name]) => [
        JSON.stringify([side, id]),
        `${side === "home" ? "Home" : "Away"} ${number ?? ""} ${name ?? id}`,
      ]);
      listed.sort((one, other) => one[1].localeCompare(other[1], "en", { numeric: true }));
      showChoices(
        $("player"),
        [["null", "Player card: the ball’s carrier"], ...listed],
        JSON.stringify(state?.player ?? null)
      );
    },

    showPicture(picture) {
      for (const row of rows) row.dataset.state = picture?.graphics[row.dataset.graphic] ? "on_air" : "off";
      const { totals, goals = [], teams } = picture?.board ?? {};
      write($("score"), totals?.home ? `${totals.home.goals}–${totals.away.goals}` : "");
      showRows(
        $("goals"),
        goals.toReversed(),
        () => copyOf("goal-row"),
        (row, goal) => {
          const [time, side, button] = row.children;
          write(time, clock(goal.clock));
          showSide(
            side,
            teams[goal.team],
            goal.counts ? (goal.name ?? teams[goal.team].name) : "Not counted"
          );
          write(button, goal.counts ? "Strike" : "Confirm");
          button.ariaLabel = `${button.textContent} the goal at ${time.textContent}`;
          button.onclick = () => room.send({ [goal.counts ? "strike_goal" : "confirm_goal"]: goal.id });
        }
      );
    },

    /** Whether it was one of the desk's keys. */
    key(event) {
      const row = rows.find(
        (one) => event.code.replace(/^(Digit|Key)/, "").toLowerCase() === one.dataset.key
      );
      if (row)
        setMode(row, event.shiftKey ? "auto" : state.graphics[row.dataset.graphic] === "on" ? "off" : "on");
      return Boolean(row);
    },
  };
}
