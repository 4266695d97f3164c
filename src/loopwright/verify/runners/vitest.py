"""Vitest, through a preload that adds a reporter: see inject/node/vitest.cjs."""

from loopwright.verify.runners.javascript import JavaScriptRunner


class Vitest(JavaScriptRunner):
    name = "vitest"
