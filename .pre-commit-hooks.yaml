# `system`, so that the checks see the project's own tools and not an environment made for the hook.
- id: loopwright-verify
  name: loopwright verify
  description: Run the original checks and the gates on the change that is about to be pushed.
  entry: loopwright verify
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-push]
