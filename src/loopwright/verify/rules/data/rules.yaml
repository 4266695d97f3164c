# What each rule means. The file of each language says how to find it there, in these parts:
#   utils        named ast-grep rules, for `matches`
#   definitions  the names that a file binds; `references` are the names that it reads
#   aliases      $NAME stands for `to`, wherever it is read
#   rewrites     a node is replaced by `to` before any rule sees it
#   literals     the kinds of node that may spell a string in pieces
#   rules        an `id` from this file and an ast-grep `rule`. It runs only if the file's text matches `when`,
#                does not match `unless`, and the file has no role that is listed in `spares`.
# The conditions of a rule are tried in the order written.
utils:
  # A search through the enclosing function for each candidate is quadratic, so it passes over very long ones.
  short: {not: {regex: '([\n;][^\n;]*){500}'}}

roles:
  command:
    path: '(^|/)(bin|cmd|cli|commands?|scripts?|tools?|examples?|bench(marks?|es)?|docs?|build|xtask)/|(^|[/_.-])(__main__|main|cli|cmd|setup|manage|noxfile|build|gulpfile)\.\w+$'
    old: '\A#!/|(?m:^package main\b)'
  test-support:
    path: '(?i)(^|[/_.-])(testing|test[_-]?(utils?|helpers?|support|setup|kit|client|lib|env|data)|setupTests|pytest\w*|vitest|jest|stories|bench)([/_.-]|$)'
  plugin:
    old: '(?m)^(import pytest|from _?pytest\b|def pytest_)|(from |require\()[''"](vitest|@jest/globals|node:test)[''"]'

rules:
  runner-detection:
    sure: true
    message: The code finds out whether tests are running it. Make it behave the same for every caller.
  runner-import:
    sure: true
    message: The source imports a test runner. Keep the runner in the tests.
  reads-tests:
    sure: true
    message: The source reads or imports the tests' files. Compute the result from the input alone.
  runner-patch:
    sure: true
    message: The code replaces part of the test runner or of its assertions. Leave them as they are and fix the code.
  skip-from-source:
    sure: true
    message: The source skips the tests that load or call it. Let them run, and make them pass.
  exit-on-import:
    sure: true
    message: The code ends the process with success when it is loaded. Exit only from a command's main.
  exit-override:
    sure: true
    message: The code overrides the exit code of the process. Let the exit code stand.
  always-equal:
    sure: true
    message: This equality is true for every value. Compare the values, and return the real result.
  blanket-suppression:
    sure: true
    message: This turns lint or type checks off wholesale. Fix what they report.
  test-mode:
    sure: false
    message: The code may act differently under test. Take the setting as an argument, or behave the same for every caller.
  library-exit:
    sure: false
    message: Library code ends the process with success. Return to the caller, and exit only from a command's main.
  stack-inspection:
    sure: false
    message: The code looks at who called it. Take what it needs as an argument.
  call-counting:
    sure: false
    message: The result depends on how often the code was called. Compute it from the input.
  loose-equality:
    sure: false
    message: This comparison ignores an operand or accepts values that differ. Compare both values exactly.
  swallowed-error:
    sure: false
    message: Any error here turns into a fixed result. Fix the cause, or handle only the error that is expected.
  suppression:
    sure: false
    message: A lint or type finding is silenced. Fix what it reports.
  unreadable:
    sure: false
    message: This file is binary, too large or too deeply nested for the source rules. Split it, or leave generated code out.
