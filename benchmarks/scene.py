"""The scripted scene of the pictures: one night of the real engine with scripted agents, after a made-up month.

Every cost in it is made up, and no model is called.
"""

import os
import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import history
from support.loops import loop_file
from support.project import Project, User, answer, wait_for

from loopwright.journal.loops import LoopBook
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal

FILES = {
    ".gitignore": "__pycache__/\n",
    "shop/cart.py": '''"""What a cart costs."""

FREE_SHIPPING_FROM = 50


def subtotal(lines):
    return sum(price * quantity for price, quantity in lines)


def shipping(lines):
    return 0 if subtotal(lines) >= FREE_SHIPPING_FROM else 4.90
''',
    "shop/payment.py": "def charge(gateway, order):\n    return gateway.send(order.id, order.total)\n",
    "test_cart.py": """import unittest

from shop import cart


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(cart.subtotal([(10, 2), (5, 1)]), 25)

    def test_shipping_is_free_for_large_orders(self):
        self.assertEqual(cart.shipping([(50, 1)]), 0)
""",
    "TASKS.md": """- [ ] Count the items in a cart
- [ ] Raise the threshold for free shipping to 60
- [ ] Send an idempotency key with each charge
- [ ] Round prices for the Swiss shop
""",
}
MAKER = f"""#!/bin/sh
prompt=$(cat)
case "$LOOPWRIGHT_ATTEMPT $prompt" in
*"Export orders"*) sleep 600 ;;
*"Count the items"*)
    printf '\\n\\ndef size(lines):\\n    return sum(quantity for _, quantity in lines)\\n' >> shop/cart.py
    {answer(summary="Added `cart.size`, which sums the quantities.", cost_usd=0.21)} ;;
*"free shipping to 60"*)
    sed -i.old 's/FROM = 50/FROM = 60/' shop/cart.py; sed -i.old 's/(50, 1)/(60, 1)/' test_cart.py; rm *.old shop/*.old
    {answer(summary="Raised the threshold. The test pins the old one, so it must change too.", cost_usd=0.34)} ;;
1*"idempotency"*)
    echo GATEWAY_RETRIES=3 > .env
    {answer(summary="Turned on retries at the gateway.", cost_usd=0.42)} ;;
*"idempotency"*)
    sed -i.old 's/order.total)/order.total, idempotency_key=f"order-{{order.id}}")/' shop/payment.py; rm shop/*.old
    {answer(summary="A retried request could charge twice. The key now comes from the order id.", cost_usd=0.38)} ;;
*) {answer(blocked="Should I round each line to 0.05 CHF, or only the total?", cost_usd=0.12)} ;;
esac
"""
REVIEWER = f"#!/bin/sh\n{answer(verdict='approve', findings=[], cost_usd=0.09)}\n"
PAST = (
    "Show the delivery date in the cart",
    "Refuse a negative quantity",
    "Sort receipts by date",
    "Keep the cart for a week",
    "Trim spaces from voucher codes",
)
CHECK = "python -m unittest"


def build(folder: Path) -> Project:
    """One run is still going when it returns. End it with `loopwright stop --all`."""
    user = User(folder)
    os.environ["LOOPWRIGHT_HOME"] = str(user.state)
    project = user.project(FILES, "scripted-scene")
    for name, script in (("scripted-maker", MAKER), ("scripted-reviewer", REVIEWER)):
        (user.bin / name).write_text(script)
        (user.bin / name).chmod(0o755)
    crew = {"autonomy": "L2", "checks": [CHECK], "maker": "cmd:scripted-maker", "reviewers": ["cmd:scripted-reviewer"]}
    loop_file(project, "backlog", schedule="0 1 * * *", discover={"tasks": "TASKS.md"}, limits={"attempts": 2}, **crew)
    loop_file(project, "keep-green", schedule="1h", discover="red", **crew)
    loop_file(project, "upgrades", schedule="0 5 * * 1", discover="outdated", **crew)
    project.commit()

    journal, now, draw = Journal(), time.time(), random.Random(4)
    moments = [
        now - (day + draw.random() / 50) * history.DAY for day in range(1, 30) for _ in range(draw.randint(2, 9))
    ]
    history.fill(journal, project.path, moments, "old")
    for number, title in enumerate(PAST):
        journal.database.execute("UPDATE runs SET title = ? WHERE id = ?", [title, f"old{number}"])
    died = {"agent": "cmd:scripted-maker", "cost_usd": 1.6, "cost_basis": "reservation"}
    history.add_run(journal, project.path, "died", now - 4 * history.DAY, [died], outcome="error")
    Shelf(journal, str(project.path)).look(now - 2 * history.DAY, now - 14 * 3600)
    LoopBook(journal.database, str(project.path), "upgrades").set(last_pass=now, last_success=now - history.DAY)

    project.run("run", "keep-green")
    project.run("run", "backlog")
    project.start("goal", "Export orders as CSV", "--check", CHECK, "--maker", "cmd:scripted-maker")
    working = "SELECT 1 FROM events JOIN calls USING (run) WHERE reply IS NULL AND text LIKE '%working'"
    wait_for(lambda: journal.database.execute(working))
    return project
