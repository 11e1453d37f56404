"""What every entry point does around its work."""

import re
import sys
from collections.abc import Callable

from swmpo_ros.errors import InputError
from swmpo_ros.support.terminal import tell
from swmpo_ros.support.threads import default_to_one_thread

# As in setup.cfg, which colcon does not enforce: the least version, and the first that is too new.
VERSIONS: dict[str, tuple[str, str | None]] = {
    "numba": ("0.57", "0.69"),
    "numpy": ("1.22", None),
    "rosbags": ("0.11.9", None),
    "safetensors": ("0.4", None),
    "scipy": ("1.8", None),
}
_OTHER_PACKAGES = {"backports": "backports.zstd", "llvmlite": "numba", "ruamel": "ruamel.yaml"}
# What to do about a missing package, by a pattern for its name.
_REMEDIES = {
    "torch|pytorch_lightning|sklearn|matplotlib|jinja2|PIL": (
        'install swmpo_ros with its train extra, as in: pip install ".[train]"'
    ),
    r"rclpy|\w+_(msgs|srvs|interfaces)": "source a ROS 2 installation, or use ./run",
    "gz": "install Gazebo's Python bindings, or use ./run",
    "ray": "install it: pip install ray",
    "gymnasium": "install it: pip install gymnasium",
}


def run_program(name: str, work: Callable[[], int | None]) -> int:
    """Return the exit status. A failure that the user can mend gets one line and no traceback."""
    default_to_one_thread()
    try:
        return work() or 0
    except (InputError, OSError) as error:
        tell(f"{name}: {error}")
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        # Versions are looked up only now, which keeps a sound start quick.
        if not (remedy := _remedy(error)):
            raise
        tell(f"{name}: {remedy}")
    return 1


def _remedy(error: Exception) -> str:
    """Say what to install, if a missing or unfit package can explain an error."""
    missing = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    for names, text in _REMEDIES.items():
        if re.fullmatch(names, missing):
            return f"this needs {missing}; {text}"
    found = {package: _installed(package) for package in VERSIONS}
    # Of those that are not installed, only some commands need each.
    unfit = {
        package: f"{package} {version}" if version else f"no {package}"
        for package, version in found.items()
        if not _fits(package, version) and (version or missing)
    }
    if missing in (*_OTHER_PACKAGES, "lz4", "tqdm"):
        unfit.setdefault(_OTHER_PACKAGES.get(missing, missing), f"no {missing}")
    # numba itself refuses a numpy that is newer than it knows.
    if isinstance(error, ImportError) and str(error).startswith("Numba needs"):
        unfit.setdefault("numba", f"a numba that does not fit numpy {found['numpy']}")
    if not unfit:
        return ""
    wanted = [requirement(package) for package in unfit if package != "numpy"]
    # ROS's own messages are compiled against numpy 1.
    if "numpy" in unfit or found["numpy"].startswith("1."):
        wanted.append(requirement("numpy") + ",<2")
    words = " ".join(f'"{each}"' for each in wanted)
    return (
        f"{sys.executable} has {', '.join(unfit.values())}; run `{sys.executable} -m pip install "
        f"--upgrade {words}`, or build with `python3 -m colcon build` in an environment that fits"
    )


def requirement(package: str) -> str:
    """Return a package's name with its bounds, as pip takes them."""
    least, too_new = VERSIONS.get(package, (None, None))
    return package + (f">={least}" if least else "") + (f",<{too_new}" if too_new else "")


def _installed(package: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def _fits(package: str, version: str) -> bool:
    least, too_new = VERSIONS[package]
    return _numbers(least) <= _numbers(version) and not (
        too_new and _numbers(version) >= _numbers(too_new)
    )


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)]
