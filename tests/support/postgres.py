"""The `services` of a project that needs a real PostgreSQL."""

import os
import shutil
import socket
import tempfile
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def postgres(password):
    """Yield the text of a script that takes `up` or `down`. It serves user `app` on $PGPORT."""
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:
        with open(f"{folder}/password", "w") as file:
            file.write(password)
        become = ""
        if os.getuid() == 0:  # the server refuses to run as root
            shutil.chown(folder, "nobody")
            become = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
        yield f"""set -e
cd {folder}
data=data-$LOOPWRIGHT_SLOT
case $1 in
up)
    {become} initdb --no-sync --username app --auth scram-sha-256 --pwfile password $data
    {become} pg_ctl start --wait --pgdata $data --log $data.log -o "-F -h 127.0.0.1 -p $PGPORT -k ''" ;;
down)
    {become} pg_ctl stop --wait --pgdata $data --mode immediate
    rm -r $data ;;
esac
"""
