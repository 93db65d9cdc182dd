"""Joining a script's modules into one, so that a page asks for one file, or holds it and opens from disk.

The modules in scripts/ keep to two forms: `import { a, b } from "./name.js";` and `export` before a
`const`, `function` or `class`.
"""

import re
from importlib.resources import files

_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "\./(\w+)\.js";$', re.M)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function) (\w+))", re.M)


def bundle(entry: str) -> str:
    """Each module once, after those that it imports, and in a scope of its own."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (files(__package__) / "scripts" / f"{name}.js").read_text("utf-8")
        for _, imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = \2_js;", source))
        modules[name] = f"const {name}_js = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n"

    add(entry.removesuffix(".js"))
    return "\n".join(modules.values())
