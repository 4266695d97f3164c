"""`python -IS start.py MODULE ARGUMENT...` calls that module's `main`."""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    __import__(sys.argv[1], fromlist=["main"]).main(*sys.argv[2:])
