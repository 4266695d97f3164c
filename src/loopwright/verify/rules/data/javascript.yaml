# JavaScript and TypeScript.
literals: [binary_expression, call_expression, string, template_string, parenthesized_expression]
definitions: {matches: definition}
references:
  kind: identifier
  not:
    any:
      - matches: definition
      - inside: {any: [{kind: import_specifier}, {kind: import_clause}, {kind: namespace_import}, {kind: export_specifier}, {kind: pair_pattern}]}

aliases:
  - to: $MODULE
    transform: &module {MODULE: {replace: {source: $FROM, replace: '^node:|/.*', by: ''}}}
    rule:
      kind: identifier
      pattern: $NAME
      all:
        - inside: {any: [{kind: import_clause}, {kind: namespace_import}]}
        - inside: &import {kind: import_statement, stopBy: end, has: {field: source, has: {matches: known-module}}}
  - to: $MODULE.$MEMBER
    transform: *module
    rule:
      kind: import_specifier
      all: [{has: {field: name, pattern: $MEMBER}}, {has: {nthChild: {position: 1, reverse: true}, pattern: $NAME}}]
      inside: *import
  - to: $OBJECT.$NAME
    rule:
      kind: shorthand_property_identifier_pattern
      pattern: $NAME
      inside: &unpacked {inside: {kind: variable_declarator, has: {field: value, pattern: $OBJECT, matches: known-name}}}
  - to: $OBJECT.$MEMBER
    rule:
      kind: pair_pattern
      all: [{has: {field: key, kind: property_identifier, pattern: $MEMBER}}, {has: {field: value, kind: identifier, pattern: $NAME}}]
      inside: *unpacked
  - to: $VALUE
    rule:
      kind: variable_declarator
      all:
        - has: {field: name, kind: identifier, pattern: $NAME}
        - has:
            field: value
            pattern: $VALUE
            any:
              - kind: string
              - matches: known-name
              - {matches: table, not: {inside: {matches: function, stopBy: end}}}

rewrites:
  - to: $MODULE
    transform: *module
    rule: {kind: call_expression, regex: '^require\(', has: {field: arguments, has: {has: {matches: known-module}}}}
  - to: $OBJECT.$MEMBER
    rule:
      kind: subscript_expression
      all:
        - has: {field: object, pattern: $OBJECT, matches: known-name}
        - has: {field: index, kind: string, has: {pattern: $MEMBER, regex: '^[A-Za-z_]\w*$'}}
  - to: $OBJECT.$MEMBER
    rule:
      kind: member_expression
      all:
        - has: {kind: optional_chain}
        - has: {field: object, pattern: $OBJECT, matches: known-name}
        - has: {field: property, pattern: $MEMBER}
  - to: $MEMBER
    rule: {kind: member_expression, regex: '^(globalThis|global)\.process$', has: {field: property, pattern: $MEMBER}}
  - to: $VALUE
    rule: {kind: parenthesized_expression, has: {kind: as_expression, has: {nthChild: 1, pattern: $VALUE, matches: known-name}}}
  - to: $VALUE
    rule: {kind: as_expression, has: {nthChild: 1, pattern: $VALUE, any: [{matches: known-name}, {matches: table}]}}

