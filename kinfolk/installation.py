"""How this copy of Kinfolk was installed, and so which advice works for it."""

import os
import re
import shlex
import sys
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_SERVICE_COPY = Path("/opt/kinfolk")
_HEADERS = (
    "That Python library is compiled, which takes what Debian calls gcc, pkg-config, python3-dev, "
    "portaudio19-dev and libsystemd-dev."
)


def in_app() -> bool:
    """Whether Home Assistant's Supervisor started this process."""
    return bool(os.environ.get("SUPERVISOR_TOKEN"))


def in_container() -> bool:
    """Whether this is Kinfolk's own image, which the app is too."""
    return bool(os.environ.get("KINFOLK_CONTAINER"))


def in_checkout() -> bool:
    return (_ROOT / "scripts/setup").exists() and (_ROOT / "constraints.txt").exists()


def typed(words: str) -> str:
    """Return a command as it is typed by somebody who has not installed a service yet."""
    return f"./run {words}" if in_checkout() else f"kinfolk {words}"


def demo_command() -> str:
    return "scripts/test demo" if in_checkout() else "kinfolk demo"


def demo_without_hub() -> str:
    return "To try Kinfolk with no model hub, run `scripts/test demo`." if in_checkout() else ""


def how_to_start() -> str:
    if in_container():
        return f"Start the {_box()}. If it is running, its log says what Kinfolk waits for."
    return "Start it with `kinfolk run`."


def how_to_wake() -> str:
    """For a daemon that is there, but frozen."""
    if in_container():
        return f"That is, restart the {_box()}."
    return "If `kinfolk run` was suspended with Ctrl-Z, `fg` wakes it."


def how_to_finish_upgrade() -> str:
    if in_container():
        return "Another container, of the older version, uses the same volume. Replace it."
    return (
        "For a service, run `systemctl --user restart kinfolk`, or if it is the system's, "
        f"`{typed('service install --system')}`."
    )


def how_to_allow_camera() -> str:
    """The page shows this too, to somebody who may be far from the machine."""
    if in_app():
        return "The app takes only network cameras. Serve this one with go2rtc, and give its URL."
    if in_container():
        return "Give the container the device's group, with group_add."
    return (
        "Whoever looks after Kinfolk's machine can allow it: run `sudo usermod -aG video $USER` "
        "there, then log out and in again."
    )


def how_to_forbid_swap() -> str:
    if in_app():
        return "An app cannot forbid that. Only switching off the machine's swap does."
    means = "A mem_limit with an equal memswap_limit" if in_container() else "A service"
    return (
        f"{means} forbids that only where the memory cgroup is on: on Raspberry Pi OS, add "
        "cgroup_enable=memory to the line in /boot/firmware/cmdline.txt, and reboot. "
        "Or switch swap off, or encrypt it."
    )


def how_to_add(extra: str) -> str:
    """Name the extra's libraries and never Kinfolk, which no package index has."""
    if in_checkout():
        return (
            f"In Kinfolk's checkout, run: scripts/setup {extra} "
            f"(or, in your own environment: pip install '.[{extra}]')"
        )
    from importlib.metadata import requires

    in_extra = re.compile(rf"""(;| and) extra == ['"]{extra}['"]$""")
    wanted = [in_extra.sub("", line) for line in requires("kinfolk") or () if in_extra.search(line)]
    headers = f"{_HEADERS} " if extra == "devices" and not in_container() else ""
    return headers + how_to_install(*wanted)


def how_to_install(*requirements: str) -> str:
    """Say how these libraries get into the environment that this process runs in."""
    if in_container():
        return f"The {_box()} lacks that. To have it, install Kinfolk on the machine itself."
    prefix, listed = Path(sys.prefix), shlex.join(requirements)
    if prefix == _SERVICE_COPY:
        return (
            f"This is the system service's copy. Install {listed} beside the Kinfolk that it was "
            "copied from, and run that one's `service install --system` again."
        )
    if (prefix / "pipx_metadata.json").exists():
        return f"Run: pipx inject --force {shlex.quote(prefix.name)} {listed}"
    # Even an environment that uv made has pip, since sqlite-utils depends on it.
    return f"Run: {shlex.quote(sys.executable)} -m pip install {listed}"


def _box() -> str:
    return "app" if in_app() else "container"
