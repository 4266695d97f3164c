// Loaded before Vitest, it names itself as a reporter. Loaded by Vitest, it is that reporter.
"use strict";
const { realpathSync } = require("fs");
const { createRequire } = require("module");
const { pathToFileURL } = require("url");
const { claim } = require("./session.cjs");

const SHARED = Symbol.for("loopwright.vitest");
const messageOf = (task) => (task.result?.errors ?? []).map((error) => {
  const said = error.stack?.includes(error.message) ? error.stack : error.message;
  const { id, frame } = error.__vitest_rollup_error__ ?? error; // where a file does not parse
  return [said, id, frame, error.diff].filter(Boolean).join("\n");
}).join("\n");

class Reporter {
  async onInit(vitest) {
    const { session, namesReporter } = globalThis[SHARED];
    this.session = session.begin();
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      if (session.files.length) config.passWithNoTests = true;
    }
    const pattern = session.namePattern();
    if (pattern) vitest.configOverride.testNamePattern ??= new RegExp(pattern);
    if (!namesReporter) await restoreReporters(vitest);
  }

  onTestRunEnd(modules, errors, reason) {
    this.onFinished(modules.map((module) => module.task), errors, undefined, reason === "interrupted");
  }

  // Vitest 2 calls only this, 4 only the one above, and 3 both.
  onFinished(files = [], errors, coverage, wasInterrupted) {
    if (this.hasReported) return;
    this.hasReported = true;
    for (const file of files) this.walk(file, file.filepath, []);
    if (!wasInterrupted) this.session.end();
  }

  walk(task, file, titles) {
    const state = task.result?.state ?? task.mode;
    if (task.tasks) {
      if (task.result?.errors?.length) this.session.record(file, [], "failed", messageOf(task));
      for (const inner of task.tasks) this.walk(inner, file, [...titles, inner.name]);
    } else {
      const statuses = { pass: task.fails ? "skipped" : "passed", fail: "failed", skip: "skipped", todo: "skipped" };
      this.session.record(file, titles, statuses[state] ?? "missing", messageOf(task));
    }
  }
}

// A reporter on the command line displaces those of the configuration.
async function restoreReporters(vitest) {
  const builtIn = createRequire(realpathSync(process.argv[1])).resolve("vitest/reporters");
  const { ReportersMap } = await import(pathToFileURL(builtIn));
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  for (const entry of configured.length ? configured : ["default"]) {
    const [name, options = {}] = [entry].flat();
    let reporter = name;
    if (typeof name === "string") {
      const file = name === "html" ? "@vitest/ui/reporter" : name;
      const load = () => (vitest.import ? vitest.import(file) : vitest.runner.executeId(file));
      reporter = new (ReportersMap[name] ?? (await load()).default)(options);
    }
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

function arm() {
  const args = process.argv.slice(2);
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const own = args.slice(0, end);
  const runsNothing = own.some((arg) => /^(bench|list|init|-h|--help|-v|--version|--clearCache)$/.test(arg));
  const session = runsNothing ? undefined : claim("vitest");
  if (!session) return;
  globalThis[SHARED] = { session, namesReporter: own.some((arg) => /^--reporter(=|$)/.test(arg)) };
  const hasPaths = own.some((arg) => arg !== "run" && !arg.startsWith("-"));
  process.argv.splice(2 + end, 0, `--reporter=${__filename}`, ...(hasPaths ? [] : session.files));
}

const isVitest = /\/(\.bin\/vitest|vitest\/vitest\.mjs|vitest\/dist\/cli\.js)$/.test(process.argv[1] ?? "");
if (isVitest && !globalThis[SHARED]) arm();

module.exports = Reporter;
