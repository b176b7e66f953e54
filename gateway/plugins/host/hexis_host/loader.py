"""Imports a plugin, and says where it went wrong."""

from __future__ import annotations

import importlib
import json
import shlex
import sys
import traceback
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType


class Source:
    """The plugin's modules as they were first loaded. A process that replaces a crashed one gets
    the same version, whatever has been saved since."""

    def __init__(self, file: Path, kept: Path) -> None:
        self._file, self._kept = file, kept
        self._folder = file.parent
        self._modules: dict[str, str] = json.loads(kept.read_text() or "{}")
        self._is_first = not self._modules

    def load(self) -> ModuleType:
        folder, modules = self._folder, self._modules

        class Loader(machinery.SourceFileLoader):
            def get_code(self, fullname: str | None) -> CodeType:
                if self.path not in modules:
                    # Latin-1 keeps every byte, and Python then decodes them as it always does.
                    modules[self.path] = Path(self.path).read_bytes().decode("latin-1")
                source = modules[self.path].encode("latin-1")
                return compile(source, self.path, "exec", dont_inherit=True)

        def finder(path: str) -> machinery.FileFinder:
            if not Path(path).is_relative_to(folder):
                raise ImportError(path)
            native = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
            return machinery.FileFinder(path, native, (Loader, [".py"]))

        sys.path_hooks.insert(0, finder)
        # Last, so that a plugin called `calendar` can import the library's.
        sys.path.append(str(folder))
        package = sys.modules["plugins"] = ModuleType("plugins")
        package.__path__ = [str(folder.parent)]
        return importlib.import_module(f"plugins.{folder.name}.{self._file.stem}")

    def keep(self) -> None:
        if self._is_first:
            self._kept.write_text(json.dumps(self._modules))

    def explain(self, error: BaseException) -> str:
        """The error, after the plugin's own file and line."""
        place = str(self._file)
        for frame in traceback.extract_tb(error.__traceback__):
            if Path(frame.filename).is_relative_to(self._folder):
                place = f"{frame.filename}:{frame.lineno}"
        text = str(error)
        if isinstance(error, SyntaxError) and error.filename in self._modules:
            place, text = f"{error.filename}:{error.lineno or 1}", error.msg
        if fix := self.fix(error):
            text += f". Check that this is its package's name, and run: {fix}"
        return f"{place}: {type(error).__name__}: {text}"

    def fix(self, error: BaseException) -> str | None:
        """The commands that install what the plugin could not import."""
        name = error.name if isinstance(error, ModuleNotFoundError) else None
        module = (name or "").partition(".")[0]
        if module in ("", "plugins"):
            return None
        own = self._folder.parent / ".venv"
        steps = [[str(own / "bin/pip"), "install", PACKAGES.get(module, module)]]
        if not own.exists():
            steps.insert(0, ["python3", "-m", "venv", "--system-site-packages", str(own)])
        steps.append(["hexis", "plugins", "reload"])
        return " && ".join(map(shlex.join, steps))


# Common modules whose packages have other names.
PACKAGES = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "discord": "discord.py",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "sklearn": "scikit-learn",
    "telegram": "python-telegram-bot",
    "yaml": "pyyaml",
}
