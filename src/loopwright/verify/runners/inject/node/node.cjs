// Listens to node:test inside each test process. A reporter would clash with any that the command names.
"use strict";
const EventEmitter = require("events");
const { claim } = require("./session.cjs");

const main = process.argv[1];
const flags = process.execArgv.join(" ");
const isChild = !!process.env.NODE_TEST_CONTEXT;
const isParent = !isChild && process.execArgv.includes("--test") && !/test-isolation[= ]none/.test(flags);
const state = { hasTests: false, hasFailed: false, hasEnded: false, trouble: [] };

function describe(error) {
  const cause = error?.cause ?? error;
  const text = cause?.stack ?? cause?.message ?? cause;
  return typeof text === "string" ? text : require("util").inspect(cause);
}

function listen(stream, session) {
  const titles = [];
  let held = [];
  const ended = (outcome) => (test) => {
    const error = test.details?.error;
    const isSuite = test.details?.type === "suite";
    const isExcused = [test.skip, test.todo, test.expectFailure].some((mark) => mark !== undefined && mark !== false);
    const file = (!isChild && test.file?.replace(/^file:\/\//, "")) || main;
    const path = [...titles.slice(0, test.nesting), test.name];
    // A suite ends after its tests, and only then says that it was `todo`.
    if (isExcused) held.filter((inner) => inner.depth > test.nesting).forEach((inner) => (inner.status = "skipped"));
    held.forEach((inner) => (inner.depth = Math.min(inner.depth, test.nesting)));
    const status = isExcused ? "skipped" : outcome;
    if (!isSuite || (status === "failed" && error?.failureType !== "subtestsFailed")) {
      held.push({ file, path: isSuite ? [] : path, status, message: describe(error), depth: test.nesting });
    }
    if (test.nesting) return;
    for (const result of held) session.record(result.file, result.path, result.status, result.message);
    state.hasFailed ||= held.some((result) => result.status === "failed");
    held = [];
  };
  state.hasTests = true;
  stream.on("test:start", (test) => (titles[test.nesting] = test.name));
  stream.on("test:pass", ended("passed"));
  stream.on("test:fail", ended("failed"));
  stream.on("test:plan", (plan) => (state.hasEnded ||= plan.nesting === 0));
}

function watchTheExit(session) {
  let ranOut = false;
  process.on("uncaughtExceptionMonitor", (error) => state.trouble.push(describe(error)));
  process.on("beforeExit", () => (ranOut = true));
  process.on("exit", (code) => {
    if (code && !state.hasFailed) session.record(main, [], "failed", state.trouble[0] ?? `It exited ${code}.`);
    // A file without node:test is one test, which may end itself, but not be ended by the code that it loads.
    const caller = String(new Error().stack).split("\n").find((line) => /^ +at .*\//.test(line) && !/node:|node\.cjs/.test(line));
    const isWhole = state.hasTests ? state.hasEnded : ranOut || code || caller?.includes(require("path").basename(main));
    if (isWhole && !state.hasTests && !code) session.record(main, ["(the whole file)"], "passed");
    if (isWhole) session.end();
  });
}

function begin() {
  const session = claim("node")?.begin(isChild);
  if (session && isChild && !session.wants(main)) {
    session.end();
    process.exit(0);
  }
  if (session) watchTheExit(session);
  return session;
}

if (process.env.LOOPWRIGHT_REPORTS && !isParent && require("worker_threads").isMainThread) {
  const early = isChild ? begin() : undefined;
  const { init } = EventEmitter;
  // Every emitter passes through here as it is made. The first stream of test events is the process's own.
  EventEmitter.init = function (...args) {
    const made = init.apply(this, args);
    if (this.constructor?.name === "TestsStream" && !state.hasTests) {
      const session = early ?? begin();
      if (session) listen(this, session);
    }
    return made;
  };
}
