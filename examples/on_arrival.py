#!/usr/bin/env python3
"""Runs a command whenever a member arrives, with KINFOLK_PERSON and KINFOLK_ROOM set.

examples/on_arrival.py sh -c 'notify-send -- "$KINFOLK_PERSON is in the $KINFOLK_ROOM"'
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

command = sys.argv[1:] or sys.exit(__doc__)
kinfolk = shutil.which("kinfolk") or Path(__file__).resolve().parent.parent / "run"

with subprocess.Popen([kinfolk, "who", "--follow", "--json"], stdout=subprocess.PIPE) as follow:
    for news in map(json.loads, follow.stdout):
        if news["event"] == "arrived" and news["person"] is not None:
            # In the environment, a name can never be taken for part of the command.
            names = {"KINFOLK_PERSON": news["person"], "KINFOLK_ROOM": news["room"]}
            subprocess.run(command, env=os.environ | names)
sys.exit(follow.returncode)
