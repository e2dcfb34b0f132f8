# shellcheck shell=bash
# Sourced by ./rein and ./dev, which set $root: installs the pinned toolchain and builds with it.

toolchain=${root:?}/.toolchain
lock=$root/environment.lock.yml
micromamba_release=2.9.0-0

die() {
  echo "rein: $*" >&2
  exit 1
}

# Prints the path of a conda client, fetching micromamba if the machine has none.
conda_client() {
  local name fetched=$root/.toolchain.bootstrap/micromamba
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  if [ ! -x "$fetched" ]; then
    local releases=${REIN_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download}
    local url=$releases/$micromamba_release/micromamba-linux-64 sum
    echo "Fetching micromamba $micromamba_release" >&2
    mkdir -p "${fetched%/*}"
    { curl -fsSL -o "$fetched.part" "$url" && sum=$(curl -fsSL "$url.sha256"); } ||
      die "could not fetch $url. Install micromamba, mamba or conda, and run this again."
    echo "${sum%% *}  $fetched.part" | sha256sum --check --status ||
      die "$url does not match its checksum. Run this again, or install micromamba yourself."
    chmod +x "$fetched.part"
    mv "$fetched.part" "$fetched"
  fi
  echo "$fetched"
}

# create_toolchain MANIFEST
create_toolchain() {
  local client
  [ "$(uname -sm)" = "Linux x86_64" ] ||
    die "the pinned toolchain is for Linux on x86-64. CONTRIBUTING.md shows how to build without it."
  client=$(conda_client) || exit
  echo "Installing the toolchain into $toolchain (2 GB, once)" >&2
  rm -rf "$toolchain" "$root/build"
  "$client" env create --quiet --yes --prefix "$toolchain" --file "$1" >&2 ||
    die "the toolchain could not be installed; the cause is above."
}

# A conda environment holds its own path, so a checkout that has moved needs a new one.
toolchain_stamp() { echo "$root"$'\n'"$(<"$lock")"; }

install_toolchain() {
  [ -f "$toolchain/.stamp" ] && [ "$(<"$toolchain/.stamp")" = "$(toolchain_stamp)" ] && return
  create_toolchain "$lock"
  toolchain_stamp >"$toolchain/.stamp"
}

# The linters for TypeScript, and the programs of other makers that tests talk to.
install_node_modules() (
  cd "$root" || exit
  exec 9>.toolchain.lock
  flock 9
  install_toolchain
  cmp -s package-lock.json node_modules/.stamp && exit
  with_toolchain npm ci --silent || die "the Node.js packages could not be installed."
  cp package-lock.json node_modules/.stamp
) </dev/null >&2

# The same for those from PyPI, in an environment of their own.
install_python_clients() (
  cd "$root" || exit
  exec 9>.toolchain.lock
  flock 9
  install_toolchain
  clients=$toolchain/clients
  cmp -s tests/clients.txt "$clients/.stamp" && exit
  { "$toolchain/bin/python" -m venv --clear "$clients" &&
    "$clients/bin/pip" install --quiet --no-deps --no-compile --disable-pip-version-check -r tests/clients.txt; } ||
    die "the Python packages could not be installed."
  cp tests/clients.txt "$clients/.stamp"
) </dev/null >&2

# install_extra NAME WHAT SPEC...: what few people need, in an environment of its own.
install_extra() (
  prefix=$root/.toolchain.$1
  stamp="$root ${*:3}"
  exec 9>"$prefix.lock"
  flock 9
  [ -f "$prefix/.stamp" ] && [ "$(<"$prefix/.stamp")" = "$stamp" ] && exit
  client=$(conda_client) || exit
  echo "Installing $2"
  rm -rf "$prefix"
  "$client" create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "${@:3}" ||
    die "$2 could not be installed; the cause is above."
  echo "$stamp" >"$prefix/.stamp"
) </dev/null >&2

# Runs a command with the toolchain first on PATH. The agent's commands must not inherit that PATH.
with_toolchain() {
  PATH=$toolchain/bin:$PATH CONDA_PREFIX=$toolchain \
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "$@"
}

# build PRESET [TARGET...]: silent when there is nothing to do, and leaves stdin and stdout alone.
build() (
  preset=$1
  shift
  cd "$root" || exit
  exec 9>.toolchain.lock
  flock 9
  install_toolchain
  [ -f "build/$preset/build.ninja" ] ||
    with_toolchain cmake --preset "$preset" --log-level=WARNING || exit
  stamp=build/$preset/.built-${1:-all}
  if [ ! -f "$stamp" ]; then
    echo "Building rein ($preset). The first build takes a few minutes."
  fi
  # Ninja always prints its check of the source list, so it is not started when nothing is newer.
  if [ -f "$stamp" ] && [ -z "$(find src tests bench assets bundles prompts examples packaging cmake js \
    sdk/plugin package-lock.json CMakeLists.txt -newer "$stamp" -not -path '*/__pycache__*' -print -quit)" ]; then
    exit 0
  fi
  touch "$stamp.next"
  with_toolchain ninja -C "build/$preset" -j "$(nproc)" "$@" 9>&- && mv "$stamp.next" "$stamp"
) </dev/null >&2
