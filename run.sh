#!/usr/bin/env bash
# Installs what is missing, builds the drivers in build/, and runs pddrive with the arguments given.
# With none it solves a generated 3D problem.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/cmake/setup.sh"

build drivers
(($#)) || set -- --generate cd3d-40
exec "$root/build/EXAMPLE/pddrive" "$@"
