# What the scripts share: the checkout's place, messages, and the system's packages.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
python=$root/.venv/bin/python

# Standard output is left to Kinfolk, whose JSON others read.
note() { printf '%s\n' "$@" >&2; }
fail() { note "$@" && exit 1; }

# Installs Debian packages, and says so first. It never removes one.
install_packages() {
    command -v apt-get >/dev/null || return 1
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID == 0)); then
        note "Installing with apt: $*"
    else
        command -v sudo >/dev/null || return 1
        note "Installing with sudo and apt: $*"
        sudo true || return 1
        apt=(sudo "${apt[@]}")
    fi
    "${apt[@]}" update >&2 || note "Going on with the package lists that could be had."
    "${apt[@]}" install --yes --no-install-recommends --no-remove "$@" >/dev/null
}

# Takes what is missing, and the packages that hold it on Debian, Fedora, Arch and openSUSE.
name_packages() {
    note "$1 Install it as root, then try again:" \
        "  Debian, Ubuntu: apt install $2" \
        "  Fedora:         dnf install $3" \
        "  Arch:           pacman -S $4" \
        "  openSUSE:       zypper install $5"
}
