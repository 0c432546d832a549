#!/bin/sh
# Makes .venv from uv.lock and sees to it that there is a browser, and fonts for PDFs. With the argument `services`,
# also Postgres, Redis and the full Chromium for the tests. With `python`, only .venv.
# It changes nothing that is already in place.
set -eu
cd "$(dirname "$0")/.."

if uv --version >/dev/null 2>&1; then
    uv=uv
else
    uv=.tools/bin/uv
    if [ ! -x "$uv" ]; then
        echo "Installing uv into .tools"
        # Debian and Ubuntu ship Python without pip's installer, and some systems ship no Python.
        { python3 -m venv .tools && .tools/bin/pip install --quiet uv; } ||
            curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=.tools/bin sh
    fi
fi
"$uv" sync --locked --quiet
[ "${1:-}" != python ] || exit 0

has_browser() {
    .venv/bin/tapproof doctor --only browser >/dev/null 2>&1
}

if ! has_browser; then
    if [ -n "${BROWSER_PATH:-}" ]; then
        exec .venv/bin/tapproof doctor --only browser
    fi
    echo "Installing Chromium"
    if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium-headless-shell fonts-liberation >/dev/null
    else
        .venv/bin/playwright install --only-shell chromium
        has_browser || .venv/bin/playwright install-deps chromium
    fi
    .venv/bin/tapproof doctor --only browser
fi

can_apt() {
    [ "$(id -u)" = 0 ] && grep -Eqs '^ID="?(debian|ubuntu)' /etc/os-release
}

apt_install() {
    echo "Installing $*"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

has_postgres() {
    command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1
}

has_font() {
    [ -n "$(find /usr/share/fonts -name "$1" 2>/dev/null)" ]
}

if ! { has_font NotoSansArabic-Regular.ttf && has_font wqy-microhei.ttc && has_font 'Symbola*.ttf'; }; then
    fonts="fonts-noto-core fonts-wqy-microhei fonts-symbola"
    if can_apt; then
        apt_install $fonts
    elif [ "${1:-}" = services ]; then
        echo "For every script to show in PDFs, install $fonts (see docs/exports.md)." >&2
    fi
fi

if [ "${1:-}" = services ]; then
    # The tests use both. Ubuntu has neither as a package.
    for browser in chromium-headless-shell chromium; do
        if ! command -v $browser >/dev/null && can_apt && grep -qs '^ID=debian' /etc/os-release; then
            apt_install $browser
        fi
    done
    missing=
    has_postgres || missing="$missing postgresql"
    command -v redis-server >/dev/null || missing="$missing redis-server"
    if [ -n "$missing" ]; then
        if ! can_apt; then
            echo "The tests need Postgres (initdb) and redis-server on PATH." >&2
            echo "  Debian, Ubuntu: sudo apt-get install$missing" >&2
            echo "  macOS: brew install postgresql redis" >&2
            exit 1
        fi
        apt_install $missing
    fi
fi
