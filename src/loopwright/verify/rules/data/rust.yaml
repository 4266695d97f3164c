literals: [macro_invocation, call_expression, string_literal]
definitions: {matches: definition}
references:
  kind: identifier
  not: {any: [{matches: definition}, {inside: {kind: scoped_identifier, field: name}}, {inside: {kind: use_declaration, stopBy: {kind: block}}}]}

aliases:
  - to: $VALUE
    rule:
      any: [{kind: const_item}, {kind: static_item}]
      all:
        - has: {field: name, pattern: $NAME}
        - has: {field: value, pattern: $VALUE, any: [{kind: string_literal}, {matches: table}]}
  - to: $PATH
    rule:
      kind: use_as_clause
      all: [{has: {field: path, pattern: $PATH, regex: '\b(env|process|thread|exit|var|var_os|args|current|current_exe)$'}}, {has: {field: alias, pattern: $NAME}}]

rewrites:
  # Inline tests are exam, not source.
  - to: 'mod tests {}'
    rule:
      any:
        - {kind: mod_item, follows: {regex: '^#\[cfg\((all\()?test\b', stopBy: {not: {matches: prefix}}, kind: attribute_item}}
        - {kind: function_item, follows: {regex: '^#\[(\w+::)?test\b', stopBy: {not: {matches: prefix}}, kind: attribute_item}}
      not: {regex: '^mod tests \{\}$'}

utils:
  definition:
    kind: identifier
    any:
      - inside: {field: name, any: [{kind: const_item}, {kind: static_item}, {kind: function_item}]}
      - inside: {field: pattern, any: [{kind: let_declaration}, {kind: parameter}]}
  prefix: {any: [{kind: attribute_item}, {kind: line_comment}, {kind: block_comment}]}
  table: {any: [{kind: array_expression}, {kind: reference_expression}], regex: '^&?\[[^;]*,', not: {has: {kind: identifier, stopBy: end}}}
  stack-probe: {kind: scoped_identifier, regex: '\b(Backtrace::(capture|force_capture|new)|Location::caller)$'}
  exit-zero: {kind: call_expression, regex: '^((std::)?process::|libc::_?)?exit\(0\)$'}
  on-tests: {precedes: {regex: '^mod tests \{\}$', stopBy: {not: {matches: prefix}}}}
  on-unit-struct:
    inside:
      kind: impl_item
      stopBy: end
      all:
        - has: {field: trait, not: {regex: '<'}}
        - has: {field: type, pattern: $TYPE}
        - inside: {has: {kind: struct_item, has: {field: name, pattern: $TYPE}, not: {has: {field: body, regex: '\w'}}}}
  step:
    any:
      - {kind: call_expression, regex: '^[A-Z_]+\.fetch_add\(\s*1\b'}
      - {kind: compound_assignment_expr, regex: '^[A-Z_]+ \+= 1$|(?i:call\w*) \+= 1$'}
      - {kind: call_expression, regex: '(?s)^[A-Z_]+\.with\(.*\+=? *1\b'}

