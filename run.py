"""Set AVIR up in .venv beside this file, and run it. Needs only Python 3.11 to 3.14.

python run.py demo [OPTIONS]    build a small dataset from drawn faces
python run.py test [OPTIONS]    run the tests, or give pytest these options
python run.py test --slow       run the few that it leaves out
python run.py setup             only install
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"

# For the tests: dlib's landmark model, and what Qt, PortAudio and the RealSense SDK need.
DEBIAN_TEST_PACKAGES = [
    "libdlib-data",
    "libegl1",
    "libgl1",
    "libglib2.0-0",
    "libdbus-1-3",
    "libxkbcommon0",
    "libfontconfig1",
    "fonts-dejavu-core",
    "libportaudio2",
    "libusb-1.0-0",
]


def run(*command: object, **options: object) -> None:
    if status := subprocess.call([str(part) for part in command], **options):
        sys.exit(status)


def install_debian_packages(wanted: list[str]) -> None:
    """Only as root, as in a container. Other users get dlib's model by download."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return
    wanted = wanted + ([] if importlib.util.find_spec("ensurepip") else ["python3-venv"])
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}"]
    missing = [
        name for name in wanted if subprocess.run([*query, name], capture_output=True).stdout != b"installed"
    ]
    if missing:
        print(f"Running as root, so installing Debian packages: {' '.join(missing)}", flush=True)
        quiet = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, "stdout": subprocess.DEVNULL}
        subprocess.call(["apt-get", "update"], **quiet)
        if subprocess.call(["apt-get", "install", "--yes", "--no-install-recommends", *missing], **quiet):
            print("apt could not install them. Going on without.", flush=True)


def install(extras: str) -> None:
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    installed = STAMP.read_text().split() if STAMP.exists() else []
    if project + extras in installed:
        return
    if not installed:
        print(f"Creating {VENV}", flush=True)
        run(sys.executable, "-m", "venv", VENV)
    print("Installing AVIR and its libraries", flush=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}", cwd=ROOT)
    STAMP.write_text(f"{project} {project}{extras}")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"AVIR needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    task, *arguments = sys.argv[1:] or [""]
    if task not in ("demo", "test", "setup"):
        print(__doc__)
        sys.exit(0 if task in ("-h", "--help") else 2)
    install_debian_packages([] if task == "demo" else DEBIAN_TEST_PACKAGES)
    install("" if task == "demo" else "[dev]")
    if task == "demo":
        run(PYTHON, "-m", "avir_prep", "demo", *arguments)
    elif task == "test" and arguments not in ([], ["--slow"]):
        run(PYTHON, "-m", "pytest", *arguments, cwd=ROOT)
    elif task == "test":
        pytest, which = (PYTHON, "-m", "pytest"), "slow" if arguments else "not slow"
        run(*pytest, "-m", f"{which} and not realtime", "--numprocesses=2", "--dist=loadfile", cwd=ROOT)
        run(*pytest, "-m", f"{which} and realtime", cwd=ROOT)


if __name__ == "__main__":
    main()
