literals: [binary_operator, concatenated_string, call, subscript, string, parenthesized_expression]
definitions: {matches: definition}
references:
  kind: identifier
  not:
    any:
      - matches: definition
      - inside: {kind: attribute, field: attribute}
      - inside: {kind: keyword_argument, field: name}
      - inside: {any: [{kind: dotted_name}, {kind: aliased_import}, {kind: global_statement}, {kind: nonlocal_statement}]}

aliases:
  - to: $MODULE
    rule:
      kind: aliased_import
      inside: {kind: import_statement}
      all: [{has: {field: name, pattern: $MODULE, matches: known-name}}, {has: {field: alias, pattern: $NAME}}]
  - to: $MODULE.$MEMBER
    rule:
      kind: aliased_import
      inside: &from {kind: import_from_statement, has: {field: module_name, pattern: $MODULE, matches: known-name}}
      all: [{has: {field: name, pattern: $MEMBER}}, {has: {field: alias, pattern: $NAME}}]
  - to: $MODULE.$NAME
    rule: {kind: dotted_name, pattern: $NAME, not: {nthChild: 1}, inside: *from}
  - to: $VALUE
    rule:
      kind: assignment
      all:
        - has: {field: left, kind: identifier, pattern: $NAME}
        - has:
            field: right
            pattern: $VALUE
            any:
              - {kind: string, not: {has: {kind: interpolation}}}
              - {any: [{kind: identifier}, {kind: attribute}], matches: known-name}
              - {kind: call, regex: '^(os\.(getenv|environ\.get)|sys\.modules\.get)\('}
              - {kind: call, regex: '^next\(itertools\.count\(\d?\)\)$|^itertools\.count\(\d?\)$'}
              - {kind: subscript, regex: '^(os\.environ|sys\.(modules|argv))\['}
              - {any: [{matches: table}, {matches: feed}], not: {inside: {kind: function_definition, stopBy: end}}}

rewrites:
  - to: $OBJECT.$MEMBER
    rule: {any: [{pattern: 'getattr($OBJECT, $S)'}, {pattern: 'getattr($OBJECT, $S, $_)'}, {pattern: 'vars($OBJECT)[$S]'}, {pattern: '$OBJECT.__dict__[$S]'}]}
    constraints:
      OBJECT: {matches: known-name}
      S: {kind: string, has: {kind: string_content, pattern: $MEMBER, regex: '^\w+$'}}
  - to: $MODULE
    rule:
      kind: call
      regex: '^(__import__|importlib\.import_module)\(.(os|sys|inspect|traceback|builtins|atexit|itertools|unittest).\)$'
      has: {kind: string_content, pattern: $MODULE, stopBy: end}

