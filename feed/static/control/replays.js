// Picking a replay, previewing it and airing it. The preview is an output of this page's own.
import { FEED, SENDER } from "./api.js";
import { $, copyOf, showRows, showSide, write } from "./dom.js";

const pp = window.PitchPulse;
const { clock, percent } = pp.draw;
const PREVIEW = `preview-${SENDER}`;
const KINDS = { goal: "Goal", shot: "Shot", chance: "Attack" };
const STEP_S = 0.2;

export function replays(room) {
  const preview = new pp.Graphic($("preview"), "replay");
  let [picked, onAir, shown, listed] = [null, false, null, []];
  preview.play();

  /** The transport drives the replay that is on air, if there is one. */
  const drive = (replay, kind) => room.send({ replay }, onAir ? undefined : PREVIEW, kind);

  function pick(id) {
    picked = id;
    room.send({ replay: { clip: id } }, PREVIEW);
  }

  $("pause").onclick = () => drive(shown ? { playing: !shown.graphics.replay.playing } : { clip: picked });
  $("scrub").oninput = () =>
    drive({ clip: shown?.clip.id ?? picked, at_s: $("scrub").valueAsNumber, playing: false }, "scrub");
  $("air").onclick = () => {
    room.send({ replay: { clip: picked } });
    room.send({ replay: { stop: true } }, PREVIEW);
  };
  $("close").onclick = () => {
    drive({ stop: true });
    if (!onAir) picked = null;
  };

  return {
    choose({ match, key }) {
      if (match !== preview.options.match) picked = null;
      preview.update({ feed: FEED, match, key, output: PREVIEW });
    },

    show(clips, teams) {
      listed = teams ? clips : [];
      const make = (clip) => Object.assign(copyOf("clip-row"), { onclick: () => pick(clip.id) });
      showRows($("clips"), listed, make, (row, clip) => {
        const [time, side, peak] = row.children;
        write(time, `${clock(clip.clock)} ${KINDS[clip.kind]}`);
        showSide(side, teams[clip.team], clip.player ?? teams[clip.team].name);
        write(peak, percent(clip.peak));
        row.dataset.kind = clip.kind;
        row.ariaCurrent = clip.id === picked;
      });
    },

    showPicture(picture) {
      const own = preview.link?.current();
      onAir = Boolean(picture?.graphics.replay);
      shown = onAir ? picture : own?.graphics.replay ? own : null;
      $("player-deck").hidden = picked === null && !onAir;
      $("deck-tally").dataset.state = onAir ? "on_air" : "good";
      write($("deck-tally"), onAir ? "On air" : "Preview");
      write($("pause"), shown?.graphics.replay.playing ? "Pause" : "Play");
      write($("close"), onAir ? "Take it off" : "Close");
      $("air").disabled = picked === null;
      $("scrub").max = (shown?.clip ?? listed.find((clip) => clip.id === picked))?.duration_s ?? 0;
      if (!$("scrub").matches(":active")) $("scrub").value = shown?.graphics.replay.at_s ?? 0;
    },

    key(event) {
      const step = { ArrowLeft: -STEP_S, ArrowRight: STEP_S }[event.key];
      if (event.code === "KeyP" && listed.length) pick(listed[0].id);
      else if (step && shown)
        drive({ at_s: Math.max(shown.graphics.replay.at_s + step, 0), playing: false }, "scrub");
      else return false;
      return true;
    },
  };
}