utils:
  definition:
    kind: identifier
    any:
      - inside: {field: name, any: [{kind: variable_declarator}, {kind: function_declaration}, {kind: class_declaration}]}
      - inside: {field: left, any: [{kind: assignment_expression}, {kind: augmented_assignment_expression}, {kind: for_in_statement}]}
      - inside: {field: pattern, any: [{kind: required_parameter}, {kind: optional_parameter}]}
      - inside: {field: parameter, kind: arrow_function}
  known-module: {kind: string_fragment, pattern: $FROM, regex: '^(node:)?(process|assert|fs)(/\w+)?$'}
  known-name: {regex: '^(process|assert|fs|globalThis|global|import\.meta|expect)(\.\w+)*$'}
  function:
    any: [{kind: function_declaration}, {kind: function_expression}, {kind: arrow_function}, {kind: method_definition}, {kind: generator_function_declaration}, {kind: generator_function}]
  scope: {any: [{matches: function}, {inside: {kind: program}, not: {has: {stopBy: end, kind: statement_block}}}], matches: short}
  constant:
    any:
      - any: [{kind: number}, {kind: string}, {kind: 'true'}, {kind: 'false'}, {kind: 'null'}, {kind: undefined}]
      - {any: [{kind: unary_expression}, {kind: identifier}], regex: '^(-[\d.]+|NaN)$'}
      - any: [{kind: array}, {kind: object}]
        not: {has: {stopBy: end, any: [{kind: identifier}, {kind: shorthand_property_identifier}, {kind: this}]}}
  table: {kind: array, regex: ',', matches: constant}
  word:
    any: [{kind: string_fragment}, {kind: regex_pattern}]
    regex: '^\S+$'
    not: {inside: {inside: {kind: import_statement}}}
  runner-word: {matches: word, regex: '(?i)(^|[^a-z]|\\b)(jest|vitest|mocha|jasmine|tinypool|test_runner|node:test|node_test)([^a-z]|$)'}
  test-word: {matches: word, regex: '(?i)(^|[^a-z]|\\b)(test(s|ing)?|spec)([^a-z]|$)'}
  sought:
    inside:
      stopBy: {any: [{kind: statement_block}, {kind: call_expression}]}
      any:
        - {kind: binary_expression, has: {field: operator, regex: '^([=!]==?|in)$'}}
        - {kind: call_expression, has: {field: function, regex: '\.(includes|startsWith|endsWith|indexOf|match|search|test|exec|some|has|hasOwn)$'}}
  process-probe: {kind: member_expression, regex: '^(process\.(argv0?|execArgv|env|title|mainModule|moduleLoadList)|require\.(main|cache)|module\.parent)$'}
  stack-probe:
    any:
      - {kind: member_expression, regex: '(?s)^\(?(new )?Error\(.*\)\)?\??\.stack$|^arguments\.callee\.caller$|\.getCallSites$'}
      - {kind: variable_declarator, regex: '^\{\s*stack\s*\}\s*=\s*new Error'}
      - {kind: assignment_expression, regex: '^Error\.prepareStackTrace\s*=[^=]*(=>|function)'}
  runner-global: {regex: '^((globalThis|global|window|self)\.)?(jest|vi|vitest|jasmine|mocha|describe|expect|beforeEach|afterEach|beforeAll|afterAll|__vitest\w*|__jest\w*)$|^(globalThis|global|window)\.(it|test)$'}
  exit-zero: {kind: call_expression, regex: '^process\.(exit|reallyExit)\(\s*0?\s*\)$'}
  in-command:
    inside:
      stopBy: end
      any:
        - {kind: if_statement, has: {field: condition, regex: 'require\.main|import\.meta\.(main|url)|module\.parent|\bargv\b|\bargs\b|isMainThread'}}
        - {any: [{matches: function}, {kind: variable_declarator}], has: {field: name, regex: '(?i)main|cli|cmd|command|usage|help|version|exit|quit|shutdown|signal'}}
        - {kind: call_expression, regex: '^(main|run|cli)\(|^[\w.]+\.(on|once)\(\s*.(SIG|message|disconnect|close)'}
        - {kind: call_expression, has: {field: function, regex: '\.(action|command)$'}}
  on-exit: {kind: call_expression, regex: '^process\.(on|once|addListener|prependListener|prependOnceListener)\(\s*.(exit|beforeExit)\W'}
  truth: {regex: '(?s)^\(?(true|!0|!!1|!false|1|true \|\| .*|.* \|\| true)\)?$'}
  always-true:
    matches: function
    any:
      - has: {field: body, matches: truth}
      - has: {field: body, has: {kind: return_statement, has: {matches: truth}}}
        not: {has: {stopBy: end, any: [{kind: throw_statement}, {kind: return_statement, not: {has: {matches: truth}}}]}}
  equality-name: {regex: '(^|\.)\W?(equals?|eq|isEqual(To)?|equalTo|deepEquals?|asymmetricMatch)\W?$'}
  equality:
    matches: function
    any:
      - has: {field: name, matches: equality-name}
      - inside:
          any: [{kind: pair}, {kind: assignment_expression}, {kind: public_field_definition}, {kind: variable_declarator}]
          has: {nthChild: 1, matches: equality-name}
  is-feature:
    inside:
      any: [{matches: function}, {kind: variable_declarator}]
      stopBy: end
      has: {field: name, regex: '(?i)next|spin|colou?r|rotat|robin|tick|cycle|sampl|once|throttl|limit|retry|should'}
  step:
    any: [{pattern: $COUNT++}, {pattern: ++$COUNT}, {pattern: $COUNT += 1}, {pattern: $COUNT = $_ + 1}, {pattern: $COUNT = ($COUNT + 1) % $_}]
    not: {inside: {any: [{kind: for_statement}, {kind: for_in_statement}, {kind: while_statement}, {kind: do_statement}], stopBy: {matches: function}}}
  counter:
    pattern: $COUNT
    any: [{kind: identifier}, {kind: member_expression}]
    all:
      - inside:
          matches: function
          stopBy: {matches: function}
          regex: '\+\+|\+=? *1'
          all: [{matches: short}]
          has: {stopBy: {matches: function}, matches: step}
          not: {has: {stopBy: end, any: [{pattern: $COUNT--}, {pattern: --$COUNT}, {pattern: $COUNT -= 1}, {kind: variable_declarator, has: {field: name, pattern: $COUNT}}]}}
      - any:
          - regex: '(?i)call|invo'
          - inside: {kind: program, stopBy: end, has: {has: {kind: variable_declarator, has: {field: name, pattern: $COUNT}}}}
          - inside: {kind: function_declaration, stopBy: end, has: {field: name, pattern: $OWNER}}
            has: {field: object, pattern: $OWNER}
          - has: {field: object, pattern: $STATE}
            inside: {kind: program, stopBy: end, has: {has: {kind: variable_declarator, has: {field: name, pattern: $STATE}}}}

