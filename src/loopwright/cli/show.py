import click

from loopwright.cli import options


@click.command()
@options.run_id
@options.as_json
def show(run_id: str, as_json: bool) -> None:
    """Show a run: its attempts, evidence and cost.

    Example: loopwright show k3f9
    """
    from dataclasses import asdict

    from loopwright.api import reading, wording
    from loopwright.cli import views
    from loopwright.core.text import one_line

    run = reading.run(run_id)
    attempts, calls = reading.attempts(run), reading.calls(run)
    reading.mark_seen(run, with_diff=False)
    if as_json:
        history = [
            {key: getattr(attempt, key) for key in ("number", "role", "tree", "summary", "blocked", "note")}
            | {"evidence": [asdict(gate) for gate in attempt.gates]}
            for attempt in attempts
        ]
        ledger = [{key: value for key, value in asdict(call).items() if key != "reply"} for call in calls]
        views.print_json(views.run_json(run) | {"history": history, "calls": ledger})
        return
    for attempt in attempts:
        said = "; ".join(filter(None, (attempt.summary, attempt.blocked, attempt.note)))
        click.echo(f"Attempt {attempt.number} ({attempt.role}) {one_line(said, 600)}".rstrip())
        views.print_gates([gate for gate in attempt.gates if gate.result == "failed"])
    for call in calls:
        click.echo(f"Call {call.label}: {wording.cost_of_call(call)}")
    click.echo()
    views.print_run(run)
    views.print_next(views.next_command(run))
