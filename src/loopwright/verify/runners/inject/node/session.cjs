// One run of one test runner, written as lines of JSON.
"use strict";
const { openSync, readFileSync, writeSync } = require("fs");
const path = require("path");
const { stringify } = JSON;

const escape = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

class Session {
  constructor(folder, runner) {
    this.only = JSON.parse(readFileSync(path.join(folder, "only.json"), "utf8"));
    this.files = Object.keys(this.only);
    this.path = path.join(folder, `${runner}-${process.pid}-${process.hrtime.bigint()}.jsonl`);
  }

  begin(selects = true) {
    this.file = openSync(this.path, "a");
    this.write({ selects });
    return this;
  }

  write(fields) {
    writeSync(this.file, stringify(fields) + "\n");
  }

  record(file, titles, status, message = "") {
    const name = titles.length ? titles.join(" > ") || "(no name)" : "";
    // What the choice of tests left out was not skipped by the project.
    if (status === "skipped" && !this.wants(file, name)) return;
    const lines = status === "failed" ? String(message).split("\n") : [];
    const own = lines.filter((line) => !/^\s+at .*(node:|node_modules|<anonymous>\))/.test(line));
    this.write({ file, name, status, message: own.join("\n").slice(0, 20000) });
  }

  end() {
    this.write({ end: true });
  }

  wants(file, name) {
    const isWhole = (top) => !this.only[top].length && `${file}/`.startsWith(`${top}/`);
    const names = this.only[file];
    return !this.files.length || this.files.some(isWhole) || (!!names && (!name || names.includes(name)));
  }

  // Matches the chosen tests' full names, unless some file is wanted whole.
  namePattern() {
    const lists = Object.values(this.only);
    if (!lists.length || lists.some((names) => !names.length)) return undefined;
    return `(^| )(${lists.flat().map((name) => escape(name).replace(/ > /g, " (> )?")).join("|")})$`;
  }
}

// The folder is taken out of the environment, so that any runner that a test starts stays silent.
function claim(runner) {
  const folder = process.env.LOOPWRIGHT_REPORTS;
  delete process.env.LOOPWRIGHT_REPORTS;
  return folder ? new Session(folder, runner) : undefined;
}

module.exports = { claim, escape };
