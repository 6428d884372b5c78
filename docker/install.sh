#!/bin/sh
# The image's install steps: Tulkki, Celery and fairseq, in a new virtual environment at the given path.
set -eu
venv=${1:?Usage: install.sh FOLDER}
source=$(cd "$(dirname "$0")/.." && pwd)

"${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet --constraint "$source/constraints.txt" "${source}[cluster]"

# fairseq goes in now, because the finished image has no compiler for its first use.
requirement=$(mktemp)
trap 'rm -f "$requirement"' EXIT
"$venv/bin/python" -P -c 'from tulkki.models.fairseq import SHA256, VERSION
print(f"fairseq=={VERSION} --hash=sha256:{SHA256}")' >"$requirement"
"$venv/bin/pip" install --quiet --no-deps --no-binary=fairseq --require-hashes --requirement "$requirement"
