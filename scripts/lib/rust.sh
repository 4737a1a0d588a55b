# shellcheck shell=bash
# Finds a Rust that can build Countersign, and puts it first on PATH.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/countersign"

fail() {
  echo "error: $*" >&2
  exit 1
}

rust_is_recent() {
  local minor
  minor=$(rustc --version 2>/dev/null | cut -d. -f2) && [ "${minor:-0}" -ge 95 ]
}

rust_has_wasm() {
  rust_is_recent && [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]
}

# Installs conda-forge packages once, into a folder of the cache, and puts them on PATH.
use_conda() {
  local folder="$cache/$1"
  shift
  if [ ! -e "$folder/.complete" ]; then
    command -v micromamba >/dev/null || return 1
    echo "Installing $* into $folder" >&2
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@" >&2 || return 1
    touch "$folder/.complete"
  fi
  PATH="$folder/bin:$PATH"
}

# Fails only if Rust cannot be had at all. Ask `rust_has_wasm` afterwards for the rest.
find_rust() {
  if ! rust_has_wasm && ! use_conda rust-1.96.0 rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0; then
    rust_is_recent || fail "Countersign needs Rust 1.95 or later. Install rustup, or run: rustup update"
    if command -v rustup >/dev/null; then
      rustup target add wasm32-unknown-unknown || true
    fi
  fi
  command -v cc >/dev/null ||
    fail "Countersign needs a C compiler. Install build-essential, or on macOS run: xcode-select --install"
}
