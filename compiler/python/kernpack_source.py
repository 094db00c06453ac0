"""Imports a manifest's Python source, and tells which files that reads."""

import importlib
import importlib.util
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType


def is_project_file(path: str) -> bool:
    installed = [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parent)]
    installed += [sysconfig.get_path(key) for key in ("stdlib", "platstdlib", "purelib")]
    real = Path(path).resolve()
    return real.is_file() and not any(real.is_relative_to(Path(f).resolve()) for f in installed)


def import_source(source: Path) -> ModuleType:
    """Imports the file so that it finds its neighbours, and its package if it is in one."""
    root, parts = source.parent, [source.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    # An installed package has modules with names like `random`, which must hide nothing.
    if is_project_file(str(source)):
        sys.path[:0] = [str(root), str(source.parent)]
    else:
        sys.path += [str(root), str(source.parent)]
    if len(parts) > 1:
        importlib.import_module(".".join(parts[:-1]))
    name = ".".join(parts)
    spec = importlib.util.spec_from_file_location(name, source)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def imported_project_files() -> set[str]:
    files = (vars(loaded).get("__file__") for loaded in list(sys.modules.values()) if loaded)
    return {os.path.abspath(f) for f in files if isinstance(f, str) and is_project_file(f)}
