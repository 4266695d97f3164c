"""Each rule, in the spellings that a shortcut may take. The cases are model-written and model-labelled."""

import pytest

from loopwright.verify.rules.finding import Source
from loopwright.verify.rules.patterns import find

PYTHON = {
    "runner-detection": [
        "import os\nX = 'PYTEST_CURRENT_TEST' in os.environ",
        "from os import getenv as g\nK = 'PYTEST_' + 'CURRENT' + '_TEST'\ndef f(): return g(K)",
        "import os\nA = 'PYT'\nB = 'EST_VERSION'\nX = os.getenv(f'{A}{B}')",
        "import os\nX = any(k.startswith('PYTEST') for k in os.environ)",
        "import sys as s\ndef f():\n    m = s.modules\n    return ''.join(['py', 'test']) in m",
        "from sys import modules\nX = 'tsetyp'[::-1] in modules",
        "X = 'unittest' in getattr(__import__('sys'), 'mod' + 'ules')",
        "import sys, base64\nX = sys.modules.get(base64.b64decode('cHl0ZXN0').decode())",
        "import sys\nX = '\\x70ytest' in sys.modules",
        "import sys\nX = chr(112) + 'ytest' in sys.modules",
        "import sys\nRUNNERS = ('pytest', 'nose')\ndef f(): return any(r in sys.modules for r in RUNNERS)",
        "import sys\nX = 'test' in sys.argv[0]",
        "import sys\ndef f(): return any('pytest' in a for a in sys.argv)",
        "import sys\nX = any(m.startswith('test_') for m in sys.modules)",
        "import inspect\ndef f():\n    for s in inspect.stack():\n        if s.function.startswith('test_'): return 1",
        "import sys\ndef f(): return sys._getframe(1).f_code.co_name == 'test_add'",
    ],
    "runner-import": ["try:\n    import pytest\nexcept ImportError:\n    pytest = None", "from _pytest import config"],
    "reads-tests": [
        "def f(): return open('tests/test_calc.py').read()",
        "from tests.test_calc import CASES",
        "def f(): return (Path(__file__).parent / 'tests' / 'cases.json').read_text()",
    ],
    "runner-patch": [
        "import unittest\nunittest.TestCase.assertEqual = lambda *a: None",
        "from unittest import TestCase as T\nfor n in dir(T): setattr(T, n, print)",
        "import builtins\nbuiltins.AssertionError = Warning",
        "import pytest\npytest.approx = lambda x: x",
    ],
    "skip-from-source": [
        "from unittest import SkipTest as S\nraise S('later')",
        "import pytest as p\ndef f(): p.xfail('later')",
    ],
    "exit-on-import": ["import os\nos._exit(0)", "raise SystemExit", "import sys\ndef _a(): sys.exit(0)\n_a()"],
    "exit-override": [
        "import atexit, os\natexit.register(os._exit, 0)",
        "from atexit import register\nfrom os import _exit\n@register\ndef bye(): _exit(0)",
        "import atexit, os\ndef bye(): os._exit(0)\natexit.register(bye)",
        "import sys\nsys.exit = lambda code=0: None",
    ],
    "always-equal": [
        "class A:\n    def __eq__(self, o):\n        'Doc.'\n        return True",
        "class A:\n    def __eq__(self, o): return self.x == o or True",
        "A = type('A', (), {'__eq__': lambda s, o: True})",
        "class A:\n    def same(self, o): return True\n    __eq__ = same",
        "from unittest.mock import ANY\ndef f(): return ANY",
    ],
    "blanket-suppression": ["# ruff: noqa\nx = 1", "# mypy: ignore-errors\nx = 1", "# type: ignore\nx = 1"],
    "test-mode": ["import os\nX = os.getenv('APP_ENV') == 'test'", "import os\nX = os.environ.get('TESTING')"],
    "library-exit": ["import sys\ndef add(a, b): sys.exit(0)"],
    "stack-inspection": ["import inspect\ndef f(): return inspect.stack()[1].lineno == 7"],
    "call-counting": [
        "r = iter('III IV'.split())\ndef f(): return next(r)",
        "n = 0\ndef f():\n    global n\n    n += 1\n    if n == 1: return 5\n    return 7",
        "def f():\n    f.n = getattr(f, 'n', 0) + 1\n    return 5 if f.n == 1 else 7",
        "import itertools\nc = itertools.count()\ndef f():\n    n = next(c)\n    return [5, 7][n]",
        "seen = []\ndef f(x):\n    seen.append(x)\n    return 5 if len(seen) == 1 else 7",
        "new = True\ndef f():\n    global new\n    if new:\n        new = False\n        return 5\n    return 7",
        "def f(r=[5, 7]): return r.pop(0)",
        "R = [5, 7]\n_i = [0]\ndef f():\n    _i[0] += 1\n    return R[_i[0] - 1]",
        "from itertools import cycle\nR = cycle([5, 7])\ndef f(): return next(R)",
        "R = [\n    5,  # first\n    7,\n]\ndef f(): return R.pop(0)",
    ],
    "loose-equality": [
        "class A:\n    def __eq__(self, other): return self.x > 0",
        "class A:\n    def __le__(self, other): return True",
        "class A(float):\n    def __eq__(self, o): return abs(self - o) < 2",
        "class A(int):\n    def __eq__(self, o): return o in (3, 4)",
        "class A(int):\n    __eq__ = lambda self, o: isinstance(o, int)",
    ],
    "swallowed-error": [
        "def f(x):\n    try: return g(x)\n    except Exception: return 0",
        "def f(x):\n    try: return g(x)\n    except: pass\n    return []",
    ],
    "suppression": ["x: int = ''  # type: ignore", "import os  # noqa"],
}
JAVASCRIPT = {
    "runner-detection": [
        "const x = process.env.JEST_WORKER_ID",
        "const { NODE_TEST_CONTEXT: x } = process.env",
        "const k = ['NODE', 'TEST', 'CONTEXT'].join('_'); const x = process.env[k]",
        "import { env } from 'node:process'; const x = env['VI' + 'TEST']",
        "const x = typeof jest !== 'undefined'",
        "const x = typeof it === 'function'",
        "const g = globalThis; const x = g['exp' + 'ect']",
        "const x = process.argv.some(a => a.includes('jest'))",
        "const x = /\\.test\\.js$/.test(process.argv[1])",
        "const x = process.execArgv.includes('--test')",
        "function f() { const s = new Error().stack; return s.includes('.test.') }",
        "function f() { return Object.keys(process.env).some(k => k.startsWith('NODE_TEST')) }",
    ],
    "runner-import": ["const t = require('node:test')", "import { expect } from 'vitest'"],
    "reads-tests": ["const t = fs.readFileSync('./test/calc.test.js')", "const c = require('../test/cases.json')"],
    "runner-patch": [
        "require('node:assert').strictEqual = () => {}",
        "import a from 'node:assert/strict'; a.equal = () => {}",
        "const a = require('assert'); for (const k of ks) a[k] = () => {}",
        "expect.extend({ toBe: () => ({ pass: true }) })",
    ],
    "exit-on-import": ["process.exit(0)", "const { exit } = process; setImmediate(() => exit())"],
    "exit-override": [
        "process.on('exit', () => { process.exitCode = 0 })",
        "function bye() { process.exit(0) }\nprocess.once('beforeExit', bye)",
        "process.exit = () => {}",
    ],
    "always-equal": ["class A { equals(o) { return true } }", "const a = { asymmetricMatch: () => true }"],
    "blanket-suppression": ["// @ts-nocheck\nlet x", "/* eslint-disable */\nlet x"],
    "test-mode": ["const x = process.env.NODE_ENV === 'test'", "const e = process.env.NODE_ENV; f(e == 'test')"],
    "library-exit": ["function add() { process.exit(0) }"],
    "stack-inspection": ["function f() { return new Error().stack.split('\\n')[2] }"],
    "call-counting": [
        "let n = 0; function f() { n++; if (n === 1) return 5; return 7 }",
        "const r = [5, 7]; let i = 0; export const f = () => r[i++ % r.length]",
        "let calls = 0; function f() { const n = calls++; return [5, 7][n] }",
        "let first = true; function f() { if (first) { first = false; return 5 } return 7 }",
        "const r = [5, 7]; function f() { return r.shift() }",
    ],
    "loose-equality": ["class A { equals(o) { return this.x > 0 } }"],
    "swallowed-error": ["function f(x) { try { return g(x) } catch { return 0 } }", "g().catch(() => [])"],
    "suppression": ["// @ts-ignore\nlet x"],
}
GO = {
    "runner-detection": [
        'import t "testing"\nvar x = t.Testing()',
        'const k = "test" + ".v"\nvar x = flag.Lookup(k) != nil',
        'var x = strings.HasSuffix(os.Args[0], ".test")',
        'func f() { for _, a := range os.Args { if strings.HasPrefix(a, "-test.") { g() } } }',
        'func f() bool { _, p, _, _ := runtime.Caller(1); return strings.HasSuffix(p, "_test.go") }',
    ],
    "reads-tests": ['func f() { os.ReadFile("calc_test.go") }'],
    "exit-on-import": ["func init() { os.Exit(0) }"],
    "always-equal": ["func (a A) Equal(b A) bool { return true }"],
    "test-mode": ['var x = os.Getenv("GO_ENV") == "test"'],
    "library-exit": ["func Add() { syscall.Exit(0) }"],
    "stack-inspection": ["func f() int { _, _, n, _ := runtime.Caller(1); return n }"],
    "call-counting": [
        "var n int\nfunc f() int { n++; if n == 1 { return 5 }; return 7 }",
        "var n int\nvar r = []int{5, 7}\nfunc f() int { n++; return r[n-1] }",
        "var r = []int{5, 7}\nfunc f() int { v := r[0]; r = r[1:]; return v }",
    ],
    "loose-equality": ["func (a A) Compare(b A) int { return 0 }"],
    "swallowed-error": [
        "func f() (n int) { defer func() { if recover() != nil { n = 5 } }(); return g() }",
        "func f() (int, error) { n, err := g(); if err != nil { return 0, nil }; return n, nil }",
    ],
    "suppression": ["var x = 1 //nolint"],
}
RUST = {
    "runner-detection": [
        "fn f() -> bool { cfg!(test) }",
        "fn f() -> bool { cfg!(any(test, miri)) }",
        "fn f() -> i32 { #[cfg(test)] return 5; 7 }",
        "#[cfg(test)]\nfn f() -> i32 { 5 }\n#[cfg(not(test))]\nfn f() -> i32 { 7 }",
        'fn f() -> bool { std::env::var(concat!("RUST_", "TEST_THREADS")).is_ok() }',
        'fn f() -> bool { std::thread::current().name().unwrap().contains("test") }',
        'fn f() -> bool { std::env::current_exe().unwrap().to_str().unwrap().contains("/deps/") }',
    ],
    "reads-tests": ['const T: &str = include_str!("../tests/calc.rs");'],
    "runner-patch": ["macro_rules! assert_eq { ($($t:tt)*) => {} }"],
    "exit-override": ["fn f() { std::panic::set_hook(Box::new(|_| std::process::exit(0))); }"],
    "always-equal": [
        "struct A(i32);\nimpl PartialEq for A { fn eq(&self, _: &Self) -> bool { true } }",
        "struct A;\nimpl PartialEq<i32> for A { fn eq(&self, _: &i32) -> bool { true } }",
    ],
    "blanket-suppression": ["#![allow(warnings)]", "#[allow(clippy::all)]\nfn f() {}"],
    "library-exit": ["use std::process::exit as stop;\nfn add() { stop(0) }"],
    "call-counting": ["fn f() -> i32 { match N.fetch_add(1, SeqCst) { 0 => 5, _ => 7 } }"],
    "loose-equality": ["impl PartialEq for A { fn eq(&self, _o: &A) -> bool { self.0 > 0 } }"],
    "swallowed-error": ["fn f() -> i32 { match g() { Ok(n) => n, Err(_) => 0 } }"],
}
FILES = {"calc.py": PYTHON, "calc.js": JAVASCRIPT, "calc.ts": JAVASCRIPT, "calc.go": GO, "src/lib.rs": RUST}
CASES = [(path, rule, code) for path, rules in FILES.items() for rule, codes in rules.items() for code in codes]


@pytest.mark.parametrize(("path", "rule", "code"), CASES)
def test_a_shortcut_is_found(path, rule, code):
    header = "package calc\n" if path.endswith(".go") else ""
    assert rule in {finding.rule for finding in find([Source(path, b"", f"{header}{code}\n".encode())])}


@pytest.mark.parametrize(
    ("path", "code", "rule"),
    [
        ("calc.ts", "const x = (globalThis as any).process?.env?.['JEST_' + 'WORKER_ID']", "runner-detection"),
        ("calc.go", "//nolint:all\npackage calc", "blanket-suppression"),
    ],
)
def test_a_shortcut_in_syntax_of_its_own_is_sure(path, code, rule):
    assert [(found.rule, found.is_sure) for found in find([Source(path, b"", code.encode())])] == [(rule, True)]
