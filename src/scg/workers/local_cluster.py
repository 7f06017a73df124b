"""The cluster of `--ray local`: it keeps to loopback, asks for a token, and contacts nobody."""

import os
import secrets
import site
from pathlib import Path
from typing import Any

from scg.store import cache_dir

# A sandbox ends with its worker, and removes its scratch folder unless Ray kills it first.
SPARE_SANDBOXES = {"RAY_kill_child_processes_on_worker_exit": "0"}


def seclude(folder: str) -> dict[str, str]:
    """Set the variables, before Ray is imported. Returns those that a worker restores."""
    restored = {"HOME": str(Path.home()), "SCG_CACHE_DIR": str(cache_dir().absolute())}
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        del os.environ[name]
    os.environ.update(variables(folder))
    return restored


def variables(folder: str) -> dict[str, str]:
    # Even with usage statistics off, Ray asks the metadata servers of three clouds which one it is
    # on, unless it finds a cluster's configuration in the home folder.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": folder,
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # some clusters would report that they have opted out
        # On any system this makes the node's address loopback. Otherwise Ray listens on every
        # interface, and finds its address by opening a socket towards a public one.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_enable_metrics_collection": "0",
        "RAY_worker_niceness": "0",
        **SPARE_SANDBOXES,
    }


def options(folder: str, cpus: int | None) -> dict[str, Any]:
    """For `ray.init`."""
    import loky

    return {
        "num_cpus": cpus or loky.cpu_count(),
        "num_gpus": 0,
        "resources": {"TPU": 0},  # Ray would ask a metadata server about any that it found
        "include_dashboard": False,
        "_temp_dir": folder,
    }