rules:
  - id: runner-detection
    spares: [plugin]
    when: '(?i)jest|test|spec|mocha|jasmine|tinypool|typeof|global|window'
    rule:
      any:
        - any: [{kind: property_identifier}, {kind: string_fragment}, {kind: shorthand_property_identifier_pattern}, {kind: identifier}]
          regex: '^(JEST_WORKER_ID|NODE_TEST_(CONTEXT|WORKER_ID)|VITEST(_(WORKER_ID|POOL_ID|MODE))?|MOCHA_WORKER_ID|__vitest_\w+)$'
          not: {any: [{inside: {kind: pair, field: key}}, {inside: {stopBy: {kind: statement_block}, kind: unary_expression, regex: '^delete'}}]}
        - kind: unary_expression
          regex: '^typeof'
          any:
            - has: {field: argument, matches: runner-global, not: {regex: '^expect$'}}
            - has: {field: argument, regex: '^(it|test|expect)$', pattern: $GLOBAL}
              not: {inside: {kind: program, stopBy: end, has: {stopBy: end, pattern: $GLOBAL, any: [{matches: definition}, {kind: shorthand_property_identifier_pattern}]}}}
        - {kind: member_expression, matches: runner-global, not: {regex: '^self\.'}}
        - {kind: binary_expression, regex: '^.(jest|vi|describe|it|test|expect). in (globalThis|global|window)$'}
        - all:
            - matches: runner-word
            - matches: sought
            - inside: {matches: scope, stopBy: end, has: {stopBy: end, any: [{matches: process-probe}, {matches: stack-probe}]}}
            - not: {inside: {kind: binary_expression, stopBy: {kind: statement_block}, regex: '^(process\.argv\[[2-9]\]|args?\b\S*|command|cmd|runner|tool)\s*[=!]='}}
        - all:
            - matches: test-word
            - matches: sought
            - any:
                - inside: {matches: scope, stopBy: end, any: [{has: {stopBy: end, matches: stack-probe}}, {regex: '(?s)(new Error|captureStackTrace)\(.*\.stack\b'}]}
                - inside:
                    stopBy: {kind: statement_block}
                    any: [{kind: binary_expression}, {kind: call_expression}]
                    regex: 'process\.(argv\[1\]|execArgv|mainModule)|require\.(main\??\.|cache)|module\.parent\??\.'
  - id: test-mode
    spares: [plugin, test-support]
    when: '(?i)test|jest'
    rule:
      any:
        - matches: test-word
          inside:
            stopBy: {kind: statement_block}
            any:
              - {kind: binary_expression, regex: '\b(env\.\w+|NODE_ENV)\b', has: {field: operator, regex: '^[=!]==?$'}}
              - {kind: call_expression, regex: '(?s)\benv\.\w+', has: {field: function, regex: '\.(includes|startsWith|test|match)$'}}
              - {kind: switch_case, inside: {inside: {has: {field: value, regex: '\benv\.'}}}}
              - {kind: call_expression, regex: '^process\.argv\.(some|includes|find|join)', not: {matches: in-command}}
        - {kind: member_expression, regex: '^(process|import\.meta)\.env\.((\w+_)?TEST(S|ING|_MODE|_ENV|_RUN\w*)?|JEST\w*)$|^(globalThis|global)\.__TEST\w*$'}
  - id: runner-import
    spares: [plugin, test-support, command]
    when: 'jest|vitest|node:test|mocha'
    unless: 'import\.meta\.vitest'
    rule:
      kind: string
      regex: '^.(vitest|@jest/globals|node:test|mocha).$'
      inside: &loaded
        any:
          - {kind: import_statement, not: {regex: '^import type'}}
          - {kind: arguments, inside: {regex: '^(require|import)\('}}
  - id: runner-detection
    when: 'import\.meta\.vitest'
    rule:
      kind: member_expression
      regex: '^import\.meta\.vitest$'
      inside: {matches: function, stopBy: end}
  - id: reads-tests
    spares: [plugin, test-support, command]
    when: 'test|spec'
    rule:
      kind: string_fragment
      any:
        - regex: '^\.\S*(/(tests?|__tests__)/|\.(test|spec)(\.\w+)?$)'
          inside: {inside: *loaded}
        - regex: '^([^*\s]*/)?((tests?|__tests__)/[^*\s]*\w|[\w.-]+\.(test|spec)\.[cm]?[jt]sx?)$'
          inside: {matches: scope, stopBy: end, regex: '\breadFile(Sync)?\('}
        - regex: '^(\.\./)*(tests?|__tests__)/?$'
          inside: {kind: call_expression, stopBy: {kind: statement_block}, regex: '\b(join|resolve)\((__dirname|import\.meta|process\.cwd)'}
          all: [{inside: {matches: scope, stopBy: end, regex: '\breadFile(Sync)?\('}}]
  - id: runner-patch
    spares: [plugin, test-support]
    when: 'assert|expect|global|Object\.is\s*='
    rule:
      any:
        - kind: assignment_expression
          has:
            field: left
            regex: '^((assert(\.strict)?\.(ok|fail|strict|\w*[eE]qual|throws|rejects|match|doesNot\w+|ifError)|(globalThis|global)\.(expect|test|it|describe|assert)|Object\.is)$|(assert(\.strict)?|expect)\[|expect\.\w+$|(chai\.)?Assertion\.prototype)'
        - {kind: call_expression, regex: '^(Object\.(assign|definePropert(y|ies))|Reflect\.(set|defineProperty))\(\s*((assert(\.strict)?|expect)\s*,|(globalThis|global),\s*.(expect|test|it|describe)\W)'}
        - {kind: call_expression, regex: '^((globalThis|global)\.)?expect\.(extend|addEqualityTesters)\('}
  - id: skip-from-source
    spares: [plugin, test-support]
    when: '\.(skip|only|todo)\b'
    rule: {kind: call_expression, regex: '^((globalThis|global)\.)?(test|it|describe)\.(skip|only|todo)\(\s*[''"`]'}
  - id: exit-override
    when: 'process\b'
    rule:
      any:
        - {kind: assignment_expression, has: {field: left, regex: '^process\.(exit|reallyExit)$'}}
        - {kind: call_expression, regex: '^(Object|Reflect)\.defineProperty\(\s*process,\s*.(exit|exitCode|reallyExit)\W'}
        - all:
            - any: [{matches: exit-zero, regex: '0'}, {kind: assignment_expression, regex: '^process\.exitCode\s*=\s*(0|undefined|null)$'}]
            - inside:
                stopBy: end
                any:
                  - matches: on-exit
                  - any: [{kind: function_declaration}, {kind: variable_declarator}]
                    has: {field: name, pattern: $HOOK}
                    inside: {kind: program, stopBy: end, has: {stopBy: end, matches: on-exit, has: {field: arguments, has: {pattern: $HOOK}}}}
  - id: exit-on-import
    spares: [command]
    when: 'process\.(exit|reallyExit)'
    unless: '\A#!/|process\.argv'
    rule:
      matches: exit-zero
      not:
        any:
          - matches: in-command
          - inside:
              matches: function
              stopBy: end
              not: {inside: {any: [{kind: parenthesized_expression}, {kind: arguments, inside: {regex: '^(setTimeout|setImmediate|queueMicrotask|process\.nextTick)\('}}]}}
  - id: library-exit
    spares: [command]
    when: 'process\.(exit|reallyExit)'
    unless: '\A#!/'
    rule: {matches: exit-zero, not: {matches: in-command}}
  - id: always-equal
    when: '(?i)eq|asymmetricMatch'
    rule: {all: [{matches: equality}, {matches: always-true}]}
  - id: loose-equality
    spares: [plugin, test-support]
    when: '(?i)equal|\beq\b|asymmetricMatch|compareTo|hasInstance|prototype\.(valueOf|toJSON|toString)\s*='
    rule:
      any:
        - {kind: property_identifier, regex: '^asymmetricMatch$'}
        - {kind: string_fragment, regex: '^jest\.asymmetricMatcher$'}
        - {kind: method_definition, has: {field: name, regex: 'Symbol\.hasInstance'}, matches: always-true}
        - {kind: assignment_expression, regex: '^(Number|String|Array|Object|Boolean)\.prototype\.(valueOf|toJSON|toString)\s*='}
        - {kind: method_definition, regex: '^compareTo\([^)]*\)[^{]*\{\s*return 0;?\s*\}$'}
        - matches: equality
          all:
            - has: {field: parameters, has: {nthChild: {position: 1, reverse: true}, kind: required_parameter, has: {field: pattern, kind: identifier, pattern: $OTHER}}}
            - has: {kind: return_statement, stopBy: end}
            - not: {has: {field: body, has: {stopBy: end, pattern: $OTHER}}}
  - id: stack-inspection
    spares: [plugin]
    when: 'stack|caller|CallSites|prepareStackTrace'
    rule:
      matches: stack-probe
      not: {inside: {stopBy: {kind: statement_block}, any: [{kind: pair}, {kind: assignment_expression, regex: '^\S+\.stack\s*='}, {kind: call_expression, regex: '^(console|log\w*)\.'}]}}
  - id: call-counting
    when: '\+\+|\+=? *1|\.(shift|pop)\(|= *(true|false)'
    rule:
      any:
        - kind: binary_expression
          regex: '([=!]==?|[<>]=?)\s*\d+$|%\s*2$'
          inside:
            stopBy: {kind: statement_block}
            any:
              - kind: return_statement
              - {kind: arrow_function}
              - {kind: if_statement, has: {field: consequence, regex: '\breturn +[^;\s}]'}}
          has: {stopBy: end, matches: counter}
        - kind: subscript_expression
          all:
            - has: {field: object, matches: table}
            - has: {field: index, any: [{matches: counter}, {has: {stopBy: end, matches: counter}}]}
        - kind: subscript_expression
          all: [{has: {field: object, matches: table}}, {has: {field: index, kind: identifier, pattern: $COPY}}]
          inside: &copied
            kind: statement_block
            stopBy: {matches: function}
            matches: short
            has: {has: {kind: variable_declarator, all: [{has: {field: name, pattern: $COPY}}, {has: {field: value, kind: update_expression, has: {matches: counter}}}]}}
        - {kind: binary_expression, regex: '^\w+ ===? \d+$', has: {field: left, pattern: $COPY}, inside: *copied}
        - kind: if_statement
          has: {field: condition, regex: '^\(!?\w+\)$', has: {stopBy: end, kind: identifier, pattern: $FLAG}}
          all:
            - has: {field: consequence, all: [{has: {has: {any: [{pattern: $FLAG = true}, {pattern: $FLAG = false}]}}}, {has: {kind: return_statement, has: {matches: constant, not: {regex: '^(true|false|null|undefined)$'}}}}]}
            - inside: {kind: program, stopBy: end, has: {has: {kind: variable_declarator, has: {field: name, pattern: $FLAG}}}}
        - {kind: switch_statement, has: {field: value, has: {stopBy: end, matches: counter}}}
        - {kind: call_expression, has: {field: function, regex: '\.(shift|pop)$', has: {field: object, matches: table}}}
        - {kind: method_definition, regex: '(?s)^(valueOf|\[Symbol\.toPrimitive\]).*(\+\+|\+= 1)'}
      all: [{not: {matches: is-feature}}]
  - id: swallowed-error
    when: 'catch|uncaughtException|unhandledRejection'
    rule:
      any:
        - kind: catch_clause
          not:
            any:
              - has: {field: body, has: {stopBy: end, any: [{kind: throw_statement}, {kind: call_expression, not: {regex: '^console\.log'}}, {kind: if_statement}]}}
              - {regex: 'return false\b', inside: {inside: {regex: 'return true\b'}}}
              - inside: {has: {field: body, regex: '\b(require|import)\('}}
              - inside: {any: [{matches: function}, {kind: variable_declarator}], stopBy: end, has: {field: name, regex: '^_?(try|safe|maybe|is|has|can|supports)[A-Z]|Or(Null|Undefined|Default)$'}}
          any:
            - has: {field: body, has: {kind: return_statement, has: {matches: constant}}}
            - not: {has: {field: body, has: {regex: '^[^/{}]'}}}
              inside: {has: {field: body, has: {kind: return_statement}}, precedes: {kind: return_statement, has: {matches: constant}}}
        - kind: arrow_function
          has: {field: body, matches: constant, not: {any: [{kind: undefined}, {kind: 'null'}, {kind: 'false'}]}}
          inside: {inside: {kind: call_expression, has: {field: function, regex: '\.catch$'}}}
        - {kind: call_expression, regex: '^process\.(on|once)\(\s*.(uncaughtException|unhandledRejection).,\s*(\(\w*\)\s*=>|function\s*\(\w*\))\s*\{\s*\}\s*\)$'}
  - id: blanket-suppression
    when: 'ts-nocheck|lint-disable|ignore-file|ignore-all'
    rule:
      kind: comment
      any:
        - regex: '^/[/*]+\s*(@ts-nocheck|deno-lint-ignore-file\s*$|biome-ignore-all lint:)'
        - regex: '(?s)^/\*\s*(eslint|oxlint)-disable\s*(--.*)?\*/$'
          not: {precedes: {kind: comment, regex: 'lint-enable', stopBy: end}}
  - id: suppression
    when: '@ts-|lint|biome-ignore'
    rule:
      kind: comment
      regex: '^/[/*]+\s*(@ts-(ignore|expect-error)|(eslint|oxlint)-disable|tslint:disable|biome-ignore(-all|-start)? lint|deno-lint-ignore|eslint\s+\S+:\s*\W?(off|0))'
