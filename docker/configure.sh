#!/bin/sh
# Writes .env for compose.yaml: where the workspace is, who owns it, and new passwords.
set -eu
workspace=${1:?Usage: configure.sh WORKSPACE}
env=$(dirname "$0")/.env
if [ -e "$env" ]; then
  echo "$env exists, and the database knows its password. Edit that file instead." >&2
  exit 1
fi

mkdir -p "$workspace"
user=$(id -u):$(id -g)
if [ "$(id -u)" = 0 ]; then
  user=1000:1000
  echo "The containers do not run as root. Give them the workspace: chown -R $user $workspace" >&2
fi
secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
umask 077
cat >"$env" <<END
TULKKI_FOLDER='$(cd "$workspace" && pwd)'
TULKKI_USER=$user
TULKKI_PORT=8080
POSTGRES_PASSWORD=$(secret)
REDIS_PASSWORD=$(secret)
# Which worker trains: no-gpu, or nvidia.
COMPOSE_PROFILES=no-gpu
END
