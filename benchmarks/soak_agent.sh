# The soak's maker, fixer and reviewer. It keeps its own record in the folder $1, which the product never reads.
# A task's title is job-NAME-STATES, with a state for each attempt: b fails the check, s fails the review, g is good.
record=$1 cents=0
call=${LOOPWRIGHT_RESULT#*/runs/} && call=${call%/scratch/*} && call=${call%%/*}.${call##*/}
title=$(grep -o 'job-[a-z0-9]*-[bsg]*' | head -1) && name=${title%-*}
[ -n "$title" ] || exit 1
echo "$name" >> "$record/$call.launch"
setsid sleep 600 < /dev/null > /dev/null 2>&1 &

report() { echo "{$1\"cost_usd\": ${cents}e-2}" > "$LOOPWRIGHT_RESULT"; }

# One model response. A signal waits for it to end, so that the record is exact.
trap 'is_stopped=1' INT
respond() {
    [ -z "$is_stopped" ] && awk "BEGIN { exit $LOOPWRIGHT_USD * 100 < $cents + 1 }" || exit 1
    cents=$((cents + 1))
    case $name in job-quiet*) ;; *) report || exit 1 ;; esac  # this one says nothing of its cost until the end
    echo cent >> "$record/$call.spent"
    sleep 0.02
}

respond
if [ "$LOOPWRIGHT_ROLE" = reviewer ]; then
    if tail -1 "$name" | grep -q '^s'; then
        report '"verdict": "reject", "findings": ["sloppy"], '
    else
        cat "$name" > "$record/$call.approved"
        report '"verdict": "approve", "findings": [], '
    fi
    exit
fi
state=$(echo "${title##*-}" | cut -c "$LOOPWRIGHT_ATTEMPT")
for line in "- begun by $call" "$state ended by $call"; do
    echo "$line" >> "$name" || exit 1
    cat "$name" > "$record/$call.left"
    respond
done
report '"summary": "Done.", '
