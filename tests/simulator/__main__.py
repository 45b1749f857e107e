"""Serves the estate until Ctrl-C."""

import shlex
import threading
from contextlib import suppress

from tests.simulator.estate import ESTATE
from tests.simulator.launch import serve

print("Building and starting the simulator; the first build takes a few minutes.", flush=True)
with suppress(KeyboardInterrupt), serve(ESTATE) as simulator:
    print("In another terminal:\n")
    print("  export", *(f"{name}={shlex.quote(value)}" for name, value in simulator.login.items()))
    print("  vmlint check", shlex.join(simulator.options))
    print("\nCtrl-C stops it.", flush=True)
    threading.Event().wait()
