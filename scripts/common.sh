# Sourced by the other scripts: installs what is missing, and builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(build-essential cmake pkg-config libarchive-dev libbz2-dev libcsv-dev
    libdeflate-dev libfast-float-dev libgif-dev libinih-dev libjansson-dev libjpeg-dev liblzma-dev libpng-dev
    libpopt-dev libisal-dev libtiff-dev libutf8proc-dev libwebp-dev libxxhash-dev libzstd-dev
    libexpat1-dev libhdf5-dev liblzf-dev libyaml-dev python3-pip zlib1g-dev)
PYTHON_PACKAGES=(python3-dev python3-venv)
# Without CCACHE_DEPEND, ccache misses a change to the host's side of an `#ifdef __CUDA_ARCH__`.
WITH_CCACHE=(-DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache
    "-DCMAKE_CUDA_COMPILER_LAUNCHER=env;CCACHE_DEPEND=1;ccache")

need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; assuming you have the likes of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) != *"ok installed"* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_python [REQUIREMENTS VENV]
need_python() {
    local requirements=${1:-requirements-dev.txt} venv=${2:-.venv}
    if ! cmp -s "$requirements" "$venv/installed.txt"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install -q -r "$requirements"
        cp "$requirements" "$venv/installed.txt"
    fi
}

# Debian has no Arrow C++, so its libraries and headers come from pyarrow's wheel.
need_arrow() {
    local wanted
    wanted=$(grep -oE 'pyarrow==[0-9.]+' pyproject.toml)
    [[ ! -d build-arrow/${wanted/==/-}.dist-info ]] || return 0
    rm -rf build-arrow
    python3 -m pip install -q --disable-pip-version-check --no-compile --only-binary :all: \
        --python-version 3.11 --target build-arrow "$wanted" 2>/dev/null ||
        echo "$wanted could not be downloaded, so Parquet and Arrow files will not be read." >&2
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
    need_arrow
    cmake -S . -B "$1" --no-warn-unused-cli -DCMAKE_RULE_MESSAGES=OFF \
        -DCMAKE_TARGET_MESSAGES=OFF "${@:3}" >/dev/null
    echo "Building in $1"
    cmake --build "$1" --target "$2" --parallel "$(nproc)"
}
