"""Loads the C library, and says what to install if the system lacks one that it needs."""

import re

__all__ = ["native"]

# The -dev packages, as those have the same names in every release.
DEBIAN_PACKAGES = (
    "libarchive-dev libcsv-dev libdeflate-dev libgif-dev libinih-dev libisal-dev libjansson-dev "
    "libjpeg-dev liblzma-dev libpng-dev libpopt-dev libtiff-dev libutf8proc-dev libwebp-dev "
    "libbz2-dev libexpat1-dev liblzf-dev libxxhash-dev libyaml-dev libzstd-dev zlib1g-dev"
)

try:
    import shardvet._native as native
except ImportError as error:
    missing = re.search(r"(lib[\w.+-]+): cannot open shared object file", str(error))
    if not missing:
        raise
    raise ImportError(
        f"shardvet needs the system library {missing[1]}. On Debian or Ubuntu, run:\n"
        f"    sudo apt-get install {DEBIAN_PACKAGES}\n"
        "If that gives another version of it, build shardvet on this machine."
    ) from None
