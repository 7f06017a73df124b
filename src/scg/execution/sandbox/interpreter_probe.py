"""An interpreter's own account of where its library and packages are.

Another Python runs this file with `-IS`, outside the sandbox. So it must not let `site` set up the
path, which would run the environment's `.pth` files and `sitecustomize`.
"""

import json
import os
import re
import site
import sys
import sysconfig
from typing import Any


def describe() -> dict[str, Any]:
    prefixes = [sys.base_prefix]
    sees_system = True
    environment = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.isfile(settings := os.path.join(environment, "pyvenv.cfg")):
        with open(settings, "rb") as file:
            pattern = rb"(?im)^include-system-site-packages\s*=\s*true"
            sees_system = bool(re.search(pattern, file.read()))
        prefixes.insert(0, environment)
        sys.prefix = environment  # Debian's `site` looks at it
    packages = site.getsitepackages(prefixes[:-1])
    if sees_system:
        if not os.environ.get("PYTHONNOUSERSITE"):
            packages.append(site.getusersitepackages())
        packages += site.getsitepackages([sys.base_prefix])
    extensions = [folder for folder in sys.path if folder.endswith("lib-dynload")]
    return {
        "executable": os.path.realpath(sys.executable),
        "release": sys.version_info[:3],
        "build": sys.version,
        "prefixes": prefixes,
        "library": [sysconfig.get_path("stdlib"), *extensions],
        "packages": list(filter(os.path.isdir, dict.fromkeys(packages))),
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
