"""Every Python that a check starts loads this, however old. Coverage tools skip code with a name such as <this>."""

import os
import sys

if sys.hexversion >= 0x03080000:
    with open(os.path.join(os.path.dirname(__file__), "loopwright_site.py"), "rb") as file:
        exec(compile(file.read(), "<loopwright>", "exec"), {"HERE": os.path.dirname(__file__)})
