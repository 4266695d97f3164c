"""What each grammar calls the few things that matter here. Kinds rarely clash, so the tables are merged."""

PYTHON = {
    "number": "integer float",
    "string": "string",
    "concat": "concatenated_string",
    "name": "identifier true false none",
    "attr": "attribute dotted_name",
    "call": "call",
    "index": "subscript",
    "seq": "list tuple set expression_list pattern_list tuple_pattern list_pattern",
    "map": "dictionary",
    "pair": "pair keyword_argument",
    "binary": "binary_operator boolean_operator comparison_operator",
    "unary": "unary_operator not_operator",
    "either": "union_pattern",
    "if": "if_statement",
    "ternary": "conditional_expression",
    "switch": "match_statement",
    "arm": "case_clause",
    "loop": "for_statement for_in_clause",
    "assign": "assignment augmented_assignment named_expression",
    "func": "function_definition lambda",
    "block": "module block",
    "return": "return_statement",
    "raise": "raise_statement",
    "assert": "assert_statement",
    "with": "with_statement",
    "decorated": "decorated_definition",
    "inner": "expression_statement parenthesized_expression else_clause case_pattern await if_clause decorator "
    "interpolation list_splat",
    "skip": "comment import_statement import_from_statement break_statement",
}
JAVASCRIPT = {
    "number": "number",
    "string": "template_string regex",
    "name": "property_identifier private_property_identifier shorthand_property_identifier "
    "shorthand_property_identifier_pattern null undefined this",
    "attr": "member_expression",
    "call": "call_expression new_expression",
    "index": "subscript_expression",
    "seq": "array array_pattern",
    "map": "object object_pattern",
    "pair": "pair_pattern",
    "binary": "binary_expression",
    "unary": "unary_expression",
    "if": "ternary_expression",
    "switch": "switch_statement",
    "arm": "switch_case switch_default",
    "loop": "for_in_statement",
    "assign": "variable_declarator assignment_expression augmented_assignment_expression field_definition "
    "public_field_definition",
    "step": "update_expression",
    "func": "function_declaration function_expression arrow_function method_definition generator_function_declaration",
    "block": "program statement_block",
    "raise": "throw_statement",
    "inner": "await_expression as_expression satisfies_expression non_null_expression template_substitution "
    "computed_property_name spread_element required_parameter optional_parameter lexical_declaration "
    "variable_declaration",
    "skip": "type_annotation type_arguments interface_declaration type_alias_declaration empty_statement",
}
GO = {
    "number": "int_literal float_literal",
    "string": "interpreted_string_literal raw_string_literal rune_literal",
    "name": "field_identifier type_identifier nil",
    "attr": "selector_expression",
    "index": "index_expression",
    "slice": "slice_expression slice",
    "seq": "literal_value",
    "composite": "composite_literal",
    "pair": "keyed_element",
    "switch": "expression_switch_statement",
    "arm": "expression_case default_case",
    "loop": "range_clause",
    "assign": "short_var_declaration assignment_statement var_spec const_spec",
    "step": "inc_statement dec_statement",
    "func": "method_declaration func_literal",
    "block": "source_file statement_list",
    "inner": "literal_element var_declaration const_declaration",
    "skip": "import_declaration package_clause type_declaration",
}
RUST = {
    "number": "integer_literal float_literal negative_literal",
    "string": "string_literal char_literal",
    "name": "boolean_literal self primitive_type",
    "attr": "field_expression scoped_identifier",
    "macro": "macro_invocation",
    "seq": "array_expression tuple_expression slice_pattern",
    "map": "field_initializer_list",
    "composite": "struct_expression",
    "pair": "field_initializer",
    "variant": "tuple_struct_pattern",
    "either": "or_pattern",
    "let": "let_condition",
    "if": "if_expression",
    "switch": "match_expression",
    "arm": "match_arm",
    "loop": "for_expression",
    "assign": "let_declaration const_item static_item compound_assignment_expr",
    "func": "function_item closure_expression",
    "return": "return_expression",
    "inner": "reference_expression reference_pattern try_expression type_cast_expression generic_function",
    "skip": "line_comment block_comment use_declaration attribute_item mutable_specifier",
}

ROLES = {
    kind: role for table in (PYTHON, JAVASCRIPT, GO, RUST) for role, kinds in table.items() for kind in kinds.split()
}
OPERATORS = {"===": "==", "!==": "!=", "is": "==", "is not": "!=", "&&": "and", "||": "or", "!": "not"}
WORDS = {"true": True, "True": True, "false": False, "False": False} | dict.fromkeys(
    ("None", "null", "nil", "undefined")
)
