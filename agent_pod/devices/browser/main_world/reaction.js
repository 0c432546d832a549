// Tells the last action's work from the rest: it is what the page begins soon after the action, or after a reply to it.

const MAX_REACTION_MS = 1500; // A longer timer is waited for only by a check that something is absent.
const REACTION_WINDOW_MS = 1000;

const reaction = { inputAt: 0, requestsUntil: REACTION_WINDOW_MS, timersUntil: REACTION_WINDOW_MS, gotMessage: false };

function noteInput() {
  Object.assign(reaction, { inputAt: now(), requestsUntil: Infinity, timersUntil: Infinity, gotMessage: false });
  timers.clear();
  unanswered.clear();
}

// A frame that is out of view takes part in an action only if another window sends it a message.
function noteMessage(event) {
  if (event.isTrusted && event.source !== window && reaction.inputAt && now() <= reaction.requestsUntil) reaction.gotMessage = true;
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
    gotMessage: reaction.gotMessage,
  };
}
