# shellcheck shell=bash
# Enters a scratch folder, where $scratch/lmo is a new git repository of the working tree.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Clients must find the library as its users would, and not the one in the build folder.
unset LD_LIBRARY_PATH LMO_BUILD
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet lmo
git -C lmo --work-tree="$here/../.." add --all
git -C lmo -c user.name=test -c user.email=test@example.invalid commit --quiet --message snapshot
git -C lmo reset --quiet --hard

# Runs a build of quickstart.c, whose particles must reach the target's points in some order.
check_quickstart() {
    diff <("$@" | grep -o '([^)]*)' | sort) <(printf '(%s.00, %s.00)\n' 1 2 2 3 3 1)
}

needs_liblmo() {
    [[ $(objdump --private-headers "$1") =~ NEEDED\ +liblmo\.so\.1$'\n' ]]
}

set -x
