#!/usr/bin/env bash
# Install from a wheel and from a git URL, each into a fresh environment, and run the main job.
set -euo pipefail
checkout=$PWD
python=$PWD/$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
job=(eval "$checkout/sample_data/ref" "$checkout/sample_data/precise.txt" --fail-under reproj@20=80)

"$python" -m build --wheel --outdir dist "$checkout" > build.log
"$python" -m zipfile --list dist/*.whl | grep posebench_cli/py.typed
"$python" -m venv from-wheel
from-wheel/bin/pip install --quiet "$(echo dist/*.whl)[report]"
from-wheel/bin/posebench "${job[@]}" --report page.html | tail -n 1
grep --quiet 'id="images"' page.html

"$python" -m venv from-git
from-git/bin/pip install --quiet "git+file://$checkout"
from-git/bin/posebench "${job[@]}" | tail -n 1
(from-git/bin/posebench "${job[@]}" --plot figure.png 2>&1 || true) | grep --fixed-strings '".[report]"'
