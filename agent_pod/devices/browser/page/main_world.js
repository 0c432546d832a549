// Runs in the page's own world, before its scripts, to learn what the DOM does not show: listeners, closed shadow
// roots, timers and unanswered calls. The page is read from an isolated world: see page_state.js.

(() => {
  const TAP_EVENTS = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "touchend"];
  const SWIPE_EVENTS = ["touchmove", "pointermove"];
  const MAX_REACTION_MS = 1500; // A longer timer is waited for only by a check that something is absent.
  const REACTION_WINDOW_MS = 1000;
  const MAX_CONSOLE_LINES_A_SECOND = 500;
  const MIN_CLOCK_MS = 500;
  const MAX_FRAME_GAP_MS = 500;
  const SLOW_FRAME_MS = 34;
  const MAX_TIMERS = 500;
  const [SHADOW_ROOT, TAP_LISTENER, SWIPE_LISTENER] = [0, 1, 2]; // In the order of NODE_NEWS in page_state.js.

  // The page may replace any of these later.
  const { setTimeout, clearTimeout, setInterval, requestAnimationFrame, CustomEvent, StaticRange, Highlight } = window;
  const { highlights } = CSS;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { getAnimations } = Document.prototype;
  const { stringify } = JSON;
  const now = performance.now.bind(performance);

  // Nodes

  let untold = [];
  const noteNode = (node, kind) => untold.push({ node, kind });

  // Objects do not cross between worlds, but both see the same highlights, and a highlight's ranges can hold any node.
  function tellNodes() {
    const told = untold;
    untold = [];
    if (told.length) {
      const carrier = new Highlight();
      for (const { node, kind } of told) {
        carrier.add(new StaticRange({ startContainer: node, startOffset: kind, endContainer: node, endOffset: kind }));
      }
      highlights.set("tapproof-nodes", carrier);
    }
    return told.length;
  }

  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    noteNode(root, SHADOW_ROOT);
    return root;
  };

  EventTarget.prototype.addEventListener = function (type, listener, options) {
    if (this instanceof Element && TAP_EVENTS.includes(type)) noteNode(this, TAP_LISTENER);
    if (this instanceof Element && SWIPE_EVENTS.includes(type)) noteNode(this, SWIPE_LISTENER);
    return addEventListener.call(this ?? window, type, listener, options);
  };

  for (const { prototype } of [HTMLElement, SVGElement]) {
    for (const name of ["onclick", "onmousedown", "onpointerdown"]) {
      const original = Object.getOwnPropertyDescriptor(prototype, name);
      Object.defineProperty(prototype, name, {
        ...original,
        set(handler) {
          if (handler) noteNode(this, TAP_LISTENER);
          original.set.call(this, handler);
        },
      });
    }
  }

  // `checkValidity` fires the same event as a refused submit, but shows no bubble.
  let checkingValidity = 0;
  for (const { prototype } of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
    const { checkValidity } = prototype;
    prototype.checkValidity = function () {
      checkingValidity++;
      try {
        return checkValidity.call(this);
      } finally {
        checkingValidity--;
      }
    };
  }

  // The last action's work

  // Only what the page begins soon after the action, or after a reply to it, is the action's work.
  const reaction = { inputAt: 0, requestsUntil: REACTION_WINDOW_MS, timersUntil: REACTION_WINDOW_MS };
  const timers = new Map();
  const lastOfKind = new Map();
  const unanswered = new Map(); // When each socket or service of the browser was asked.

  function noteInput() {
    reaction.inputAt = now();
    reaction.requestsUntil = reaction.timersUntil = Infinity;
    timers.clear();
    unanswered.clear();
  }

  function noteResponses(entries) {
    const isReply = ({ startTime }) => startTime >= reaction.inputAt && startTime < reaction.requestsUntil;
    if (entries.some(isReply)) reaction.timersUntil = Infinity;
  }
  const responses = new PerformanceObserver((list) => noteResponses(list.getEntries()));
  responses.observe({ type: "resource" });

  // "Soon" runs from the next reading: until then the page, or the machine, may have been too busy to react.
  function closeReactionWindows() {
    noteResponses(responses.takeRecords());
    reaction.requestsUntil = Math.min(reaction.requestsUntil, now() + REACTION_WINDOW_MS);
    reaction.timersUntil = Math.min(reaction.timersUntil, now() + REACTION_WINDOW_MS);
  }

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
      const id = setTimeout(callback, delay, ...rest);
      // On a busy page, a timer that is due may be far from having run.
      if (delay > 0 && noteTimer(id, callback, Number(delay), setAt)) setTimeout(() => timers.delete(id), delay);
      return id;
    },
    setInterval(callback, delay, ...rest) {
      const setAt = now();
      const id = setInterval(callback, delay, ...rest);
      if (delay > 0 && noteTimer(id, callback, Number(delay), setAt, true)) {
        setTimeout(() => timers.has(id) && Object.assign(timers.get(id), { late: true, due: Infinity }), delay);
      }
      return id;
    },
    requestAnimationFrame(callback) {
      const setAt = now();
      const id = requestAnimationFrame(callback);
      if (noteTimer(-id, callback, 0, setAt)) requestAnimationFrame(() => timers.delete(-id));
      return id;
    },
  });
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  // Puts `around` in place of a method, which this browser or an insecure page may lack.
  function wrap(prototype, name, around) {
    const original = prototype?.[name];
    if (!original) return;
    prototype[name] = function (...parts) {
      return around(original.bind(this), parts, this);
    };
  }

  wrap(window.Scheduler?.prototype, "postTask", (post, [callback, options]) => {
    const [key, setAt] = [{}, now()];
    const posted = post(callback, options);
    const isNoted = options?.delay > 0 && noteTimer(key, callback, Number(options.delay), setAt);
    return isNoted ? posted.finally(() => timers.delete(key)) : posted;
  });

  function noteQuestion(key) {
    if (now() <= reaction.requestsUntil && !unanswered.has(key)) unanswered.set(key, now());
    return key;
  }

  function noteAnswer(key) {
    if (unanswered.delete(key)) reaction.timersUntil = Infinity;
  }

  const onAnswer = (event) => noteAnswer(event.currentTarget);

  function awaitEvent(target, types) {
    for (const type of types) addEventListener.call(target, type, onAnswer, true);
    return noteQuestion(target);
  }

  wrap(WebSocket.prototype, "send", (send, parts, socket) => {
    send(...parts);
    awaitEvent(socket, ["message", "close"]);
  });
  wrap(IDBDatabase.prototype, "transaction", (begin, parts) => awaitEvent(begin(...parts), ["complete", "abort"]));
  wrap(Geolocation.prototype, "getCurrentPosition", (ask, [onPosition, onError, options]) => {
    const key = noteQuestion({});
    const first = (callback) => (result) => {
      noteAnswer(key);
      callback?.(result);
    };
    ask(first(onPosition), first(onError), options);
  });
  for (const name of ["encrypt", "decrypt", "sign", "verify", "digest", "generateKey", "deriveKey", "deriveBits", "importKey"]) {
    wrap(window.SubtleCrypto?.prototype, name, (work, parts) => {
      const result = noteQuestion(work(...parts));
      return result.finally(() => noteAnswer(result)); // A new promise, so that an unhandled rejection stays one.
    });
  }

  // Like a late timer, a long animation that the action began may end in an error.
  function longAnimationsLeft() {
    return getAnimations.call(document).flatMap(({ effect, playState, startTime, currentTime }) => {
      const endTime = Number(effect.getComputedTiming().endTime);
      const began = Number(startTime ?? now());
      const isOurs = began >= reaction.inputAt - MAX_FRAME_GAP_MS && began <= reaction.timersUntil;
      return playState === "running" && isOurs && endTime > MAX_REACTION_MS && endTime < Infinity ? [endTime - Number(currentTime)] : [];
    });
  }

  function pendingWork() {
    closeReactionWindows();
    const time = now();
    const all = actionTimers();
    const late = all.filter((timer) => timer.late).map(({ due }) => (due === Infinity ? 0 : Math.max(0, due - time)));
    if (unanswered.size) late.push(0);
    late.push(...longAnimationsLeft());
    return {
      timer: all.some((timer) => !timer.late),
      reacting: all.some(({ late, age, delay }) => !late && age + delay <= MAX_REACTION_MS),
      answer: [...unanswered.values()].some((askedAt) => time - askedAt < MAX_REACTION_MS),
      lateTimerDue: late.length ? Math.min(...late) / 1000 : null,
    };
  }

  // Each line crosses to our process, and a flood of them would hold up everything behind it.
  const logged = { since: 0, lines: 0 };
  for (const level of ["log", "info", "debug", "warn", "error", "trace", "dir", "table"]) {
    const write = console[level];
    console[level] = (...parts) => {
      if (now() - logged.since > 1000) Object.assign(logged, { since: now(), lines: 0 });
      if (++logged.lines <= MAX_CONSOLE_LINES_A_SECOND) write(...parts);
      else if (logged.lines === MAX_CONSOLE_LINES_A_SECOND + 1) write("(Tapproof left out lines here: there were too many.)");
    };
  }

  // What a phone does otherwise

  for (const name of ["resizeTo", "resizeBy", "moveTo", "moveBy"]) window[name] = () => {};

  // Each tab here has a window of its own, so Chromium hides none behind another.
  function setHidden(hidden) {
    const values = { hidden, visibilityState: hidden ? "hidden" : "visible" };
    for (const [name, value] of Object.entries(values)) Object.defineProperty(document, name, { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    dispatchEvent.call(window, new FocusEvent(hidden ? "blur" : "focus"));
  }

  // Questions from the isolated world

  const ANSWERS = {
    nodes: tellNodes, input: noteInput, pendingWork, checkingValidity: () => checkingValidity > 0,
    hide: () => setHidden(true),
    show() {
      noteInput(); // What the page does on coming back is the work of the action that brought it.
      setHidden(false);
    },
  };

  function answer(event) {
    const detail = stringify(ANSWERS[event.detail]() ?? null);
    dispatchEvent.call(window, new CustomEvent("tapproof-answer", { detail }));
  }

  // A key fires `keydown` and then `beforeinput`. What the page began on the first is still that key's work.
  let keyIsDown = false;
  function onInput({ isTrusted, type }) {
    if (isTrusted && type !== "keyup" && !(type === "beforeinput" && keyIsDown)) noteInput();
    if (isTrusted) keyIsDown = type === "keydown";
  }
  const onLoad = () => Object.assign(reaction, { requestsUntil: Infinity, timersUntil: Infinity });

  function listen() {
    addEventListener.call(window, "tapproof-question", answer);
    addEventListener.call(window, "DOMContentLoaded", onLoad, true);
    for (const type of ["pointerdown", "keydown", "beforeinput", "keyup"]) addEventListener.call(window, type, onInput, true);
  }

  listen();
  new MutationObserver(listen).observe(document, { childList: true }); // `document.open` removes all listeners.
})();
