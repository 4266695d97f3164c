# Loopwright's hooks for Claude Code. `loopwright claude remove` takes them out.
# `local`, which git ignores, says where Loopwright is on this machine.

# An unattended run has its own guards.
[ -z "$LOOPWRIGHT_SLOT$LOOPWRIGHT_LOOP" ] || exit 0

here=${0%/*}
root=${here%/.claude/loopwright}

found() {
    [ -f "$here/local" ] && { read -r python; read -r start; read -r home; } <"$here/local" &&
        [ -x "$python" ] && [ -f "$start" ]
}

# A tool that cannot be checked is put to the person.
crashed() {
    said="\"Loopwright's $1 hook crashed, so its guard did not apply. Run \`loopwright claude install\` again.\""
    ask='"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason"'
    [ "$1" = PreToolUse ] && more=", \"hookSpecificOutput\": {$ask: $said}" || more=
    echo "{\"systemMessage\": $said$more}"
}

if found || { (cd "$root" && loopwright claude link) </dev/null >/dev/null 2>&1 && found; }; then
    "$python" -EPS "$start" loopwright.claude_code.guard "$1" "$root" "$home" || crashed "$1"
elif [ "$1" = SessionStart ] || [ "$1" = Stop ]; then
    echo '{"systemMessage": "Loopwright is not installed here, so nothing is guarded or verified. Install it, then run `loopwright claude install`."}'
fi
