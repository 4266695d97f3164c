import pytest
from engine.standing.crew import FILES, agent, calls, listing, outcomes, query, work_loop
from support.loops import Clock
from support.project import answer, finish


@pytest.fixture
def project(user):
    return user.project(FILES)


@pytest.mark.parametrize("loops", [1, 8])
def test_eight_processes_neither_overspend_nor_share_an_item(user, project, loops):
    spends_all = """echo "{\\"cost_usd\\": $LOOPWRIGHT_USD}" > "$LOOPWRIGHT_RESULT" """
    Clock(user).set("2031-01-06 12:00+00:00")
    user.env |= {"TZ": "UTC", "LOOPWRIGHT_USD_PER_DAY": "100" if loops == 1 else "2.5"}
    for n in range(loops):
        found = listing(project, *(f"l{n}i{item}" for item in range(5)), file=f"items{n}")
        limits = {"usd": 1, "usd_per_day": 2.5 if loops == 1 else 100}
        work_loop(project, f"l{n}", discover=found, maker=agent(user, spends_all), parallel=2, limits=limits)
    racers = [project.start("run", f"l{n % loops}") for n in range(8)]
    assert {finish(racer).code for racer in racers} - {0} == {4}
    assert 2 <= query(user, "SELECT SUM(cost_usd) FROM calls")[0][0] <= 2.5
    assert len(calls(user)) == len(set(calls(user)))
    assert query(user, "SELECT item FROM runs GROUP BY item HAVING COUNT(*) > 1") == []


@pytest.mark.parametrize(
    ("limits", "said", "still", "lifted"),
    [
        ({"usd_per_day": 1.25}, "80% used", "2031-01-06 23:00", "2031-01-07 00:01"),
        ({"usd_per_month": 1.25}, "This month", "2031-01-31 23:00", "2031-02-01 00:01"),
        ({"open": 1}, "limits.open", "2031-03-01 12:00", None),
    ],
)
def test_a_limit_leaves_items_waiting_until_it_lifts(user, project, limits, said, still, lifted):
    clock, maker = Clock(user), agent(user, answer(cost_usd=1))
    clock.set("2031-01-06 12:00+09:00")
    work_loop(project, discover=listing(project, "a", "b"), maker=maker, limits=limits, timezone="Asia/Tokyo")
    first = project.run("run", "--json")
    assert (first.code, outcomes(first), said in first.err) == (4, {"a": "verified"}, True)
    clock.set(f"{still}+09:00")
    assert (project.run("run").code, calls(user)) == (4, ["a"])
    clock.set(f"{lifted}+09:00") if lifted else project.run("enable", "work")
    assert outcomes(project.run("run", "--json")) == {"b": "verified"}


def test_no_run_starts_past_stop_at(user, project):
    clock = Clock(user)
    clock.set("2031-01-06 06:00+09:00")
    later = float((clock.folder / "offset").read_text()) + 7200
    maker = agent(user, f"echo {later} > {clock.folder}/draft; mv {clock.folder}/draft {clock.folder}/offset")
    keys = {"limits": {"stop_at": "07:00"}, "timezone": "Asia/Tokyo", "sandbox": "off"}
    work_loop(project, discover=listing(project, "a", "b"), maker=maker, **keys)
    done = project.run("run", "--json", "--wait")
    assert (done.code, outcomes(done), "stop_at" in done.err) == (4, {"a": "verified"}, True)


def test_a_usage_limit_pauses_every_loop_of_its_provider_and_costs_nothing(user, project):
    clock, limited = Clock(user), answer(usage_limit={"resets_at": None})
    maker = agent(user, answer(cost_usd=0.5), b=f"! mkdir {user.spy}/limit || {limited}")
    work_loop(project, "one", discover=listing(project, "a", "b"), maker=maker)
    work_loop(project, "two", discover=listing(project, "c", file="others"), maker=maker)
    paused = project.run("run", "--json")
    assert (paused.code, outcomes(paused), calls(user)) == (4, {"a": "verified", "b": "limit"}, ["a", "b"])
    assert (paused[1]["attempts"], paused[1]["cost_usd"]) == (0, 0)
    assert query(user, "SELECT wake_at FROM loops") == [(paused[1]["resets_at"],)] * 2
    clock.set(paused[1]["resets_at"] + 1)
    assert outcomes(project.run("run", "--json")) == {"b": "verified", "c": "verified"}


def test_an_agent_known_to_report_no_cost_fills_parallel(user, project):
    meet = f"touch {user.spy}/at-$n; until [ $(ls {user.spy} | grep -c at-) = 2 ]; do sleep 0.1; done"
    keys = {"maker": agent(user, meet, a="true"), "parallel": 2, "limits": {"usd_per_day": 5, "time": "4m"}}
    work_loop(project, discover=listing(project, "a", "b", "c", b=["a"], c=["a"]), **keys)
    assert set(outcomes(project.run("run", "--json")).values()) == {"verified"}
    assert query(user, "SELECT SUM(reserved_usd) <= 5 FROM calls JOIN runs ON id = run WHERE title != 'job-a'") == [
        (1,)
    ]
