# PyInstaller's recipe. build.py runs it, once the kernels and icons are in build/parts.
import sys
from pathlib import Path

import contents
import notices
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from fitscope import __version__

HERE = Path(SPECPATH)
PARTS = HERE.parent / "build" / "parts"

modules = [name for package in contents.HIDDEN_PACKAGES for name in collect_submodules(package)]
data = [file for package in contents.DATA_PACKAGES for file in collect_data_files(package)]
found = Analysis(
    [HERE / "launch.py"],
    hiddenimports=["kernel_cache", *modules],
    datas=[(PARTS / "kernels", "kernels"), *data],
    excludes=contents.EXCLUDED_MODULES,
)
files = contents.needed(found.binaries + found.datas)
sources = [source for _, source, _ in found.scripts + found.pure + files]
(PARTS / "NOTICES.txt").write_text(notices.notices(sources), encoding="utf-8")

options = {}
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")[:3]), 0)
    facts = {"ProductName": "fitscope", "FileDescription": "fitscope", "ProductVersion": __version__}
    strings = info.StringFileInfo([info.StringTable("040904B0", [info.StringStruct(*fact) for fact in facts.items()])])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])
    options = {
        "icon": str(PARTS / "fitscope.ico"),
        "version": info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [strings, language]),
    }

# On Windows a program either has a console or cannot print to one, so there are two. build.py renames the second.
consoles = {"fitscope": False, "console": True} if sys.platform == "win32" else {"fitscope": sys.platform != "darwin"}
code = PYZ(found.pure)
programs = [
    EXE(code, found.scripts, name=name, console=console, exclude_binaries=True, **options)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, files, name="fitscope")

if sys.platform == "darwin":
    kind = {
        "CFBundleTypeName": "fitscope project",
        "CFBundleTypeExtensions": ["fitscope"],
        "CFBundleTypeRole": "Editor",
    }
    BUNDLE(
        folder,
        [("NOTICES.txt", str(PARTS / "NOTICES.txt"), "DATA")],
        name="fitscope.app",
        icon=str(PARTS / "fitscope.icns"),
        version=__version__,
        info_plist={"CFBundleDocumentTypes": [kind]},
    )
