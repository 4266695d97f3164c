import signal

from support import fleet
from support.ordeal import Ordeal


def test_each_item_is_delivered_once_and_in_budget_through_a_death_a_freeze_and_restarts(user, temporal):
    with fleet.serving(fleet.PostgresServer) as postgres:
        ordeal = Ordeal(user, postgres, temporal, items=5, slots=1)
        for name in "abc":
            ordeal.hold(name)
        ordeal.begin()
        for name in "abc":
            ordeal.held(name)

        ordeal.restart(postgres)
        ordeal.restart(temporal)
        takeovers = [ordeal.strike("a", signal.SIGKILL), ordeal.strike("b", signal.SIGSTOP)]
        ordeal.let_go("c")
        for takeover in takeovers:
            takeover()
        ordeal.wake("b")

        assert ordeal.judge()["launches"] == 5 + 2
