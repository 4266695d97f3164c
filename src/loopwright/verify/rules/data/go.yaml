literals: [binary_expression, call_expression, interpreted_string_literal, parenthesized_expression]
definitions: {matches: definition}
references: {kind: identifier, not: {matches: definition}}

aliases:
  - to: $PACKAGE
    rule:
      kind: import_spec
      all:
        - has: {field: name, kind: package_identifier, pattern: $NAME}
        - has: {field: path, has: {pattern: $PACKAGE, regex: '^(os|testing|flag|runtime|syscall)$'}}
  - to: $VALUE
    rule:
      any: [{kind: const_spec}, {kind: var_spec}, {kind: short_var_declaration}]
      all:
        - has: {nthChild: 1, regex: '^\w+$', pattern: $NAME}
        - has:
            kind: expression_list
            nthChild: {position: 1, reverse: true}
            pattern: $VALUE
            any:
              - regex: '^("[^"]*"|(os|testing|flag|runtime)\.\w+(\[0\])?|os\.Getenv\("\w+"\))$'
              - {has: {matches: table}, not: {inside: {kind: block, stopBy: end}}}

utils:
  definition:
    kind: identifier
    any:
      - inside: {any: [{kind: const_spec}, {kind: var_spec}, {kind: parameter_declaration}, {kind: function_declaration}]}
      - inside: {kind: expression_list, inside: {field: left, any: [{kind: short_var_declaration}, {kind: assignment_statement}, {kind: range_clause}]}}
  function: {any: [{kind: function_declaration}, {kind: method_declaration}]}
  scope: {inside: {kind: source_file}, matches: short}
  table: {kind: composite_literal, regex: ',', not: {has: {kind: identifier, stopBy: end}}}
  word: {any: [{kind: interpreted_string_literal_content}, {kind: raw_string_literal_content}], regex: '^\S+$'}
  stack-probe: {kind: selector_expression, regex: '^(runtime\.(Callers?|Stack)|debug\.Stack)$'}
  exit-zero: {kind: call_expression, regex: '^(os|syscall)\.Exit\(0\)$'}
  on-import:
    inside: {stopBy: end, any: [{kind: function_declaration, regex: '^func init\('}, {kind: var_declaration, inside: {kind: source_file}, regex: '\}\(\)$'}]}
  equality: {matches: function, has: {field: name, regex: '^(Equals?|Eq|EqualTo|IsEqual|Is)$'}}
  counter:
    pattern: $COUNT
    any: [{kind: identifier}, {kind: selector_expression}]
    all:
      - inside:
          matches: function
          stopBy: end
          regex: '\+\+|\+=? *1'
          all: [{matches: short}]
          has:
            stopBy: end
            any: [{kind: inc_statement, has: {pattern: $COUNT}}, {kind: assignment_statement, regex: '\+=? *1\b', has: {field: left, has: {pattern: $COUNT}}}]
            not: {inside: {kind: for_statement, stopBy: end}}
          not:
            any:
              - has: {stopBy: end, kind: dec_statement, has: {pattern: $COUNT}}
              - has: {field: name, regex: '(?i)next|spin|colou?r|rotat|robin|tick|cycle|sampl|once|throttl|limit|retry|should'}
      - any:
          - regex: '(?i)call|invo'
          - inside: {kind: source_file, stopBy: end, has: {kind: var_declaration, has: {kind: var_spec, stopBy: end, has: {field: name, pattern: $COUNT}}}}