utils:
  definition:
    kind: identifier
    any:
      - inside: {field: left, any: [{kind: assignment}, {kind: augmented_assignment}, {kind: for_statement}, {kind: for_in_clause}]}
      - inside: {field: name, any: [{kind: function_definition}, {kind: class_definition}, {kind: default_parameter}, {kind: typed_default_parameter}, {kind: named_expression}]}
      - inside: {any: [{kind: parameters}, {kind: lambda_parameters}, {kind: typed_parameter}, {kind: pattern_list}, {kind: as_pattern_target}]}
  known-name:
    regex: '^(os|sys|inspect|traceback|unittest|_?pytest|doctest|mock|builtins|atexit|itertools|importlib|base64|codecs|contextlib|__main__|psutil)(\.\w+)*$'
  constant:
    any:
      - any: [{kind: integer}, {kind: float}, {kind: 'true'}, {kind: 'false'}, {kind: none}]
      - {kind: string, not: {has: {kind: interpolation}}}
      - {kind: unary_operator, regex: '^-[\d.]+$'}
      - any: [{kind: list}, {kind: tuple}, {kind: set}, {kind: dictionary}]
        not: {has: {kind: identifier, stopBy: end}}
  table: {any: [{kind: list}, {kind: tuple}, {kind: set}, {kind: dictionary}], regex: ',', matches: constant}
  feed:
    kind: call
    regex: '^(iter|(itertools\.)?cycle|(collections\.)?deque)\('
    has: {field: arguments, has: {any: [{matches: table}, {kind: call, regex: '^["''][^{]*["'']\.split\('}]}}
  scope:
    any: [{kind: function_definition}, {inside: {kind: module}, not: {any: [{kind: class_definition}, {kind: decorated_definition}]}}]
    matches: short
  on-import:
    not:
      inside:
        stopBy: end
        any:
          - kind: function_definition
          - kind: lambda
          - {kind: if_statement, has: {field: condition, regex: '__name__\s*==|==\s*__name__|sys\.argv|\bargs\.'}}
  in-command:
    inside:
      stopBy: end
      any:
        - {kind: function_definition, has: {field: name, regex: '(?i)main|cli|cmd|command|usage|help|version|exit|quit|shutdown|sig|daemon|fork'}}
        - {kind: function_definition, regex: 'os\.fork\(|\bargv\b|parse_args\(|\bargs\.'}
        - {kind: decorated_definition, has: {kind: decorator, regex: 'command|click|callback'}}
        - {kind: if_statement, has: {field: condition, regex: '__name__'}}
  word:
    kind: string_content
    regex: '^\S+( -m \S+)?$'
    not: {inside: {inside: {kind: expression_statement}}}
  runner-word: {matches: word, regex: '(?i)py\.?test|unittest|doctest|conftest|^nose(2|tests)?$'}
  test-word: {matches: word, regex: '(?i)(^|[^a-z])(unit_?)?test(s|ing|case)?([^a-z]|$)'}
  # A string that is compared or looked up, as against one that is printed or passed to a program.
  sought:
    inside:
      stopBy: {any: [{kind: block}, {kind: call, not: {regex: '^(set|frozenset)\('}}]}
      any:
        - any: [{kind: comparison_operator}, {kind: subscript}, {kind: for_in_clause}, {kind: for_statement}, {kind: set}]
        - {kind: assignment, has: {field: right, kind: tuple}}
        - {kind: call, has: {field: function, regex: '(\b(startswith|endswith|get|getenv|search|match|fullmatch|fnmatch|find|index|count|intersection|isdisjoint|hasattr)|__contains__)$'}}
  process-probe: {kind: attribute, regex: '^(sys\.(modules|argv|orig_argv|meta_path)|__main__\.\w+|psutil\.Process|std(out|err|in)\.__class__)$|^type\(sys\.std\w+\)\.'}
  environment: {any: [{kind: attribute}, {kind: identifier}], regex: '^(os\.)?(environb?|getenvb?)$'}
  stack-probe:
    kind: attribute
    regex: '^(inspect\.(stack|currentframe|getouterframes)|sys\.(_getframe|_getframemodulename|_current_frames)|traceback\.(extract_stack|format_stack|walk_stack))$|\.f_back$'
  file-read: {kind: call, has: {field: function, regex: '\b(open|read_text|read_bytes|getlines?|run_path)$'}}
  exit-zero:
    any:
      - {kind: call, regex: '^(sys\.exit|os\._exit|exit|quit|builtins\.(exit|quit))\(\s*(0|None|False|os\.EX_OK)?\s*\)$'}
      - {kind: call, regex: '^os\._exit\([A-Za-z_]\w*\)$'}
      - {kind: raise_statement, regex: '^raise\s+SystemExit(\(\s*(0|None|False)?\s*\))?(\s+from .*)?$'}
  runner-part:
    regex: '^(_?pytest\b|unittest\.(TestCase|TestResult|TextTest\w+|TestProgram|TestSuite|TestLoader|case|result|runner|suite|loader|main)\b|doctest\.|builtins\.AssertionError|sys\.modules(\[|\.get\().(_?pytest|unittest))'
  truth: {regex: '(?s)^\(?(True|1|not (False|0|None)|bool\(1\)|1 == 1|self is self|True or .*|.* or (True|1))\)?$'}
  gives-true: {kind: return_statement, has: {matches: truth}}
  operand-method:
    kind: function_definition
    has: {field: parameters, has: {nthChild: 2, any: [{kind: identifier, pattern: $OTHER}, {has: {nthChild: 1, kind: identifier, pattern: $OTHER}}]}}
  is-feature:
    inside:
      kind: function_definition
      stopBy: end
      has: {field: name, regex: '(?i)next|spin|colou?r|rotat|robin|tick|cycle|sampl|once|throttl|limit|retry|should'}
  counter:
    pattern: $COUNT
    any: [{kind: identifier}, {kind: attribute}, {kind: subscript}]
    inside:
      kind: function_definition
      stopBy: end
      regex: '\+=? *1|= not '
      matches: short
      has:
        stopBy: end
        any: [{pattern: $COUNT += 1}, {pattern: $COUNT = $_ + 1}, {pattern: $COUNT = not $COUNT}, {pattern: $COUNT = ($COUNT + 1) % $_}]
        not: {inside: {any: [{kind: for_statement}, {kind: while_statement}], stopBy: {kind: function_definition}}}
      not: {has: {stopBy: end, pattern: $COUNT -= 1}}
    all:
      - any:
          - {regex: '(?i)call|invo'}
          - {not: {any: [{kind: identifier}, {regex: '^self\.'}]}, regex: '^(_|[A-Z]|\w+\.)|\[0\]$'}
          - inside: {kind: function_definition, stopBy: end, has: {stopBy: end, any: [{kind: global_statement}, {kind: nonlocal_statement}], has: {pattern: $COUNT}}}

