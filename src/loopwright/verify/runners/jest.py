"""Jest, through a preload that wraps its entry point: see inject/node/jest.cjs."""

from loopwright.verify.runners.javascript import JavaScriptRunner


class Jest(JavaScriptRunner):
    name = "jest"
