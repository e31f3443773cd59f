#!/bin/sh
# Asks over D-Bus who is here, and who gave the last voice command.
# For the system service: examples/who_is_here.sh --system
set -eu
bus=${1:---user}
kinfolk="org.kinfolk.Identity1 /org/kinfolk/Identity1 org.kinfolk.Identity1"

busctl "$bus" --json=short get-property $kinfolk Present
busctl "$bus" --json=short call $kinfolk WhoCommanded s ""
