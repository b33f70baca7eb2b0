// A stand-in for the match video: the tracked players as the main camera would see them.
const { ease, clamp } = window.PitchPulse.draw;

const EYE = { y: -82, z: 34 };
const FOCAL = 1500;

export function camera(canvas) {
  const pen = canvas.getContext("2d", { alpha: false });
  const aim = { x: 0, y: 0 };
  let people = new Map();
  let pitch = [105, 68];

  function lens() {
    const pan = Math.atan2(aim.x * 0.55, aim.y - EYE.y);
    const tilt = Math.atan2(EYE.z, Math.hypot(aim.x * 0.55, aim.y - EYE.y));
    return (x, y, z = 0) => {
      const [dx, dy, dz] = [x - aim.x * 0.45, y - EYE.y, z - EYE.z];
      const ahead = dx * Math.sin(pan) + dy * Math.cos(pan);
      const scale = FOCAL / Math.max(ahead * Math.cos(tilt) - dz * Math.sin(tilt), 1);
      const [right, up] = [
        dx * Math.cos(pan) - dy * Math.sin(pan),
        ahead * Math.sin(tilt) + dz * Math.cos(tilt),
      ];
      return [canvas.width * 0.45 + right * scale, canvas.height * 0.45 - up * scale, scale];
    };
  }

  function trace(see, points) {
    pen.beginPath();
    for (const point of points) pen.lineTo(...see(...point).slice(0, 2));
  }

  function fill(see, colour, points) {
    trace(see, points);
    pen.fillStyle = colour;
    pen.fill();
  }

  function stroke(see, colour, width, points) {
    trace(see, points);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
    pen.stroke();
  }

  function disc(colour, x, y, radius, squash = 1) {
    pen.beginPath();
    pen.ellipse(x, y, radius, radius * squash, 0, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  }

  function ground(see) {
    const [x, y] = [pitch[0] / 2, pitch[1] / 2];
    const patch = (left, right, half) => [
      [left, half],
      [right, half],
      [right, -half],
      [left, -half],
    ];
    pen.fillStyle = "#39445a";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    // The stands: rings that step up and away from the grass.
    for (let row = 14; row >= 0; row--) {
      const [out, up] = [1.6 * row, 0.5 * row];
      const ring = [
        [-x - 9 - out, -y - 25],
        [-x - 9 - out, y + 7 + out],
        [x + 9 + out, y + 7 + out],
        [x + 9 + out, -y - 25],
      ];
      fill(
        see,
        row % 2 ? "#39445a" : "#414d66",
        ring.map((corner) => [...corner, up])
      );
    }
    fill(see, "#2c6e3a", [
      [-x - 7, y + 5],
      [x + 7, y + 5],
      [x + 7, -y - 25],
      [-x - 7, -y - 25],
    ]);
    for (let band = 0; band < 18; band++) {
      fill(see, band % 2 ? "#32793f" : "#388546", patch(-x + (band * x) / 9, -x + ((band + 1) * x) / 9, y));
    }
    fill(see, "#1b2b44", [
      [-x - 7, y + 5],
      [x + 7, y + 5],
      [x + 7, y + 5, 1],
      [-x - 7, y + 5, 1],
    ]);
    for (const line of window.PitchPulse.field.markings(...pitch)) stroke(see, "#ffffffb0", 1.8, line);
    for (const end of [-x, x]) {
      const back = end + 7 * Math.sign(end);
      fill(see, "#1b2b44", [
        [back, y + 5],
        [back, -y - 25],
        [back, -y - 25, 1],
        [back, y + 5, 1],
      ]);
      const frame = [
        [end, 3.66],
        [end, 3.66, 2.44],
        [end, -3.66, 2.44],
        [end, -3.66],
      ];
      fill(see, "#ffffff30", frame);
      stroke(see, "#fff", 3, frame);
    }
  }

  function person(see, { x, y, colour }) {
    const [left, top, scale] = see(x, y);
    disc("#00000040", left + 0.15 * scale, top, 0.6 * scale, 0.35);
    for (const foot of [-0.2, 0.2])
      stroke(see, "#141c2b", 0.2 * scale, [
        [x + foot, y, 0.1],
        [x + foot / 2, y, 1],
      ]);
    stroke(see, colour, 0.56 * scale, [
      [x, y, 1.15],
      [x, y, 1.55],
    ]);
    disc("#c9a184", ...see(x, y, 2.1).slice(0, 2), 0.18 * scale);
  }

  return function draw(picture, dt) {
    const turn = picture?.turned ? -1 : 1;
    const ball = picture?.valuation?.ball;
    pitch = picture?.board.pitch ?? pitch;
    const listed = [...(picture?.players ?? []), ...(ball ? [["ball", "", null, ...ball]] : [])];
    people = new Map(
      listed.map(([side, id, , x, y]) => {
        const key = `${side} ${id} ${turn}`;
        const was = people.get(key);
        const place = { x: ease(was?.x, x * turn, dt, 0.06), y: ease(was?.y, y * turn, dt, 0.06) };
        return [key, { ...place, colour: picture.board.teams[side]?.colour }];
      })
    );
    if (ball) {
      aim.x = ease(aim.x, clamp(ball[0] * turn, -38, 38), dt, 0.9);
      aim.y = ease(aim.y, clamp(ball[1] * turn * 0.6, -18, 12), dt, 1.2);
    }
    const see = lens();
    ground(see);
    for (const item of [...people.values()].sort((one, other) => other.y - one.y)) {
      if (item.colour) person(see, item);
      else disc("#fff", ...see(item.x, item.y, 0.2).slice(0, 2), 4.5);
    }
  };
}
