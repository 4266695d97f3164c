"""unittest and what builds on its text runner, through a `sitecustomize` that waits for it to be imported."""

from loopwright.verify.runners.python import PythonRunner


class Unittest(PythonRunner):
    name = "unittest"
