"""Send one message to one entry of `notify`. An address is a secret, so no error repeats it."""

import json
import os
import re
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError

from loopwright.core import machine, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import plain

VARIABLE = re.compile(r"\$\{?(\w+)\}?")
# @everyone, Slack's <!here>, Teams' <at>, Google Chat's <users/all>, and what a service would turn into them.
MENTION = re.compile(r"@(?=\S)|<(?=[!@#]|/?at\b|users/)|&(?=#|lt\b|commat\b)|\](?=\(\s*<?[!@#])", re.I)
TIMEOUT = 15


def without_mentions(text: str) -> str:
    """A zero-width space leaves each readable, and pings nobody."""
    return MENTION.sub("\\g<0>\u200b", plain(text))


def name_of(entry: str, position: int) -> str:
    return entry if VARIABLE.fullmatch(entry) else f"entry {position + 1} of `notify`"


def address_of(entry: str) -> str:
    if named := VARIABLE.fullmatch(entry):
        machine.load_env_file()
        if not (entry := os.environ.get(named[1], "").strip()):
            raise LoopwrightError("it is not set.", f"Export it, or add `{named[1]}=URL` to {machine.env_file()}.")
    redact.remember([entry])
    return entry


def send(entry: str, title: str, body: str, is_alert: bool) -> None:
    address, title, body = address_of(entry), without_mentions(title), without_mentions(body)
    import apprise

    kind, services = apprise.NotifyType.WARNING if is_alert else apprise.NotifyType.INFO, apprise.Apprise()
    if services.add(address):
        for service in services:
            if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # the service would cut it short, or refuse it
                service.overflow_mode = apprise.OverflowMode.SPLIT
        if not services.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
            raise LoopwrightError("the service did not take it.", "Try the address with `apprise -vv -b test URL`.")
    elif address.lower().startswith(("http://", "https://")):
        _post(address, {"title": title, "message": body, "type": kind.value, "text": f"{title}\n{body}"})
    else:
        raise LoopwrightError("it is no URL that Apprise knows.", "Use a webhook's https:// URL, or an Apprise URL.")


class _NoRedirect(request.HTTPRedirectHandler):
    """A redirected POST arrives as a GET, without the message, and would count as sent."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def _post(address: str, payload: dict[str, str]) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "Loopwright"}
    try:
        posted = request.Request(address, json.dumps(payload).encode(), headers)
        request.build_opener(_NoRedirect).open(posted, timeout=TIMEOUT).close()
    except HTTPError as error:
        raise LoopwrightError(f"the server answered HTTP {error.code}.") from None
    except (OSError, HTTPException, ValueError):
        raise LoopwrightError("the server could not be reached.", "Check the URL and the network.") from None
