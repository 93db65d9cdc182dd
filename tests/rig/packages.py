"""Small wheels, for tests that install packages with no network."""

import zipfile


def wheel(folder, name, version, requires=(), source=None):
    """A package of one module, which has its `VERSION`."""
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {line}\n" for line in requires)
    files = {
        f"{name}.py": source or f"VERSION = {version!r}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for inside, text in files.items():
            archive.writestr(inside, text)
    return path


def offer(folder, monkeypatch):
    """Make the wheels in `folder` all that uv can find."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = folder / "uv.toml"
    settings.write_text(
        f"no-index = true\nfind-links = [{str(folder)!r}]\ncache-dir = {str(folder / 'cache')!r}\n"
    )
    monkeypatch.setenv("UV_CONFIG_FILE", str(settings))
    return folder
