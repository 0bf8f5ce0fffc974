# Says which lines of some files run, as LCOV. It adds a call before each of their statements as they are imported,
# which slows nothing else down, and works beside a project's own tracer.
import builtins
import importlib.machinery
import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
_files = os.environ.get("GH_FACTORY_COVER", "").split("\n")
_plain = importlib.machinery.SourceFileLoader.get_code
_seen = set()


def _report(file, lines, count):
    text = "SF:%s\n%s" % (file, "".join("DA:%d,%d\n" % (line, count) for line in lines))
    report = os.open(os.path.join(_here, "..", "reports", "python.lcov"), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(report, text.encode())
    os.close(report)


def _ran(file, line, last):
    if (file, line) not in _seen:
        _seen.add((file, line))
        try:
            _report(file, range(line, last + 1), 1)
        except Exception:  # A test may have taken the file system away.
            _seen.discard((file, line))


def _instrument(source, path, file):
    import ast

    tree, lines = ast.parse(source, path), []
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            statements, marked = getattr(node, field, None), []
            if not isinstance(statements, list):
                continue
            for statement in statements:
                # These two have to stay first.
                is_text = isinstance(statement, ast.Expr) and type(statement.value).__name__ in ("Constant", "Str")
                if not is_text and getattr(statement, "module", None) != "__future__":
                    inner = getattr(statement, "body", None) or [case.pattern for case in getattr(statement, "cases", [])]
                    last = max(inner[0].lineno - 1, statement.lineno) if inner else getattr(statement, "end_lineno", statement.lineno)
                    call = ast.parse("__gh_factory_ran__(%r, %d, %d)" % (file, statement.lineno, last)).body[0]
                    marked.append(ast.increment_lineno(call, statement.lineno - 1))
                    lines.extend(range(statement.lineno, last + 1))
                marked.append(statement)
            statements[:] = marked
    _report(file, lines, 0)
    return compile(tree, path, "exec", dont_inherit=True)


def _get_code(loader, name):
    path = loader.get_filename(name)
    for file in _files:
        # An installed copy is the same code.
        if os.path.basename(file) == os.path.basename(path) and loader.get_data(file) == loader.get_data(path):
            return _instrument(loader.get_data(path), path, file)
    return _plain(loader, name)


def _trace(frame, event, _):
    if frame.f_code.co_filename in (sys.argv[0], _script):
        _ran(_script, frame.f_lineno, frame.f_lineno)
        return _trace


# A file that is started as a program is not imported, so it has to be traced.
_script = os.path.abspath(getattr(sys, "argv", [""])[0])
if _script in _files:
    sys.settrace(_trace)

builtins.__gh_factory_ran__ = _ran
importlib.machinery.SourceFileLoader.get_code = _get_code

# This file hides any other of its name.
_other = importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if os.path.abspath(p) != _here])
if _other:
    exec(_other.loader.get_code(__name__), {"__name__": __name__, "__file__": _other.origin})
