// Follows the timers and animation frames that the page asks for, and tells which are the last action's.

const MIN_CLOCK_MS = 500;
const MAX_FRAME_GAP_MS = 500;
const SLOW_FRAME_MS = 34;
const MAX_TIMERS = 500;

const timers = new Map();
const lastOfKind = new Map();

// Decided late, since a reply is reported only after the page has begun to handle it.
const actionTimers = () => [...timers.values()].filter((timer) => timer.chained || timer.setAt <= reaction.timersUntil);

// A clock, a poll or an animation sets the same timer again each time that it fires. Returns when that began.
function repeatingSince(source, delay, time) {
  const kind = `${delay < MIN_CLOCK_MS ? delay : Math.round(delay / 100) * 100} ${source}`;
  const last = lastOfKind.get(kind);
  const fired = last && last.due <= time + 1;
  const again = fired && (delay ? last.due >= reaction.inputAt : time - last.due < MAX_FRAME_GAP_MS);
  if (lastOfKind.size >= MAX_TIMERS) lastOfKind.clear();
  lastOfKind.set(kind, { due: time + delay, since: again ? last.since : time });
  return again ? last.since : null;
}

// How long a chain of timers or frames has run, less the time by which a slow machine has held it up.
const ageOfChain = ({ age, delay, setAt }, time) => age + Math.min(time - setAt, Math.max(delay, SLOW_FRAME_MS));

// A late timer holds up only a check that something is absent. A delay of 0 stands for the next frame.
// `setAt` is from before the timer was set: a busy machine may pause the page, and a timer must not seem to fire early.
function noteTimer(key, callback, delay, setAt, isInterval = false) {
  if (typeof callback !== "function" || timers.size >= MAX_TIMERS) return false;
  const source = Function.prototype.toString.call(callback);
  const since = repeatingSince(source, delay, setAt);
  const repeats = isInterval || since !== null;
  // What repeats since the page loaded, or since an earlier action, is not this action's work.
  if (repeats && (!reaction.inputAt || (since ?? setAt) < reaction.inputAt)) return false;
  // `await sleep(…)` always has the same native callback, whatever follows it.
  const isClock = repeats && delay >= MIN_CLOCK_MS && !source.includes("[native code]");
  const firing = actionTimers().filter((timer) => timer.due <= setAt + 1);
  const age = firing.length ? Math.min(...firing.map((timer) => ageOfChain(timer, setAt))) : setAt - (since ?? setAt);
  const late = delay > MAX_REACTION_MS || isClock || (since !== null && age > MAX_REACTION_MS);
  if (late && !delay) return false;
  timers.set(key, { late, chained: since !== null || firing.length > 0, age, delay, setAt, due: setAt + delay });
  return true;
}

Object.assign(window, {
  setTimeout(callback, delay, ...rest) {
    const setAt = now();
    const id = original.setTimeout(callback, delay, ...rest);
    // On a busy page, a timer that is due may be far from having run.
    if (delay > 0 && noteTimer(id, callback, Number(delay), setAt)) original.setTimeout(() => timers.delete(id), delay);
    return id;
  },
  setInterval(callback, delay, ...rest) {
    const setAt = now();
    const id = original.setInterval(callback, delay, ...rest);
    if (delay > 0 && noteTimer(id, callback, Number(delay), setAt, true)) {
      original.setTimeout(() => timers.has(id) && Object.assign(timers.get(id), { late: true, due: Infinity }), delay);
    }
    return id;
  },
  requestAnimationFrame(callback) {
    const setAt = now();
    const id = original.requestAnimationFrame(callback);
    if (noteTimer(-id, callback, 0, setAt)) original.requestAnimationFrame(() => timers.delete(-id));
    return id;
  },
});
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(id);
  original.clearTimeout(id);
};

wrap(window.Scheduler?.prototype, "postTask", (post, [callback, options]) => {
  const [key, setAt] = [{}, now()];
  const posted = post(callback, options);
  const isNoted = options?.delay > 0 && noteTimer(key, callback, Number(options.delay), setAt);
  return isNoted ? posted.finally(() => timers.delete(key)) : posted;
});
