"""One method a page. Each asks `api` and fills a template."""

import math
import time
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from loopwright.api import costs, detached, digests, patches, reading, standing, stories
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.records import Outcome, Run
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal
from loopwright.web import chart
from loopwright.web.news import News
from loopwright.web.render import TEMPLATES
from loopwright.workspace.repo import Repo

PAGE = 50
CHART_DAYS = 14
# Lines of a diff: in all, and of one file.
ON_A_RUN, ALONE = (1200, 300), (5000, 5000)


class Pages:
    def __init__(self, repo: Repo, home: str) -> None:
        self.repo, self.home = repo, home
        self.shelf, self.news = Shelf(Journal(), repo.key), News(repo.root)

    def overview(self, request: Request) -> Response:
        unended = self._as_they_stand(self.shelf.unended(PAGE))
        days, lines = costs.daily(self.shelf.journal, self.repo, CHART_DAYS)
        return self._page(
            "overview",
            waiting=self.shelf.oldest(reading.WAITING, 4),
            live=[(run, self.shelf.last_events(run.id, 1)[0]) for run in unended if not run.outcome],
            cut_off=[run for run in unended if run.outcome == Outcome.INTERRUPTED],
            loops=standing.of_loops(self.repo.root),
            recent=[run for run in self.shelf.page(8) if run.outcome],
            chart=chart.draw(days, lines),
            total=costs.total(lines),
            today=costs.total(line for line in lines if line.day == days[-1]),
        )

    def inbox(self, request: Request) -> Response:
        return self._page("inbox", waiting=self.shelf.oldest(reading.WAITING, PAGE))

    def digest(self, request: Request) -> Response:
        again = "again" in request.query_params
        self.news.read()  # "I am caught up" would hide a run that had ended elsewhere, and had not arrived yet
        return self._page("digest", digest=digests.compose(self.repo, again=again), again=again)

    async def mark_looked(self, request: Request) -> Response:
        form = await request.form()
        since, until = (_number(form.get(name), 0, time.time()) for name in ("since", "until"))
        await run_in_threadpool(digests.mark_looked, self.repo, since, until)
        return self._go_to("/digest")

    def cost(self, request: Request) -> Response:
        report = self._costs(request)
        return self._page("cost", report=report, chart=chart.draw(report.days, report.lines))

    def cost_csv(self, request: Request) -> Response:
        saved_as = {"Content-Disposition": 'attachment; filename="loopwright-cost.csv"'}
        return Response(costs.as_csv(self._costs(request).lines), headers=saved_as, media_type="text/csv")

    def runs(self, request: Request) -> Response:
        asked = request.query_params
        loop, outcome, before = asked.get("loop", ""), asked.get("outcome", ""), _number(asked.get("before", 0))
        found = self.shelf.page(PAGE + 1, loop, outcome, before)
        return self._page(
            "runs",
            runs=self._as_they_stand(found[:PAGE]),
            older=found[PAGE - 1].created if len(found) > PAGE else None,
            loop=loop,
            outcome=outcome,
            outcomes=[each.value for each in Outcome],
            loops=self.shelf.loops(),
        )

    def run(self, request: Request, refusal: str = "", draft: str = "") -> Response:
        run = self._run(request)
        patch, no_patch = None, ""
        try:
            patch = patches.parse(reading.diff(run), *ON_A_RUN)
        except LoopwrightError as error:
            no_patch = str(error)
        story, status = stories.story(self.shelf, self.repo, run), 409 if refusal else 200
        return self._page("run", status, story=story, patch=patch, no_patch=no_patch, refusal=refusal, draft=draft)

    def diff(self, request: Request) -> Response:
        run, asked = self._run(request), request.query_params
        attempt, file = (int(_number(asked[name], 1)) if name in asked else None for name in ("attempt", "file"))
        patch = patches.parse(reading.diff(run, attempt), *(ALONE if file else ON_A_RUN), only=file)
        return self._page("diff", run=run, attempt=attempt, patch=patch, is_alone=bool(file))

    def call(self, request: Request) -> Response:
        run = self._run(request)
        call, texts = stories.transcript(run, request.path_params["label"])
        return self._page("call", run=run, call=call, texts=texts)

    def mark_read(self, request: Request) -> Response:
        run = self._run(request)
        reading.mark_seen(run, with_diff=False)
        return self._go_to(f"/runs/{run.id}")

    async def decide(self, request: Request) -> Response:
        form = await request.form()
        choice, seen, text = (str(form.get(name, "")).replace("\r\n", "\n") for name in ("choice", "seen", "text"))
        return await run_in_threadpool(self._decide, request, choice, seen, text)

    def problem(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return self._page("problem", error.status_code, waits=0, message=error.detail)
        return self._page("problem", 404 if isinstance(error, UsageError) else 500, waits=0, message=str(error))

    def _decide(self, request: Request, choice: str, seen: str, text: str) -> Response:
        run = self._run(request)
        try:
            detached.decide(run, choice, seen, text)
        except LoopwrightError as error:
            return self.run(request, str(error), text)
        return self._go_to(f"/runs/{run.id}")

    def _run(self, request: Request) -> Run:
        run = self.shelf.journal.run(request.path_params["run"])
        if run.repo != self.shelf.repo:
            raise UsageError(f"Run {run.id} belongs to another repository.", "Start `loopwright ui` there.")
        return reading.as_it_stands(self.shelf.journal, run)

    def _as_they_stand(self, runs: list[Run]) -> list[Run]:
        return [reading.as_it_stands(self.shelf.journal, run) for run in runs]

    def _costs(self, request: Request) -> costs.Costs:
        return costs.report(self.repo, int(_number(request.query_params.get("days", 30), 1, 366)))

    def _page(self, name: str, status: int = 200, waits: int | None = None, **values: Any) -> Response:
        waits = self.shelf.count(reading.WAITING) if waits is None else waits
        around = {"page": name, "home": self.home, "repo": self.repo.root.name, "waits": waits, "now": time.time()}
        around["out_of_date"] = self.news.warning
        self.news.read_soon()
        return HTMLResponse(TEMPLATES.get_template(f"{name}.html").render(around | values), status)

    def _go_to(self, path: str) -> Response:
        return RedirectResponse(self.home + path, 303)


def _number(given: Any, least: float = 0, most: float = 1e12) -> float:
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not least <= number <= most:
        raise HTTPException(400, f"That should be a number from {least:,.0f} to {most:,.0f}.")
    return number
