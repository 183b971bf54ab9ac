# Sourced by the other scripts: installs what is missing, and keeps .venv up to date with the source.
# shellcheck shell=bash
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Takes pairs: a Debian package, and a command that succeeds when it is not needed.
need() {
    local missing=()
    while (($#)); do
        eval "$2" >/dev/null 2>&1 || missing+=("$1")
        shift 2
    done
    ((${#missing[@]})) || return 0
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${sudo[0]:-env}" >/dev/null; then
        echo "Install these first (the names are Debian's): ${missing[*]}" >&2
        exit 2
    fi
    echo "Installing ${missing[*]}" >&2
    ${sudo[@]+"${sudo[@]}"} apt-get update -qq >&2 </dev/null
    ${sudo[@]+"${sudo[@]}"} env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null </dev/null
}

need_build_tools() {
    need build-essential 'command -v cc && command -v c++' \
        cmake 'command -v cmake' \
        ninja-build 'command -v ninja' \
        pkg-config 'command -v pkg-config' \
        libyaml-dev 'pkg-config --exists yaml-0.1' \
        python3-venv 'python3 -c "import ensurepip"'
}

# Takes the extras to install with the package, such as "test".
install_package() {
    local stamp=$venv/installed-${1:-plain}
    local sources=("$root"/{CMakeLists.txt,pyproject.toml,cmake,devices,include,lib,bindings})
    if [[ -e $stamp && -z $(find "${sources[@]}" -type f ! -name '*.pyc' -newer "$stamp" -print -quit) ]]; then
        return 0
    fi
    need_build_tools
    echo "Building gpuperf into $venv" >&2
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$root${1:+[$1]}" >&2 </dev/null
    touch "$stamp" "$venv/installed-plain"
}

# Locales with a decimal comma, kept out of the system's own folder. Without their sources, the tests skip.
make_locales() {
    mkdir -p "$root/build/locale"
    for name in de_DE.UTF-8 tr_TR.ISO-8859-9; do
        [[ -e $root/build/locale/$name ]] || localedef -i "${name%.*}" -f "${name#*.}" "$root/build/locale/$name" 2>/dev/null || true
    done
}
