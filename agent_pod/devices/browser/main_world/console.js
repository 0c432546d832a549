// Limits the console. Each line crosses to our process, and a flood of them would hold up everything behind it.

const MAX_CONSOLE_LINES_A_SECOND = 500;

const logged = { since: 0, lines: 0 };
for (const level of ["log", "info", "debug", "warn", "error", "trace", "dir", "table"]) {
  const write = console[level];
  console[level] = (...parts) => {
    if (now() - logged.since > 1000) Object.assign(logged, { since: now(), lines: 0 });
    if (++logged.lines <= MAX_CONSOLE_LINES_A_SECOND) write(...parts);
    else if (logged.lines === MAX_CONSOLE_LINES_A_SECOND + 1) write("(Tapproof left out lines here: there were too many.)");
  };
}
