#!/bin/sh
# Installs the checkout in the working directory, at its tested versions: install.sh NEW_ENVIRONMENT cpu|cuda
set -eu
case "$2" in
  cpu) backend="--torch-backend cpu" ;;
  cuda) backend="" ;;
  *) echo "The second argument is cpu or cuda." >&2 && exit 2 ;;
esac
python3 -m venv "$1"
"$1/bin/pip" install --quiet --disable-pip-version-check --constraint constraints.txt uv
# shellcheck disable=SC2086
"$1/bin/uv" pip install --quiet --python "$1/bin/python" --compile-bytecode --constraints constraints.txt $backend '.[cluster]'
