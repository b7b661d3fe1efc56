use kmend_manifest::{Duplicate, Parsed, Step, parse_json, parse_plain, parse_yaml};
use serde_json::json;

use crate::{refusal, yaml};

fn complaints(parsed: &Parsed) -> Vec<String> {
    parsed.duplicates.iter().map(Duplicate::wire_message).collect()
}

#[test]
fn json_numbers_are_those_of_go() {
    let parsed = parse_json(br#"[1, -0, 1.0, 1e3, 1e-400, 9223372036854775808, "\ud800x"]"#).unwrap();
    assert_eq!(parsed.value, json!([1, 0, 1.0, 1000.0, 0.0, 2f64.powi(63), "\u{FFFD}x"]));
}

#[test]
fn json_faults_have_gos_words() {
    for (text, wire) in [
        ("", "unexpected end of JSON input"),
        (r#"{"a":"b"#, "unexpected end of JSON input"),
        ("{a}", "invalid character 'a' looking for beginning of object key string"),
        ("[1,]", "invalid character ']' looking for beginning of value"),
        ("['a']", r"invalid character '\'' looking for beginning of value"),
        ("[01]", "invalid character '1' after array element"),
        ("\"a\nb\"", r"invalid character '\n' in string literal"),
        ("not", "invalid character 'o' in literal null (expecting 'u')"),
        ("{} x", "invalid character 'x' after top-level value"),
        ("1e400", "json: cannot unmarshal number 1e400 into Go value of type float64"),
    ] {
        assert_eq!(parse_json(text.as_bytes()).unwrap_err().wire_message(), wire);
    }
}

#[test]
fn repeated_keys_are_reported_with_their_paths() {
    let text = b"{\"a\": [0, {\"b\": 1, \"b\": 2,\n\"b\": 3}]}";
    let (json, yaml) = (parse_json(text).unwrap(), parse_yaml(text).unwrap());
    assert_eq!((&json.value, &yaml.value), (&json!({"a": [0, {"b": 3}]}), &json.value));
    assert_eq!(complaints(&json), [r#"duplicate field "a[1].b""#]);
    assert_eq!(complaints(&yaml), [r#"line 1: key "b" already set in map"#, r#"line 2: key "b" already set in map"#]);
    assert_eq!(Step::join(&yaml.duplicates[1].path), "a[1].b");
}

#[test]
fn json_sent_as_yaml_follows_yamls_rules() {
    assert_eq!(yaml(r#"{"a":1.0,"b":1e400}"#), json!({"a": 1, "b": "1e400"}));
    for text in [r#"{"a":"\/"}"#, r#"{"a":"\ud83d\ude80"}"#, "{\"a\":\"\x7f\"}", "{\"a\"\n:1}"] {
        refusal(text);
    }
}

#[test]
fn a_plain_document_keeps_its_keys_and_numbers() {
    assert_eq!(parse_plain(b"on: 1.0\n0x10: ~\nnull: 1").unwrap(), json!({"on": 1.0, "0x10": null, "null": 1}));
    assert_eq!(parse_plain(br#" "\/" "#).unwrap(), "/");
    assert_eq!(parse_plain(b"---\na: 1\n---\n").unwrap(), json!({"a": 1}));
    assert_eq!(parse_plain(b"a: 1\n---\nb: 2").unwrap_err().position().line, 3);
}
