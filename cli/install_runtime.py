"""Install ONNX Runtime's library into the cache folder where onnxarray looks for it.

The library comes from its makers' wheel. pip fetches that, so its settings for indexes and
proxies apply. A release is installed whole or not at all.
"""

# This file must stand alone and import only the standard library, so that it can be embedded.

from __future__ import annotations

import argparse
import fnmatch
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

OLDEST = "1.22"
LIBRARY = re.compile(r"(lib)?onnxruntime(\.\d+)*\.(so|dylib|dll)(\.\d+)*")
COMPANIONS = ("*onnxruntime_providers_*", "LICENSE", "Privacy.md", "ThirdPartyNotices.txt")


class InstallError(Exception):
    """A failure whose message is all that the user needs."""


def cache_folder() -> Path:
    """Return the folder that src/runtime/dynamic/search.rs searches."""
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "onnxarray"


def download(requirement: str, folder: Path) -> Path:
    """Fetch the wheel for this platform into an empty folder."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    options = ["--no-deps", "--only-binary=:all:", "--dest", str(folder)]
    if subprocess.run([*pip, *options, requirement], check=False).returncode != 0:
        raise InstallError(f"pip could not download {requirement}")
    return next(folder.glob("*.whl"))


def unpack(wheel: Path, folder: Path) -> None:
    """Copy the C library, its plug-ins and its notices from a wheel into a new folder."""
    folder.mkdir()
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.namelist():
            name = PurePosixPath(member).name
            if LIBRARY.fullmatch(name) or any(fnmatch.fnmatch(name, glob) for glob in COMPANIONS):
                with archive.open(member) as source, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
    if not any(LIBRARY.fullmatch(path.name) for path in folder.iterdir()):
        raise InstallError(f"{wheel.name} holds no C library")


def install(version: str | None) -> Path:
    """Install a release, by default the newest, and return its folder."""
    requirement = f"onnxruntime>={OLDEST}" + (f",=={version}" if version else "")
    cache = cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    # The search skips hidden folders, so it sees a release only after the final rename.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=cache) as scratch:
        wheel = download(requirement, Path(scratch))
        draft = Path(scratch, "new")
        unpack(wheel, draft)
        release = cache / f"onnxruntime-{wheel.name.split('-')[1]}"
        if release.exists():  # Installing again repairs a damaged copy.
            release.rename(Path(scratch, "old"))
        draft.rename(release)
    return release


def supported_version(text: str) -> str:
    """Check the value of --version."""
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a version such as 1.22.1")
    if [*map(int, text.split("."))] < [*map(int, OLDEST.split("."))]:
        raise argparse.ArgumentTypeError(f"onnxarray needs {OLDEST} or later, not {text}")
    return text


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", type=supported_version, help="the release (default: newest)")
    version = parser.parse_args().version
    try:
        release = install(version)
    except (InstallError, OSError, zipfile.BadZipFile, zlib.error) as error:
        sys.exit(f"cannot install ONNX Runtime: {error}")
    print(f"Installed ONNX Runtime in {release}")


if __name__ == "__main__":
    main()
