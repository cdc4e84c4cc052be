#!/usr/bin/env bash
# Usage: tools/test_core.sh noble|oldest|newest [TEST...]
# Runs tests that need no ROS on other library versions, in an environment that is removed afterwards.
set -euo pipefail
cd "$(dirname "$0")/.."
run=$1
shift
env=$(mktemp -d)
trap 'rm -rf "$env"' EXIT

# Usage: environment VERSION   With that Python from the PATH or pyenv, or else from conda-forge.
environment() {
  PYENV_VERSION=$1 "python$1" -m venv "$env" 2> /dev/null && return
  micromamba create --yes --quiet --prefix "$env/python" --channel conda-forge "python=$1" &&
    "$env/python/bin/python" -m venv "$env" && return
  echo "The $run run needs Python $1: put python$1 with venv on the PATH, or install it with pyenv, or install micromamba" >&2
  exit 1
}
declared() { grep -oP '^ +"\K[\w.-]+>=[^"]+' setup.py; }

case $run in
  noble)
    environment 3.12
    requirements=(-r tools/requirements-noble.txt -r tools/requirements-robot.txt)
    ;;
  oldest)
    environment 3.10
    # The first release of each, or for `>=4.5.4` the build 4.5.4.60.
    mapfile -t requirements < <(declared | sed -E 's/,.*//; s/>=([0-9]+)$/>=\1.0/; s/>=([0-9]+\.[0-9]+)$/>=\1.0/; s/>=(.*)/==\1.*/')
    requirements+=(hypothesis matplotlib pytest)
    ;;
  newest)
    python3 -m venv "$env"
    mapfile -t requirements < <(declared)
    requirements+=(hypothesis matplotlib pytest)
    ;;
  *) sed -n 2p "$0" >&2; exit 2 ;;
esac

"$env/bin/pip" install --disable-pip-version-check --quiet "${requirements[@]}"
echo "Core tests, $run: $("$env/bin/python" -V)" $("$env/bin/pip" freeze | grep -iE '^(numba|numpy|opencv|rosbags|coverage)')
# A background job ignores SIGINT, and so would the commands whose Ctrl-C is tested.
env --default-signal=INT PATH="$env/bin:$PATH" PYTHONPATH="$PWD" NUMBA_CACHE_DIR="$env/kernels" \
  python -m pytest -q -p no:cacheprovider --basetemp "$env/tmp" --ignore test/nodes --ignore test/launch "$@"
