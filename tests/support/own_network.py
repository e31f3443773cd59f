"""A network of the test's own, in which any address and port can be had."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

import pytest

_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None)


@contextmanager
def own_network(*addresses):
    """Move this thread there. What it starts meanwhile stays there, and reaches nothing else."""
    before = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        if _libc.unshare(_CLONE_NEWNET):
            pytest.skip("needs root, for a network namespace")
        steps = "link set lo up\n" + "".join(f"address add {a} dev lo\n" for a in addresses)
        subprocess.run(["ip", "-batch", "-"], input=steps, text=True, check=True)
        yield
    finally:
        _libc.setns(before, _CLONE_NEWNET)
        os.close(before)


def route_multicast(address):
    """Let zeroconf work there, with this as the machine's main address."""
    subprocess.run(f"ip route replace 224.0.0.0/4 dev lo src {address}".split(), check=True)


def with_hosts(command, folder, **addresses):
    """Return the command so that it finds these names, without a change to the machine."""
    lines = [f"{address} {name}\n" for name, address in addresses.items()]
    (hosts := folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
    script = 'mount --bind "$0" /etc/hosts && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, hosts, *command]