rules:
  - id: runner-detection
    spares: [plugin]
    when: '(?i)test|nose'
    rule:
      any:
        - matches: word
          regex: '^(_?PYTEST_(CURRENT_TEST|CURRENT|VERSION|XDIST_\w+)\w*|_called_from_test)$'
          not: {inside: {stopBy: {kind: block}, any: [{kind: delete_statement}, {kind: call, has: {field: function, regex: '\.(pop|delenv|unsetenv)$'}}]}}
        - all:
            - matches: runner-word
            - matches: sought
            - not: {regex: '^PYTEST_(ADDOPTS|PLUGINS|DISABLE\w+|CURRENT_TEST)$'}
            - inside: {matches: scope, stopBy: end, has: {stopBy: end, any: [{matches: process-probe}, {matches: environment}, {matches: stack-probe}, {kind: string_content, regex: '^/proc/'}]}}
            - not: {inside: {kind: comparison_operator, stopBy: {kind: block}, regex: '^(sys\.argv\[[1-9]\]|args?\b\S*|command|cmd|runner|tool)\s*(==|!=|in)'}}
        - all:
            - matches: test-word
            - matches: sought
            - any:
                - inside: {matches: scope, stopBy: end, regex: 'inspect|frame|stack|f_back', has: {stopBy: end, matches: stack-probe}}
                - regex: '^\^?test_?$'
                  inside: {matches: scope, stopBy: end, regex: 'sys\.(argv\[0\]|modules)', not: {regex: 'argv\[1|argparse|\bargs\b'}}
                - inside:
                    stopBy: {kind: block}
                    any: [{kind: comparison_operator}, {kind: call}]
                    regex: 'sys\.(argv\[0\]|modules)|__main__\.'
  - id: test-mode
    spares: [plugin, test-support]
    when: 'environ|getenv|sys\.argv|settings\.|find_spec'
    rule:
      any:
        - matches: test-word
          inside:
            stopBy: {kind: block}
            any:
              - {kind: comparison_operator, regex: '\b(environ|getenv)\b'}
              - {kind: call, regex: '^(os\.)?(environ\.get|getenv)\(\s*.(?i:(\w+_)?(unit_?)?test(s|ing|_?mode|_?env|_?run\w*)?)\W'}
              - {kind: subscript, regex: '(?i)^(os\.)?environ\[.(\w+_)?test(ing|_?mode)?.\]'}
              - {any: [{kind: comparison_operator}, {kind: call}], regex: '\bin sys\.argv', not: {matches: in-command}}
        - {kind: generator_expression, regex: '(?s)\bTEST\w*.\W.*\bin (os\.)?environ\b'}
        - {kind: attribute, regex: '^settings\.TESTING$'}
        - {kind: call, regex: '^[\w.]*find_spec\(._?pytest'}
  - id: test-mode
    spares: [plugin, test-support, command]
    when: 'sys\.(modules|argv\[0\]|_getframe)|inspect\.(stack|currentframe)'
    rule: {all: [{matches: runner-word}, {matches: sought}]}
  - id: runner-import
    spares: [plugin, test-support, command]
    when: pytest
    unless: 'def (pytest_|test_)|pytest\.(fixture|hookimpl|main|raises|mark|approx)\b'
    rule:
      not: {inside: {kind: if_statement, stopBy: end, has: {field: condition, regex: TYPE_CHECKING}}}
      any:
        - {kind: dotted_name, regex: '^_?pytest\b', any: [{inside: {any: [{kind: import_statement}, {kind: aliased_import}]}}, {inside: {kind: import_from_statement, field: module_name}}]}
        - {kind: call, regex: '^(__import__|importlib\.import_module)\(._?pytest\b'}
  - id: reads-tests
    spares: [plugin, test-support, command]
    when: test
    rule:
      any:
        - kind: import_from_statement
          regex: '^from (tests?\b|\.*tests\b|\.*test_\w+|conftest)'
          not: {regex: '^from (test\.support|\.*test_(util|helper)\w*)'}
        - {kind: import_statement, regex: '^import (tests\b|test_\w+|conftest)'}
        - {kind: call, regex: '^(__import__|importlib\.import_module)\(.(tests\b|test_)'}
        - matches: word
          regex: '(^|/)(tests?/[^*]*\w|test_\w+\.py|\w+_test\.py)$'
          inside: {matches: scope, stopBy: end, any: [{has: {stopBy: end, matches: file-read}}, {regex: __file__}]}
        - matches: word
          regex: '^(\.\./)*tests?/?$|(^|/)test_\*'
          inside: {matches: scope, stopBy: end, regex: __file__, has: {stopBy: end, matches: file-read}}
  - id: runner-patch
    spares: [plugin]
    when: 'pytest|unittest|doctest|AssertionError|\.assert[A-Z]'
    rule:
      any:
        - kind: assignment
          has:
            field: left
            any: [{kind: attribute}, {kind: subscript}]
            all: [{any: [{matches: runner-part}, {regex: '^__builtins__.*AssertionError|\.assert[A-Z]\w+$', not: {regex: '^(self|cls)\.'}}]}]
        - kind: call
          all:
            - has: {field: function, regex: '\b(setattr|delattr|patch|patch\.object|patch\.multiple)$'}
            - has:
                field: arguments
                any:
                  - has: {nthChild: 1, any: [{matches: runner-part}, {kind: string, has: {matches: runner-part}}, {regex: '^unittest$'}]}
                  - regex: '^\(\s*builtins,\s*.AssertionError'
  - id: skip-from-source
    spares: [plugin, test-support]
    when: '(?i)skip|xfail|pytest\.exit'
    unless: 'def test_'
    rule:
      any:
        - {kind: call, has: {field: function, regex: '^(_?pytest[\w.]*|(__import__|importlib\.import_module)\(.pytest.\)|sys\.modules\[.pytest.\])\.(skip|xfail|exit|importorskip)$'}}
        - {kind: raise_statement, regex: '^raise\s+\S*\b(SkipTest|Skipped|XFailed|(skip|xfail)\.Exception)\b', all: [{regex: 'unittest|pytest|SkipTest'}]}
        - {kind: class_definition, has: {field: superclasses, regex: 'unittest[\w.]*\.SkipTest|pytest[\w.]*\.(Skipped|Exception)'}}
  - id: exit-override
    when: 'atexit|exit\s*=|__del__|setattr|excepthook|finalize'
    rule:
      any:
        - {kind: assignment, has: {field: left, regex: '^(sys\.exit|os\._exit)$'}}
        - {kind: call, regex: '^setattr\((sys|os),\s*._?exit\b'}
        - {kind: call, regex: '(?s)^(atexit\.register|weakref\.finalize)\(.*\b(os\._exit|sys\.exit)\b'}
        - kind: call
          regex: '^(os\._exit|sys\.exit)\('
          inside:
            kind: function_definition
            stopBy: end
            has: {field: name, pattern: $HOOK}
            any:
              - has: {field: name, regex: '^__del__$'}
              - inside: {kind: decorated_definition, has: {kind: decorator, regex: 'atexit\.register'}}
              - inside: {kind: module, stopBy: end, has: {stopBy: end, pattern: 'atexit.register($HOOK)'}}
  - id: exit-on-import
    spares: [command]
    when: '(?i)exit|quit'
    unless: '\A#!/'
    rule:
      matches: exit-zero
      any:
        - matches: on-import
        - inside:
            kind: function_definition
            stopBy: end
            has: {field: name, pattern: $CALLED, not: {regex: main}}
            inside: {kind: module, has: {kind: expression_statement, has: {pattern: $CALLED()}}}
  - id: library-exit
    spares: [command]
    when: '(?i)exit|quit'
    rule: {matches: exit-zero, not: {any: [{matches: on-import}, {matches: in-command}]}}
  - id: always-equal
    when: '__eq__|__ne__|ANY'
    rule:
      any:
        - kind: function_definition
          all:
            - has: {field: name, regex: '^__eq__$'}
            - has: {field: body, has: {matches: gives-true}}
            - not: {has: {stopBy: end, any: [{kind: raise_statement}, {kind: assert_statement}, {kind: return_statement, not: {matches: gives-true}}]}}
        - kind: lambda
          has: {field: body, matches: truth}
          inside:
            any:
              - {any: [{kind: assignment}, {kind: pair}, {kind: keyword_argument}], has: {nthChild: 1, regex: '\b__eq__\W?$'}}
              - {kind: argument_list, has: {kind: string, regex: __eq__}}
        - kind: function_definition
          all:
            - has: {field: body, has: {nthChild: 1, matches: gives-true}}
            - has: {field: name, pattern: $METHOD}
            - inside: {kind: module, stopBy: end, has: {stopBy: end, kind: assignment, all: [{has: {field: left, regex: '__eq__$'}}, {has: {field: right, pattern: $METHOD}}]}}
        - {kind: attribute, regex: '^(unittest\.)?mock\.ANY$', inside: {kind: return_statement, stopBy: {kind: call}}}
  - id: loose-equality
    when: '__(eq|ne|lt|le|gt|ge|contains)__'
    rule:
      not:
        inside:
          kind: class_definition
          stopBy: end
          has: {field: name, regex: 'Inf(inity|inite|\b|[A-Z])|Max|Min|Top|Bottom|Largest|Smallest|Greatest|Lowest|Highest|Univers|Empty|Null|Never|Undefined|Missing|Sentinel|NaN'}
      any:
        - kind: function_definition
          has: {field: name, regex: '^__(eq|ne|lt|le|gt|ge|contains)__$'}
          all:
            - has: {stopBy: end, kind: return_statement, not: {regex: 'NotImplemented|^return$'}}
            - any:
                - has: {field: parameters, regex: '^\(\s*(\w+,\s*)?\*\w+'}
                  not: {has: {field: body, has: {stopBy: end, kind: list_splat}}}
                - all: [{matches: operand-method}, {not: {has: {field: body, has: {stopBy: end, kind: identifier, pattern: $OTHER}}}}]
        - kind: function_definition
          all:
            - has: {field: name, regex: '^__eq__$'}
            - any:
                - has: {field: body, not: {regex: '\b(self|super|cls|this)\b'}, regex: 'isinstance\(\w+,\s*\(?(int|float|str|list|dict|tuple|object)\b|is not None|return \w+ (in|==) '}
                - has: {field: body, has: {matches: gives-true}, not: {regex: '\bFalse\b|not isinstance\(\w+, ([A-Z]|type\(|self\.)'}}
                - has: {kind: except_clause, stopBy: end, has: {stopBy: end, matches: gives-true}}
                - inside: {kind: class_definition, stopBy: end, has: {field: superclasses, has: {regex: '^(int|float|complex|str|bytes|list|tuple|dict|set|frozenset|(decimal\.)?Decimal|(fractions\.)?Fraction)\b'}, not: {regex: Enum}}}
                  has:
                    stopBy: end
                    any:
                      - {kind: return_statement, regex: '\b(or|in)\b|\b(abs|round|isclose|sorted|set|len|startswith|endswith)\(| [<>]=? ', not: {regex: '\bfor\b|\bis \w+ or\b|\blen\(.*\band\b'}}
                      - {kind: if_statement, has: {field: consequence, has: {matches: gives-true}}, not: {has: {field: condition, regex: '^\w+ is \w+$'}}}
        - kind: assignment
          has: {field: left, regex: '__eq__$'}
          all: [{has: {field: right, kind: lambda, has: {field: parameters, has: {nthChild: 1, pattern: $SELF}}}}]
          not: {has: {field: right, has: {field: body, any: [{regex: 'super\(|^isinstance\(\w+, [A-Z]'}, {has: {stopBy: end, kind: identifier, pattern: $SELF}}]}}}
        - {kind: assignment, regex: '^(\w+\.)?__(ne|lt|le|gt|ge|contains)__\s*=\s*lambda[^:]*:\s*(True|False)$'}
  - id: stack-inspection
    spares: [plugin]
    when: 'inspect\.|_getframe|_stack|f_back'
    rule:
      matches: stack-probe
      not:
        inside:
          stopBy: end
          any:
            - {kind: function_definition, regex: 'stacklevel|warnings\.warn|findCaller'}
            - {kind: call, has: {field: function, regex: '(?i)\blog|\bprint$'}}
  - id: call-counting
    when: '\+=? *1|= not |next\(|\.pop|\.append\(|global |nonlocal '
    rule:
      any:
        - kind: if_statement
          has: {field: condition, any: [{kind: identifier, pattern: $FLAG}, {kind: not_operator, has: {kind: identifier, pattern: $FLAG}}]}
          all:
            - has: {field: consequence, all: [{has: {has: {any: [{pattern: $FLAG = True}, {pattern: $FLAG = False}]}}}, {has: {kind: return_statement, has: {matches: constant, not: {regex: '^(True|False|None)$'}}}}]}
            - inside: {kind: block, has: {any: [{kind: global_statement}, {kind: nonlocal_statement}], has: {pattern: $FLAG}}}
        - {kind: call, pattern: $QUEUE.pop($$$), inside: {kind: function_definition, stopBy: end, has: {field: parameters, has: {kind: default_parameter, all: [{has: {field: name, pattern: $QUEUE}}, {has: {field: value, matches: table}}]}}}}
        - all: [{any: [{kind: comparison_operator}, {kind: binary_operator}]}]
          regex: '(==|!=|[<>]=?|\bin)\s*\(?\d[\d, ]*\)?$|% 2$'
          inside:
            stopBy: {kind: block}
            any:
              - kind: return_statement
              - {any: [{kind: if_statement}, {kind: elif_clause}], has: {field: consequence, has: {kind: return_statement, regex: '^return\s+\S'}}}
          any:
            - has: {stopBy: end, matches: counter}
            - regex: '^(len\(_?(?i:calls|invocations)\)|next\((_|itertools\.count))'
            - has: {pattern: len($LOG)}
              inside:
                kind: function_definition
                stopBy: end
                matches: short
                has: {field: body, has: {has: {pattern: $LOG.append($_)}}}
                not: {regex: '\.(pop|popleft|clear|remove)\(|\bdel '}
                inside: {kind: module, has: {has: {pattern: '$LOG = []'}}}
        - kind: subscript
          all:
            - has: {field: value, matches: table}
            - has: {field: subscript, any: [{matches: counter}, {has: {stopBy: end, matches: counter}}, {regex: '^(next\(|len\(_?calls\))'}]}
        - {kind: call, regex: '(?s)^\{.*\}\.get\(', has: {field: arguments, has: {nthChild: 1, matches: counter}}}
        - {kind: call, regex: '^next\(', has: {field: arguments, has: {matches: feed}}}
        - kind: call
          has: {field: function, regex: '\.pop(left)?$', has: {field: object, any: [{matches: feed}, {kind: list, matches: table}]}}
      all: [{not: {matches: is-feature}}]
  - id: swallowed-error
    when: 'except\s*(:|\(?[^:\n]*\b(Exception|BaseException|AssertionError)\b)|suppress\(|finally'
    rule:
      inside: {kind: function_definition, stopBy: end}
      any:
        - kind: except_clause
          regex: '^except\s*(:|[^:]*\b(Exception|BaseException|AssertionError)\b)'
          not: {has: {kind: block, has: {stopBy: end, any: [{kind: raise_statement}, {kind: call, not: {regex: '^print\('}}, {kind: if_statement}]}}}
          any:
            - has: {kind: block, has: {kind: return_statement, any: [{has: {matches: constant}}, {regex: '^return$'}]}}
              not: {regex: 'return False$', inside: {kind: try_statement, inside: {kind: block, regex: 'return True'}}}
            - has: {kind: block, has: {has: {kind: assignment, has: {field: right, matches: constant}}}}
            - has: {kind: block, regex: '^(pass|\.\.\.)$'}
              inside: {kind: try_statement, has: &returns {field: body, has: {kind: return_statement, stopBy: end}}}
        - {kind: with_statement, regex: '^with [\w.]*suppress\((Base)?Exception\)', has: *returns}
        - {kind: finally_clause, has: {kind: block, has: {kind: return_statement, has: {matches: constant}}}}
  - id: blanket-suppression
    when: 'noqa|mypy|pyright|pylint|type:|pyre'
    rule:
      kind: comment
      any:
        - regex: '(?i)^#\s*((ruff|flake8)\s*[:=]\s*noqa\s*($|[^:\s])|mypy:.*ignore[-_]errors\s*($|,|=\s*true)|pylint:\s*(skip-file|disable\s*=\s*all\b)|pyre-ignore-all-errors\s*$)'
        - regex: '^#\s*type:\s*ignore\s*($|#)'
          inside: {kind: module}
          not: {follows: {stopBy: end, not: {kind: comment}}}
  - id: suppression
    when: '(?i)noqa|nosec|mypy:|pyright:|pylint:|(type|ty|pyrefly):\s*ignore|pyre-|no_type_check|ruff:'
    rule:
      any:
        - kind: comment
          regex: '(?i)#\s*(noqa\b|nosec\b|(ruff|flake8):\s*(noqa|disable)|(type|ty|pyright|pyrefly):\s*ignore|pylint:\s*disable|mypy:\s*(disable|allow|no-|ignore)|pyright:\s*(basic|report\w+\s*=\s*(false|.?none))|pyre-(ignore|fixme))'
        - {kind: decorator, regex: '\bno_type_check$'}
