#!/bin/sh
# Builds the pod's image and serves one of this machine's phones from it, through this machine's adb server.
# The pod prints its key and the viewer's link once the phone is there. Ctrl-C stops it.
set -eu
case ${1:-} in
"" | -*)
    echo "Usage: $0 SERIAL [options of docker build]" >&2
    echo "SERIAL is as \`adb devices\` lists it. PORT sets the pod's port, 8080 by default." >&2
    exit 2
    ;;
esac
serial=$1 port=${PORT:-8080} project=$(dirname "$0")/..
shift
docker build --tag tapproof-agent --file "$project/Dockerfile.agent" "$@" "$project"

# Otherwise the container would start a server of its own, which sees no USB.
if command -v adb >/dev/null; then
    adb start-server
fi
if [ "$(uname)" = Linux ]; then
    set -- --network host tapproof-agent --host 127.0.0.1
else
    set -- --publish "127.0.0.1:$port:$port" --env ANDROID_ADB_SERVER_ADDRESS=host.docker.internal tapproof-agent
fi
for name in ANDROID_ADB_SERVER_PORT VLM_URL VLM_PROVIDER VLM_MODEL VLM_API_KEY LOCATOR_URL LOCATOR_MODEL LOCATOR_API_KEY; do
    set -- --env "$name" "$@"
done
exec docker run --rm --no-healthcheck --stop-timeout 40 --env "ADB_SERIAL=$serial" "$@" --port "$port" --wait
