// Talking to the feed. Changes go one at a time and numbered, so they apply in order, and once.
export const FEED = new URL(".", location.href).href;

const ANSWER_MS = 2000;
const RETRY_MS = 250;
// A change that is any older would come as a surprise.
const PATIENCE_MS = 5000;
export const SENDER = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) =>
  part.toString(36)
).join("");
const queue = [];
let number = 0;

export const pathOf = ({ match, output }, route) =>
  `api/matches/${encodeURIComponent(match)}/${route}?output=${encodeURIComponent(output)}`;

/** An error has a `status` only if the feed itself has refused: a proxy's own answer is no answer. */
export async function ask(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(new URL(path, FEED), {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    signal: AbortSignal.timeout(ANSWER_MS),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Resolves once the feed has applied it. It takes the place of a waiting change of the same `kind`. */
export function change(target, body, kind) {
  return new Promise((resolve, reject) => {
    if (kind && queue.length > 1 && queue.at(-1).kind === kind) queue.pop().resolve();
    const numbered = { ...body, sender: SENDER, number: ++number };
    const until = performance.now() + PATIENCE_MS;
    if (queue.push({ path: pathOf(target, "settings"), numbered, kind, until, resolve, reject }) === 1)
      work();
  });
}

async function work() {
  while (queue.length) {
    const { path, numbered, until, resolve, reject } = queue[0];
    try {
      if (performance.now() > until) throw new Error("too late");
      resolve(await ask(path, numbered));
    } catch (error) {
      if (!error.status && performance.now() < until) {
        await new Promise((wake) => setTimeout(wake, RETRY_MS));
        continue;
      }
      reject(error);
    }
    queue.shift();
  }
}
