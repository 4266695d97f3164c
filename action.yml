name: Loopwright
description: Run one pass of a loop, or verify a change, and write the evidence to the job summary.

inputs:
  command:
    description: "`verify` or `run`."
    default: verify
  loop:
    description: For `run`, the loop. Empty runs every loop.
    default: ""
  base:
    description: For `verify`, what to judge against. Empty takes the pull request's base, or the default branch.
    default: ""
  checks:
    description: For `verify`, one command a line. Empty detects them.
    default: ""
  args:
    description: More flags. They are split like shell words, and never run by a shell.
    default: ""
  extras:
    description: What to install beside Loopwright. Empty takes `claude` for `run`, which brings Claude Code.
    default: ""
  token:
    description: For `run`, the token that pushes and calls GitHub. No agent and no check gets it.
    default: ${{ github.token }}

outputs:
  outcome:
    description: The worst outcome, such as `verified`, `failed` or `nothing_to_do`.
    value: ${{ steps.loopwright.outputs.outcome }}
  exit-code:
    description: The command's own exit code.
    value: ${{ steps.loopwright.outputs.exit-code }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Loopwright
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        COMMAND: ${{ inputs.command }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        if [ "$COMMAND" = run ]; then EXTRAS=${EXTRAS:-claude}; fi
        "$PYTHON" -m venv "$RUNNER_TEMP/loopwright"
        "$RUNNER_TEMP/loopwright/bin/pip" install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - name: Run Loopwright
      id: loopwright
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        LOOP: ${{ inputs.loop }}
        BASE: ${{ inputs.base }}
        CHECKS: ${{ inputs.checks }}
        ARGS: ${{ inputs.args }}
        JOB_TOKEN: ${{ inputs.token }}
      run: |
        if [ "$COMMAND" = run ]; then export GH_TOKEN=$JOB_TOKEN; fi
        unset JOB_TOKEN
        exec "$RUNNER_TEMP/loopwright/bin/loopwright" schedule job \
          --loop="$LOOP" --base="$BASE" --checks="$CHECKS" --args="$ARGS" -- "$COMMAND"