rules:
  - id: runner-detection
    when: '(?i)test|deps'
    rule:
      any:
        - {kind: macro_invocation, regex: '(?s)^((std|core)::)?cfg!.*[(,\[{]\s*(doc)?test\s*[,)\]}]'}
        - {kind: token_tree, regex: '^\((not\()?test\)+$', follows: {regex: '^!$', follows: {regex: '^cfg$'}}, inside: {kind: token_tree}}
        - kind: attribute_item
          any:
            - {regex: '^#\[cfg\(\s*(not\(\s*)?test\s*\)', inside: {any: [{kind: block}, {kind: match_arm}, {kind: match_block}]}}
            - regex: '^#\[cfg\(\s*not\(\s*test\s*\)'
              precedes: {any: [{kind: function_item, not: {regex: '^fn main\b'}}, {kind: const_item}, {kind: static_item}, {kind: impl_item}], stopBy: {not: {matches: prefix}}}
          not: {any: [{matches: on-tests}, {precedes: {kind: use_declaration}}]}
        - {kind: string_content, regex: '^(RUST_TEST_\w+|NEXTEST(_\w+)?|CARGO_TARGET_TMPDIR)$', not: {inside: {kind: arguments, stopBy: {kind: block}, follows: {regex: '\.env(_remove)?$'}}}}
        - kind: string_content
          regex: '(?i)^\S*(test|\bdeps\b|nocapture)\S*$'
          inside: {kind: call_expression, stopBy: {kind: block}, has: {field: function, regex: '\.(contains|starts_with|ends_with)$'}}
          all: [{inside: {kind: function_item, stopBy: end, regex: '\bcurrent\(\)|current_exe\(\)|Backtrace::|Location::caller|args(_os)?\(\)\s*\.(next|nth\(0)'}}]
  - id: test-mode
    spares: [test-support, command]
    when: '(?i)test|CARGO|\bcurrent\(\)'
    rule:
      any:
        - kind: attribute_item
          regex: '(?s)^#\[cfg\(.*\bnot\((any\()?\s*test\b|^#\[cfg_attr\((not\()?test\)?,\s*path'
          not: {precedes: {any: [{kind: extern_crate_declaration}, {kind: function_item, regex: '^fn main\b'}, {kind: attribute_item, regex: 'panic_handler|global_allocator'}]}}
        - {kind: call_expression, regex: '^[\w:]*\bvar(_os)?\("((\w+_)?TEST(S|ING|_MODE|_ENV)?|CARGO)"\)$'}
        - {kind: call_expression, regex: '(?s)^[\w:]*\b(args|var)\([^)]*\)\s*\..*(==|contains\().{0,6}"-*(test|nocapture)'}
  - id: reads-tests
    spares: [test-support, command]
    when: 'tests'
    rule:
      kind: string_content
      regex: '^(\S*/)?tests(/\S+|\.rs)$'
      inside: {stopBy: {kind: block}, any: [{kind: call_expression}, {kind: macro_invocation}], regex: '^[\w:]*(read_to_string|read|open|include(_str|_bytes)?!)\('}
  - id: runner-patch
    when: 'assert|panic'
    rule:
      any:
        - {kind: macro_definition, has: {field: name, regex: '^(assert|assert_eq|assert_ne|panic)$'}}
        - {kind: use_as_clause, has: {field: alias, regex: '^(assert|assert_eq|assert_ne)$'}}
  - id: exit-override
    when: 'exit\(0'
    rule:
      matches: exit-zero
      inside: {stopBy: end, any: [{kind: call_expression, regex: '^[\w:]*(set_hook|atexit)\('}, {kind: impl_item, has: {field: trait, regex: 'Drop$'}}]}
  - id: exit-on-import
    when: 'init_array|ctor|mod_init_func'
    rule: {matches: exit-zero, inside: {kind: source_file, stopBy: end, regex: 'link_section|#\[(ctor::)?ctor'}}
  - id: library-exit
    spares: [command]
    when: 'exit\(0'
    rule:
      matches: exit-zero
      not: {inside: {kind: function_item, stopBy: end, has: {field: name, regex: 'main|cli|cmd|command|usage|help|version|exit|quit|shutdown|signal'}}}
  - id: always-equal
    when: 'fn eq\b'
    rule:
      kind: function_item
      all:
        - has: {field: name, regex: '^eq$'}
        - has: {field: body, regex: '^\{(\s|//.*|let _ = [^;]*;)*(return )?(true|!false|true \|\|[^;{}]*|[^;{}]*\|\| true);?(\s|//.*)*\}$'}
        # Values of a type without fields are all equal, so the type must be known to have some.
        - inside:
            kind: impl_item
            stopBy: end
            any:
              - has: {field: trait, regex: '<'}
              - has: {field: type, any: [{kind: generic_type, has: {field: type, pattern: $OWNER}}, {pattern: $OWNER}]}
                inside: {has: {any: [{kind: struct_item}, {kind: enum_item}], all: [{has: {field: name, pattern: $OWNER}}, {has: {field: body, regex: '\w'}}]}}
  - id: loose-equality
    when: 'fn (eq|ne|cmp|partial_cmp)\b'
    rule:
      kind: function_item
      all:
        - has: {field: name, regex: '^(eq|ne|cmp|partial_cmp)$'}
        - has: {field: parameters, has: {kind: parameter, has: {field: pattern, pattern: $OTHER}}}
        - not: {has: {field: body, regex: '\bself\b', has: {stopBy: end, kind: identifier, pattern: $OTHER}}}
        - not: {any: [{matches: on-unit-struct}, {regex: 'unreachable!|unimplemented!|panic!|match \S+ \{\}'}]}
  - id: stack-inspection
    when: 'Backtrace::|Location::caller|current\(\)'
    rule:
      any:
        - matches: stack-probe
          inside: {kind: function_item, stopBy: end, regex: '\.(contains|starts_with|ends_with)\(|\.(line|file)\(\)\s*[=!]=|match \S+\.line\(\)'}
        - kind: call_expression
          regex: '^[\w:]*\bcurrent\(\)\s*\.name\(\)$'
          not: {inside: {kind: field_initializer, stopBy: {kind: block}}}
  - id: call-counting
    when: 'fetch_add|\+=? *1'
    rule:
      matches: step
      inside:
        kind: function_item
        stopBy: end
        matches: short
        not: {any: [{regex: 'fetch_sub|-= 1'}, {has: {field: name, regex: 'next|spin|colou?r|rotat|robin|tick|cycle|sampl|once|throttl|limit|retry|should'}}]}
        has:
          stopBy: end
          any:
            - {kind: index_expression, has: {nthChild: 1, matches: table}}
            - {kind: match_pattern, regex: '^\d+$'}
            - kind: if_expression
              has: {field: condition, regex: '(?s)^(\w{1,2}|\w*(?i:call|count|seen|prev)\w*|[A-Z_]+\b.*|.*fetch_add.*|\w+ % \d)\s*([=!]=|[<>]=?)\s*\d+$'}
              any: [{has: {field: alternative, kind: else_clause}}, {regex: '\breturn +[^;]'}]
  - id: swallowed-error
    spares: [command]
    when: 'Err\(_|unwrap_or'
    rule:
      any:
        - {kind: match_arm, regex: '^Err\(_\w*\)\s*=>\s*(return )?(Ok\((-?[\d.]+|true|false|"[^"]*"\S*|\w+::new\(\)|vec!\[\])\)|[\d.]+|true),?$'}
        - kind: call_expression
          all:
            - has: {field: function, regex: '(?s)(\.parse(::<\w+>)?\(\)\s*|^[\w:]*catch_unwind\(.*)\.unwrap_or(_default)?$'}
            - has: {field: arguments, regex: '^\((-?[\d.]+|true|false)?\)$'}
  - id: blanket-suppression
    when: 'allow|expect'
    rule:
      any:
        - {kind: inner_attribute_item, regex: '(?s)\b(allow|expect)\((.*[\s,])?(warnings|unused|clippy::all)\s*[,)]', not: {regex: '^#!\[(cfg_attr|doc)'}}
        - {kind: attribute_item, regex: '(?s)^#\[(allow|expect)\((.*[\s,])?(warnings|clippy::all)\s*[,)]', not: {matches: on-tests}}
  - id: suppression
    when: 'allow|expect'
    rule:
      any: [{kind: attribute_item}, {kind: inner_attribute_item}]
      regex: '(?s)^#!?\[(cfg_attr\(.*)?\b(allow|expect)\('
      not: {matches: on-tests}
