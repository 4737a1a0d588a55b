# shellcheck shell=bash
# What the tests need besides Rust. Source rust.sh first.

# Only as root on Debian or Ubuntu, as in a CI container. Anyone else is told what to install.
apt_install() {
  [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null &&
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

first_command() {
  local name
  for name in "$@"; do
    command -v "$name" && return
  done
}

find_node_packages() {
  command -v npm >/dev/null || fail "The browser tests need Node.js 20 or later, with npm."
  if [ ! end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]; then
    (cd end2end && npm ci --no-audit --no-fund)
  fi
}

# Installs Confluent's serializers, and the linter of the script that drives them, into the cache.
find_python_packages() {
  local wanted=end2end/clients/requirements.txt folder=${cache:?}/python
  if ! cmp -s "$wanted" "$folder/installed"; then
    rm -rf "$folder"
    python3 -m venv "$folder" || { apt_install python3-venv && python3 -m venv "$folder"; } ||
      fail "The gateway's tests need Python 3.10 or later, with venv (apt install python3-venv)."
    "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
    cp "$wanted" "$folder/installed"
  fi
  export COUNTERSIGN_TEST_PYTHON=$folder/bin/python
}

# The tests take a third less time in the headless shell than in the whole browser.
find_chromium() {
  local names=(chromium-headless-shell chromium chromium-browser google-chrome
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
  [ -n "${CHROMIUM:-}" ] || first_command "${names[@]}" >/dev/null ||
    apt_install chromium-headless-shell || apt_install chromium ||
    fail "The browser tests need Chromium or Chrome. Install one (apt install chromium), or set CHROMIUM to its path."
  CHROMIUM=${CHROMIUM:-$(first_command "${names[@]}")}
  export CHROMIUM
}

find_slapd() {
  local names=(slapd /usr/sbin/slapd /usr/libexec/slapd)
  [ -n "${SLAPD:-}" ] || first_command "${names[@]}" >/dev/null || apt_install slapd ||
    fail "The sign-on tests need OpenLDAP's server. Install it (apt install slapd), or set SLAPD to its path."
  SLAPD=${SLAPD:-$(first_command "${names[@]}")}
  export SLAPD
}

# Debian keeps the server's programs off PATH.
initdb_path() {
  first_command /usr/lib/postgresql/*/bin/initdb initdb
}

# Starts a server that goes away when the script ends, and sets `postgres_url`. $1 is its fsync setting.
start_postgres() {
  initdb_path >/dev/null || apt_install postgresql || use_conda postgresql postgresql ||
    fail "The tests need PostgreSQL's server. Install it: apt install postgresql, or brew install postgresql"
  postgres_bin=$(dirname "$(initdb_path)")
  postgres_folder=$(mktemp -d /tmp/countersign-postgres.XXXXXX)
  trap stop_postgres EXIT
  [ "$(id -u)" != 0 ] || chown nobody "$postgres_folder"
  as_postgres initdb --pgdata data --username tests --auth trust --encoding UTF8 --no-sync
  # A socket in its own folder, so that it needs no free port.
  as_postgres pg_ctl start --pgdata data --log log --wait \
    --options "-k $postgres_folder -c listen_addresses= -c fsync=$1 -c max_connections=500"
  # shellcheck disable=SC2034 # for the caller
  postgres_url="postgres://tests@localhost/postgres?host=$postgres_folder"
}

stop_postgres() {
  as_postgres pg_ctl stop --pgdata data --mode immediate || true
  rm -rf "$postgres_folder"
}

# PostgreSQL refuses to run as root.
as_postgres() {
  local command=("$postgres_bin/$1" "${@:2}")
  [ "$(id -u)" != 0 ] || command=(runuser -u nobody -- "${command[@]}")
  (cd "$postgres_folder" && "${command[@]}" >/dev/null)
}