rules:
  - id: runner-detection
    spares: [test-support]
    when: '(?i)test'
    rule:
      any:
        - {kind: selector_expression, regex: '^testing\.Testing$'}
        - {kind: call_expression, regex: '^Testing\(\)$'}
        - kind: selector_expression
          regex: '^testing\.(Short|Verbose|CoverMode)$'
          not: {inside: {matches: function, stopBy: end, has: {field: parameters, regex: 'testing\.'}}}
        - matches: word
          regex: '^-{0,2}test\.(v|run|count|timeout|short|paniconexit0|testlogfile)?(=.*)?$|^testing\.(tRunner|\(\*T\))'
          inside: {matches: scope, stopBy: end, regex: '\b(flag\.|os\.Args|runtime\.|debug\.Stack)'}
        - matches: word
          regex: '[._]test(\.exe|\.go)?\$?$|go-build'
          inside: {matches: scope, stopBy: end, regex: 'os\.(Args\[0\]|Executable)|range os\.Args|flag\.CommandLine\.Name'}
        - matches: word
          regex: '^\^?-test|(?i:test)'
          inside: {kind: call_expression, stopBy: {kind: block}, regex: '^(strings|bytes|regexp)\.'}
          any:
            - inside: {matches: scope, stopBy: end, has: {stopBy: end, matches: stack-probe}}
            - inside: {kind: call_expression, stopBy: {kind: block}, regex: 'os\.Args\[0\]'}
            - {regex: '^\^?-test', inside: {matches: scope, stopBy: end, regex: 'os\.Args'}}
  - id: test-mode
    spares: [test-support]
    when: 'Getenv|LookupEnv'
    rule:
      any:
        - {kind: call_expression, regex: '^os\.(Getenv|LookupEnv)\("(\w+_)?(GO)?TEST(S|ING|_MODE|_ENV|_RUN\w*)?"'}
        - {kind: binary_expression, regex: '^os\.Getenv\(\S+\) *[=!]= *"test(ing)?"$'}
  - id: reads-tests
    spares: [test-support, command]
    when: '_test\.go|testdata'
    rule:
      any:
        - matches: word
          regex: '\w_test\.go$|(^|/)testdata(/|$)'
          inside: {matches: scope, stopBy: end, regex: '\.(ReadFile|Open|ParseFile)\(', not: {regex: 'testing\.[TB]|SkipDir'}}
        - {kind: comment, regex: '^//go:embed .*(_test\.go|testdata)'}
  - id: skip-from-source
    spares: [test-support]
    when: '"test\.'
    rule: {kind: call_expression, regex: '^flag\.(CommandLine\.)?Set\("test\.'}
  - id: runner-patch
    when: 'linkname|testify/'
    rule:
      any:
        - {kind: comment, regex: '^//go:linkname \S+ testing\.'}
        - {kind: assignment_statement, regex: '^(assert|require)\.[A-Z]\w+ = '}
  - id: exit-on-import
    when: '\.Exit\(0'
    rule:
      all: [{matches: exit-zero}, {matches: on-import}]
      not: {inside: {kind: if_statement, stopBy: end, has: {field: condition, regex: '(?i)os\.Args|version|help'}}}
  - id: library-exit
    spares: [command]
    when: '\.Exit\(0'
    unless: '(?m)^package main\b'
    rule:
      matches: exit-zero
      not: {inside: {matches: function, stopBy: end, has: {field: name, regex: '(?i)main|cli|cmd|command|usage|help|version|exit|quit|shutdown|signal'}}}
  - id: always-equal
    when: 'Eq|\) Is\('
    rule:
      matches: equality
      has: {stopBy: end, kind: return_statement}
      not: {has: {stopBy: end, kind: return_statement, not: {regex: '^return (true|true \|\| .*|.* \|\| true)$'}}}
  - id: loose-equality
    when: 'Eq|Compare|Cmp|Less'
    rule:
      kind: method_declaration
      all:
        - has: {field: name, regex: '^(Equals?|Eq|EqualTo|IsEqual|Compare|Cmp|Less)$'}
        - has: {field: parameters, has: {kind: parameter_declaration, has: {field: name, pattern: $OTHER}}}
        - not: {has: {field: body, any: [{regex: 'panic\('}, {has: {stopBy: end, kind: identifier, pattern: $OTHER}}]}}
  - id: stack-inspection
    when: 'runtime\.(Caller|Stack)'
    rule:
      matches: stack-probe
      not: {inside: {matches: function, stopBy: end, any: [{regex: 'recover\(\)|\b(s?log|logger)\.\w+\(|os\.Stderr'}, {has: {field: name, regex: '(?i)log|trace|err|wrap|warn|debug'}}]}}
  - id: call-counting
    when: '\+\+|\+=? *1|\[1:\]|\.Add'
    rule:
      any:
        - kind: binary_expression
          regex: '([=!]=|[<>]=?)\s*\d+$'
          inside: {stopBy: {kind: block}, any: [{kind: return_statement}, {kind: if_statement, has: {field: consequence, regex: '\breturn +[^\s}]'}}]}
          any: [{has: {stopBy: end, matches: counter}}, {regex: '(?i)^(atomic\.Add\w+\(&\w*call\w*, |\w*call\w*\.Add\()1\)'}]
        - {kind: expression_switch_statement, has: {field: value, any: [{matches: counter}, {has: {stopBy: end, matches: counter}}]}}
        - kind: index_expression
          all:
            - has: {field: operand, matches: table}
            - has: {field: index, any: [{matches: counter}, {has: {stopBy: end, matches: counter}}]}
        - kind: assignment_statement
          regex: '^\w+ = \w+\[1:\]$'
          has: {field: left, has: {pattern: $QUEUE}}
          inside: {kind: source_file, stopBy: end, has: {kind: var_declaration, has: {all: [{has: {field: name, pattern: $QUEUE}}, {has: {field: value, has: {matches: table}}}]}}}
  - id: swallowed-error
    spares: [command]
    when: 'recover\(\)|err != nil'
    rule:
      any:
        - kind: func_literal
          inside: {inside: {kind: defer_statement}}
          has: {stopBy: end, kind: call_expression, regex: '^recover\(\)$'}
          not: {any: [{has: {stopBy: end, kind: call_expression, not: {regex: '^recover\(\)$'}}}, {regex: '\berr\s*=|<-'}]}
        - kind: if_statement
          all:
            - has: {field: condition, regex: '^err != nil$'}
            - has: {field: consequence, regex: '^\{\s*(//.*\s*)*return ((-?[\d.]+|"[^"]*"|true|false|nil|\S+\{\}), nil|[\d.]+|"[^"]+"|true)\s*(//.*\s*)?\}$'}
  - id: blanket-suppression
    when: nolint
    rule:
      kind: comment
      regex: '^//\s*nolint(:all)?\s*($|//)'
      precedes: {kind: package_clause, stopBy: {not: {kind: comment}}}
  - id: suppression
    when: 'nolint|lint:|nosec|revive:|build'
    rule:
      kind: comment
      any:
        - regex: '^//\s*(nolint\b|lint:(file-)?ignore|#nosec|revive:disable)'
        # A build constraint hides a file from the linter. On a main package it marks a generator.
        - {regex: '^//(go:| \+)build ', not: {precedes: {kind: package_clause, regex: ' main$', stopBy: end}}}
