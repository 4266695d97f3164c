// Wraps Jest's `runCLI`. A flag for a reporter would replace the ones that the project has configured.
"use strict";
const Module = require("module");
const { claim, escape } = require("./session.cjs");

function choose(argv, session) {
  argv.passWithNoTests = true;
  const pattern = session.namePattern();
  if (pattern && !argv.testNamePattern) argv.testNamePattern = pattern;
  const hasPaths = argv._?.length || argv.testPathPattern || argv.testPathPatterns;
  if (!hasPaths) argv._ = session.files.map(escape);
}

function report(results, session) {
  for (const { testFilePath: file, testResults: tests, testExecError, failureMessage } of results.testResults) {
    if (testExecError) session.record(file, [], "failed", failureMessage || testExecError.message);
    for (const test of tests) {
      const status = test.status === "failed" ? "failed" : test.status === "passed" && !test.failing ? "passed" : "skipped";
      session.record(file, [...test.ancestorTitles, test.title], status, test.failureMessages?.join("\n"));
    }
  }
  if (!results.wasInterrupted) session.end();
}

const watched = (runCLI) => async (argv, ...rest) => {
  const runsNothing = argv.listTests || argv.showConfig || argv.clearCache || argv.collectTests;
  const session = runsNothing ? undefined : claim("jest")?.begin();
  if (!session) return runCLI(argv, ...rest);
  const changed = { ...argv, bail: 0 };
  if (session.files.length) choose(changed, session);
  const answer = await runCLI(changed, ...rest);
  report(answer.results, session);
  return answer;
};

if (process.env.LOOPWRIGHT_REPORTS) {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core" || !loaded.runCLI) return loaded;
    return { ...loaded, __esModule: true, runCLI: watched(loaded.runCLI) };
  };
}
