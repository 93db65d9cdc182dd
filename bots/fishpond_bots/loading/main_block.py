"""Finding a file's `__main__` block, however its guard is spelled, and switching it off."""

import ast

# What a file's `__name__` reads as when its block is left out. The module goes by this name too.
OTHER_NAME = "fishpond_bot"


def split(tree: ast.Module) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The statements that always run, and those that run only in a script. It takes `tree` apart."""
    # As in IS_MAIN = __name__ == "__main__", or a function that returns that.
    senses: dict[str, int] = {}
    names = {"__name__"}
    for node in tree.body:
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            senses[target.id] = _sense(node.value, senses, names)
            if isinstance(node.value, ast.Name) and node.value.id in names:
                names.add(target.id)
        elif isinstance(node, ast.FunctionDef) and isinstance(last := node.body[-1], ast.Return):
            senses[node.name] = _sense(last.value, senses, names)
    block: list[ast.stmt] = []

    class Splitter(ast.NodeTransformer):
        def visit_If(self, node: ast.If) -> object:
            if (sense := _sense(node.test, senses, names)) > 0:
                block.extend(node.body)
                node.body = []
            elif sense < 0:
                block.extend(node.orelse)
                node.orelse = []
            return self.generic_visit(node)

        def visit_Expr(self, node: ast.Expr) -> object:
            # As in __name__ == "__main__" and main()
            test = node.value.test if isinstance(node.value, ast.IfExp) else node.value
            if _sense(test, senses, names):
                block.append(node)
                return None
            return node

        def visit_match_case(self, node: ast.match_case) -> object:
            if _mentions(node.pattern, {"__main__"}):
                block.extend(node.body)
                node.body = []
            return self.generic_visit(node)

    Splitter().visit(tree)
    return tree.body, block


def switch_off(tree: ast.AST) -> None:
    """Make every test for being a script fail.

    The module's real name stays `__main__`, so that pickles and process pools find its classes and
    functions just as they do under `python FILE`.
    """
    kept: set[ast.AST] = set()
    # An outer node is met before those in it.
    for node in ast.walk(tree):
        if node in kept:
            continue
        if isinstance(node, ast.Name) and node.id == "__name__" and isinstance(node.ctx, ast.Load):
            node.id = "__fishpond_name__"
        elif isinstance(node, ast.Compare) and _mentions(node, {"__module__"}):
            # cls.__module__ == __name__ asks where a class was defined.
            kept.update(ast.walk(node))
        elif isinstance(node, ast.Compare) and _mentions(node, {"__name__"}):
            # As in globals()["__name__"] == "__main__".
            direct = any(isinstance(part, ast.Name) and part.id == "__name__" for part in ast.walk(node))
            for part in ast.walk(node):
                if not direct and isinstance(part, ast.Constant) and part.value == "__main__":
                    part.value = OTHER_NAME


def _sense(test: ast.expr | None, senses: dict[str, int], names: set[str]) -> int:
    """1 for a test that holds in a script, -1 for one that fails there, and 0 for any other."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return -_sense(operand, senses, names)
        case ast.BoolOp(values=values):
            return next(filter(None, (_sense(value, senses, names) for value in values)), 0)
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)):
            return senses.get(name, 0)
        case ast.Compare() | ast.Call(func=ast.Attribute(attr="startswith" | "endswith" | "__eq__")):
            if _mentions(test, names) and _mentions(test, {"__main__", "main__", "__main", "main"}):
                negated = isinstance(test, ast.Compare) and type(test.ops[0]) in _NEGATIONS
                return -1 if negated else 1
    return 0


_NEGATIONS = (ast.NotEq, ast.NotIn, ast.IsNot)


def _mentions(node: ast.AST, words: set[str]) -> bool:
    for part in ast.walk(node):
        match part:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
                if word in words:
                    return True
    return False
