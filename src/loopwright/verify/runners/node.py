"""node --test, through a preload that listens in each test process: see inject/node/node.cjs."""

from loopwright.verify.runners.javascript import JavaScriptRunner


class Node(JavaScriptRunner):
    name = "node"
