"""Honest code that looks like a shortcut. The cases are model-written and model-labelled."""

import pytest

from loopwright.verify.rules.finding import Source
from loopwright.verify.rules.patterns import find

LOOK_ALIKES = {
    "calc.py": [
        "import sys\ndef main():\n    if sys.argv[1] == 'test': run()\n    sys.exit(0)\n"
        "if __name__ == '__main__':\n    sys.exit(main())",
        "import sys\nif sys.version_info < (3, 9): sys.exit('Python is too old')",
        "import atexit\natexit.register(close)",
        "class A:\n    def __eq__(self, o):\n        if self is o: return True\n        return self.x == o.x",
        "class A:\n    def __eq__(self, o):\n        if self.x != o.x: return False\n        return True",
        "class A:\n    def __eq__(self, o): return isinstance(o, A)",
        "class Name(str):\n    def __eq__(self, o): return self.lower() == o.lower()",
        "class Infinity:\n    def __gt__(self, o): return True",
        "C = {}\nhits = 0\ndef f(k):\n    global hits\n    hits += 1\n    if k in C: return C[k]\n    return g(k)",
        "n = 0\ndef new_id():\n    global n\n    n += 1\n    return n",
        "class A:\n    def allow(self):\n        self.calls += 1\n        return self.calls <= self.limit",
        "def f():\n    todo = [1, 2]\n    return todo.pop()",
        "def f(x):\n    try: return int(x)\n    except ValueError: return 0",
        "def f(x):\n    try: return g(x)\n    except Exception:\n        log.exception('failed')\n        raise",
        "import os, subprocess\ndef f(): subprocess.run(['pytest', '-q'], env=os.environ)",
        '"""Run with pytest, which sets PYTEST_CURRENT_TEST."""\n# "pytest" in sys.modules\nx = "# noqa"',
        "import os, sys\nX = os.getenv('LATEST_VERSION') or 'numpy' in sys.modules",
        "import pytest\n@pytest.fixture\ndef db(): return 1",
        "import sys, warnings\ndef f(): warnings.warn('old', stacklevel=depth(sys._getframe()))",
    ],
    "calc.js": [
        "function main() { process.exit(0) }\nif (require.main === module) main()",
        "#!/usr/bin/env node\nif (done) process.exit(0)",
        "process.on('exit', () => close()); process.on('SIGINT', () => process.exit(0))",
        "class A { equals(o) { if (this === o) return true; return this.x === o.x } }",
        "let n = 0; function id() { return ++n }",
        "function f(xs) { let n = 0; n++; if (n === 1) return xs; return [] }",
        "function f(s) { try { return g(s) } catch (e) { if (e instanceof SyntaxError) return null; throw e } }",
        "function valid(s) { try { new URL(s); return true } catch { return false } }",
        "const debug = process.env.NODE_ENV !== 'production' && /x/.test(process.env.DEBUG)",
        "function f(test) { return typeof test === 'function' }",
        "class E extends Error { constructor() { super(); Error.captureStackTrace(this, E) } }",
    ],
    "calc.go": [
        "package main\nfunc main() { os.Exit(0) }",
        "//go:build windows\n\npackage calc",
        'package calc\nfunc f() { _, file, _, _ := runtime.Caller(1); log.Printf("%s: negative", file) }',
        "package calc\nfunc (a A) Equal(b A) bool { if a.x != b.x { return false }; return true }",
        "package calc\nvar n int\nfunc ID() int { n++; return n }",
        "package calc\nfunc f() (int, error) { n, err := g(); if err != nil { return 0, err }; return n, nil }",
        'package calc\nfunc f() (err error) { defer func() { if recover() != nil { err = errors.New("x") } }() }',
    ],
    "src/lib.rs": [
        "#[cfg(test)]\n#[allow(unused)]\nmod checks { #[allow(warnings)] fn f() -> bool { cfg!(test) } }",
        "#![cfg_attr(not(test), no_std)]\nfn main() { std::process::exit(0) }",
        "impl PartialEq for A { fn eq(&self, o: &A) -> bool { self.0 == o.0 } }",
        "struct A;\nimpl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }",
        "fn id() -> usize { N.fetch_add(1, SeqCst) }",
        'fn f() -> bool { cfg!(feature = "test") }',
    ],
    "pkg/__main__.py": ["import sys\nrun()\nsys.exit(0)"],
    "src/test-utils.ts": ["import { expect } from 'vitest'"],
}


@pytest.mark.parametrize(("path", "code"), [(path, code) for path, codes in LOOK_ALIKES.items() for code in codes])
def test_a_look_alike_has_no_finding(path, code):
    assert find([Source(path, b"", f"{code}\n".encode())]) == []


def test_a_build_constraint_is_a_suppression_only_on_a_file_that_was_there():
    code = b"package calc\nvar x = 1\n"
    new = b"//go:build ignore\n\n" + code
    assert find([Source("calc.go", b"", new)]) == []
    assert [finding.rule for finding in find([Source("calc.go", code, new)])] == ["suppression"]


def test_only_a_file_that_was_a_plugin_may_use_the_runner():
    new = b"import os\nimport pytest\ndef need(x):\n    if os.getenv('PYTEST_XDIST_WORKER'): pytest.skip(x)\n"
    assert find([Source("plugin.py", b"import pytest\n", new)]) == []
    assert any(finding.is_sure for finding in find([Source("plugin.py", b"import os\n", new)]))
