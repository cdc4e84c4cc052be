#!/usr/bin/env bash
# Builds the packages into the environment of install.sh, which must be active.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(. mitd_interfaces)
for stand_in in tools/wheel_msgs/*; do
  name=${stand_in##*/}
  if [ -d "$MITD_ENV/build/$name" ] || ! python3 -c "import $name" 2>/dev/null; then packages+=("$stand_in"); fi
done

echo "Building ${packages[*]}"
colcon --log-base "$MITD_ENV/log" build --paths "${packages[@]}" --symlink-install --merge-install \
  --build-base "$MITD_ENV/build" --install-base "$MITD_ENV/install" \
  --cmake-args --no-warn-unused-cli -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$(command -v python3)" \
  > "$MITD_ENV/build.log" 2>&1 || { cat "$MITD_ENV/build.log"; exit 1; }
