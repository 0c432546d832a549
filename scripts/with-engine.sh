#!/bin/sh
# Runs a command against a private Docker engine, whose data is kept in .tools/docker. It needs root.
# The engine and the command get a network namespace of their own, with no way out, so the host's network is left
# alone. With --online they stay in the host's, and the engine makes no bridge and no firewall rule: that is for builds.
set -eu
home="$(cd "$(dirname "$0")/.." && pwd)/.tools/docker"
case $1 in
--online) options="--bridge=none --iptables=false --ip-forward=false --ip-masq=false" ;;
--inside) options= && ip link set lo up ;;
*) exec unshare --net sh "$0" --inside "$@" ;;
esac
shift

mkdir -p "$home"
exec 9>"$home/lock"
flock 9
run=$(mktemp -d) # A socket's path must be short.
echo '{}' >"$run/daemon.json"
rm -rf "$home/data/network" # Or the bridges of a run that was killed would be made again, perhaps on the host.
# shellcheck disable=SC2086
setsid dockerd --config-file "$run/daemon.json" --data-root "$home/data" --exec-root "$run/exec" --pidfile "$run/pid" \
    -H "unix://$run/docker.sock" $options >"$home/log" 2>&1 &
engine=$!
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
export DOCKER_HOST="unix://$run/docker.sock" DOCKER_BUILDKIT=0 TAPPROOF_TEST_ENGINE=1

empty() {
    docker ps -aq | xargs -r docker rm -fv
    docker volume ls -q | xargs -r docker volume rm
}
stop() {
    empty >/dev/null 2>&1 || true
    kill "$engine" 2>/dev/null && wait "$engine" || true
    umount "$run"/exec/netns/* 2>/dev/null || true
    rm -rf "$run"
}
trap stop EXIT
trap 'exit 130' INT TERM

until docker version >/dev/null 2>&1; do
    kill -0 "$engine" 2>/dev/null || { tail "$home/log" >&2 && exit 1; }
    sleep 0.2
done
empty >/dev/null
"$@" 9>&-
