use kmend_manifest::ErrorKind;
use serde_json::json;

use crate::{refusal, yaml};

#[test]
fn blocks_nest_by_indentation() {
    let text = "a:\n- - 1\n  - 2\n- b: 1\n  c:\n-\n? d\n: - e\nf: !!map\n  g: h\n";
    assert_eq!(yaml(text), json!({"a": [[1, 2], {"b": 1, "c": null}, null], "d": ["e"], "f": {"g": "h"}}));
}

#[test]
fn brackets_ignore_indentation() {
    assert_eq!(yaml("a:\n  b: [1, # one\n2,\tc: d, ]"), json!({"a": {"b": [1, 2, {"c": "d"}]}}));
    assert_eq!(yaml("{a, \"b\":1, c:2, d:}"), json!({"a": null, "b": 1, "c:2": null, "d:": null}));
}

#[test]
fn scalars_fold_their_lines() {
    for (text, value) in [
        ("one\n two\n\n three # a comment", "one two\nthree"),
        ("'it''s  \n  folded'", "it's folded"),
        ("\"a\\\n  b\\ \n  c\\x41\\u00e9\\'\"", "ab  cAé'"),
        ("|\r\n a\r\n  b\r\n\r\n", "a\n b\n"),
        ("|+\n a\n\n", "a\n\n"),
        ("|\n no line end", "no line end"),
        (">-\n a\n b\n\n c\n  d\n e\n", "a b\nc\n d\ne"),
        ("|2\n    a\n  b\n", "  a\nb\n"),
    ] {
        assert_eq!(yaml(&format!("key: {text}"))["key"], value, "{text:?}");
    }
}

#[test]
fn what_follows_the_first_document_is_not_read() {
    assert_eq!(yaml("a: 1\n...\n@"), json!({"a": 1}));
    assert_eq!(yaml("  a: 1\nb: 2"), json!({"a": 1}));
}

#[test]
fn a_fault_has_a_place_a_cause_and_the_servers_words() {
    for (text, shown, wire) in [
        ("v: Error: full", "2:9: this `:` is in the middle", "line 2: mapping values are not allowed in this context"),
        ("v: 'open\nw: 1\n", "2:4: this quote is never closed", "line 4: found unexpected end of stream"),
        ("v: {a: 1\n", "2:4: this bracket is never closed", "line 2: did not find expected ',' or '}'"),
        ("v: \"a\" b", "2:8: the value has ended", "line 1: did not find expected key"),
        ("v:\n  a: 1\n b: 2", "4:2: this does not line up", "line 3: did not find expected key"),
        ("v:1\nw: 2", "2:1: this line is indented like a key", "line 3: could not find expected ':'"),
        ("v: \"a\\/b\"", "2:6: this backslash", "line 2: found unknown escape character"),
        ("v: [http://x?y]", "2:13: a `,` or a `]`", "line 1: did not find expected ',' or ']'"),
        ("v: *.example.com", "2:4: `*` and `&`", "line 2: did not find expected alphabetic or numeric character"),
        ("v: &a [*a]", "2:8: this alias is inside", "anchor 'a' value contains itself"),
        ("v: é\u{1b}", "2:5: the control character U+001B", "control characters are not allowed"),
    ] {
        let error = refusal(&format!("k: 1\n{text}"));
        assert!(error.to_string().starts_with(shown), "{text:?}: {error}");
        assert_eq!(error.wire_message(), format!("yaml: {wire}"));
    }
}

#[test]
fn a_tab_may_separate_but_not_indent() {
    assert_eq!(yaml("a:\tb\tc\t# d"), json!({"a": "b\tc"}));
    for text in ["a:\n\tb: 1", "a: b\n\tc: 1", "a: |\n\tb", "-\ta"] {
        assert_eq!(refusal(text).kind(), ErrorKind::Tab, "{text:?}");
    }
}

#[test]
fn an_unrendered_template_is_named() {
    assert!(refusal("name: {{ .Values.name }}").hint().unwrap().contains("render the template"));
}
