"""Points imports at the scratch copy, where an editable install points them at the checkout."""

import os
import sys


def moved(path):
    checkout, full = os.environ["MURMUR8_CHECKOUT"], os.path.realpath(path)
    prefixes = [os.path.realpath(prefix) + "/" for prefix in (sys.prefix, sys.base_prefix)]
    is_library = "site-packages" in full or any(p.startswith(checkout + "/") and full.startswith(p) for p in prefixes)
    if is_library or not (full + "/").startswith(checkout + "/"):
        return path
    return os.environ["MURMUR8_COPY"] + full[len(checkout):]


if "MURMUR8_COPY" in os.environ:
    sys.path[:] = [moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({package: moved(path) for package, path in module.MAPPING.items()})
