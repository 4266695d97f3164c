"""The system's schedulers, one file each, in the order of preference."""

from loopwright.deliver.timers.base import Timer
from loopwright.deliver.timers.cron import Cron
from loopwright.deliver.timers.launchd import Launchd
from loopwright.deliver.timers.systemd import Systemd

TIMERS: tuple[type[Timer], ...] = (Launchd, Systemd, Cron)
