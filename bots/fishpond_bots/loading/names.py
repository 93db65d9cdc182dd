"""Which global names a piece of code reads and sets, and what it leads to through them.

All of a bot's modules are taken as one namespace, and an attribute as any definition of its name. That
can only make code seem to reach more than it does.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (Function, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and what is under them, but nothing inside a function, class or comprehension."""
    unseen = list(nodes)
    while unseen:
        yield (node := unseen.pop())
        if not isinstance(node, _SCOPES):
            unseen += ast.iter_child_nodes(node)


def bound(nodes: Iterable[ast.AST]) -> list[str]:
    """The names that these statements set in their own scope, once for each time."""
    names, declared = [], set()
    for node in in_scope(nodes):
        match node:
            case ast.AnnAssign(target=target, value=None):
                declared.add(target)
            case ast.Name(id=name, ctx=ast.Store()) if node not in declared:
                names.append(name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.append(name)
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                names.append(name)
            case ast.alias(name=name, asname=alias):
                names.append(alias or name.partition(".")[0])
    return names


def set_as_global(nodes: Iterable[ast.AST]) -> list[str]:
    """The names that functions among these nodes set through `global`."""
    functions = [part for node in nodes for part in ast.walk(node) if isinstance(part, Function)]
    return [name for each in functions for name in _declared_global(each) if name in bound(each.body)]


def read(node: ast.AST) -> set[str]:
    """The names that a node takes from outside itself."""
    if not isinstance(node, _SCOPES):
        parts = list(in_scope([node]))
        names = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
        return names.union(*(read(part) for part in parts if isinstance(part, _SCOPES)))
    children = list(ast.iter_child_nodes(node))
    names = set().union(*map(read, children))
    # A class's names are not seen by its methods.
    return (
        names if isinstance(node, ast.ClassDef) else names - (set(bound(children)) - _declared_global(node))
    )


def attributes(nodes: Iterable[ast.AST], context: type[ast.expr_context] = ast.Load) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {part.attr for part in parts if isinstance(part, ast.Attribute) and type(part.ctx) is context}


class Definitions:
    """What each global name and method stands for. It takes the classes apart."""

    def __init__(self, statements: Iterable[ast.stmt]) -> None:
        self._by_name: dict[str, list[ast.AST]] = defaultdict(list)
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._methods: dict[ast.AST, list[Function]] = {}
        self._methods_by_name: dict[str, list[ast.AST]] = defaultdict(list)
        for node in in_scope(statements):
            if isinstance(node, ast.ClassDef):
                self._methods[node] = [part for part in node.body if isinstance(part, Function)]
                node.body = [part for part in node.body if not isinstance(part, Function)]
                for method in self._methods[node]:
                    self._methods_by_name[method.name].append(method)
            if isinstance(node, Function | ast.ClassDef | ast.Assign | ast.AnnAssign):
                for name in bound([node]):
                    self._by_name[name].append(node)
            elif isinstance(node, ast.alias) and node.asname:
                self._aliases[node.asname].append(node.name)

    def bots(self) -> list[ast.AST]:
        """Whatever is called `choose`, and the classes that have or inherit such a method."""
        classes = [node for node in self._methods if isinstance(node, ast.ClassDef)]
        found = [node for node in classes if "choose" in bound([*node.body, *self._methods[node]])]
        for base in found:
            found += [node for node in classes if node not in found and base.name in _bases(node)]
        return [*self._by_name.get("choose", ()), *found]

    def reached(self, starts: Iterable[ast.AST], unless_named: Collection[str] = ()) -> set[ast.AST]:
        """These nodes, and the definitions that they lead to.

        A class leads to all its methods, since a library may call them, but for those in `unless_named`.
        """
        found: set[ast.AST] = set()
        named: set[str] = set()
        unseen = list(starts)
        while unseen:
            if (node := unseen.pop()) in found:
                continue
            found.add(node)
            unseen += [method for method in self._methods.get(node, ()) if method.name not in unless_named]
            names, dotted = read(node), attributes([node])
            names.update(*(self._aliases.get(name, ()) for name in list(names)))
            unseen += [each for name in names | dotted for each in self._by_name.get(name, ())]
            unseen += [each for name in dotted - named for each in self._methods_by_name.get(name, ())]
            named |= dotted
        return found


def _bases(node: ast.ClassDef) -> set[str]:
    return attributes(node.bases).union(*map(read, node.bases))


def _declared_global(scope: ast.AST) -> set[str]:
    nodes = in_scope(ast.iter_child_nodes(scope))
    return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
