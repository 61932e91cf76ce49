# Sourced by the other scripts.
set -euo pipefail
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  # Node.js is often installed by other means, and Debian's npm would then conflict with it.
  case $1 in
  nodejs) command -v node >/dev/null ;;
  npm) command -v npm >/dev/null ;;
  *) [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]] ;;
  esac
}

# Installs what is missing from the named lists in scripts/packages.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: the libraries in scripts/packages must be installed already." >&2
    return
  fi
  local list package missing=()
  for list; do
    while read -r package; do
      is_installed "$package" || missing+=("$package")
    done <"$project/scripts/packages/$list.txt"
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# The linters and the browser driver. CMake installs only what the page itself needs.
install_node_tools() {
  (cd "$project" && { npm ls >/dev/null 2>&1 || npm ci --ignore-scripts --no-audit --no-fund >&2; })
}

# build FOLDER [CMAKE OPTION...]
build() {
  local folder=$project/$1
  shift
  echo "Building in $folder" >&2
  cmake -S "$project" -B "$folder" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "$@" >/dev/null &&
    cmake --build "$folder" --parallel "$(nproc)" >/dev/null
}
