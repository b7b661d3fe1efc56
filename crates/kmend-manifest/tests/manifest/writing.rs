use kmend_manifest::{to_json, to_json_pretty, to_yaml};
use serde_json::{Map, Value, json};

#[test]
fn a_string_gets_the_quotes_that_it_needs() {
    for (text, written) in [
        ("a:b #", "'a:b #'"),
        ("it's", "it's"),
        ("'a'", "'''a'''"),
        ("No", "\"No\""),
        ("", "\"\""),
        ("12:30", "\"12:30\""),
        ("12:61", "12:61"),
        ("2024-02-29", "\"2024-02-29\""),
        ("2023-02-29", "2023-02-29"),
        ("2024-1-2T3:04:05.6+07:00", "\"2024-1-2T3:04:05.6+07:00\""),
        ("a\t🚀\u{7f}", r#""a\t\U0001F680\x7F""#),
        ("\u{FEFF}a", r#""\uFEFF\x61""#),
        ("a\nb", "|-\n  a\n  b"),
        (" a\n\n", "|2+\n   a\n"),
        ("a \nb", r#""a \nb""#),
    ] {
        assert_eq!(to_yaml(&json!([text])), format!("- {written}\n"));
    }
}

#[test]
fn long_strings_fold_and_long_keys_get_a_question_mark() {
    let (words, key) = ("word ".repeat(16), "k".repeat(129));
    assert_eq!(to_yaml(&json!({"a": format!("{words}end")})), format!("a: {}\n  end\n", words.trim_end()));
    assert_eq!(to_yaml(&json!({&key: [1, 2]})), format!("? {key}\n: - 1\n  - 2\n"));
}

#[test]
fn keys_sort_naturally_in_yaml_and_by_bytes_in_json() {
    let keys = ["_h", "Node", "node", "node-a", "node9", "node09", "node10", "nodeA"];
    let map: Value = keys.iter().rev().map(|key| (key.to_string(), json!(1))).collect::<Map<_, _>>().into();
    assert_eq!(to_yaml(&map), keys.map(|key| format!("{key}: 1\n")).concat());
    assert!(to_json(&map).starts_with(r#"{"Node":1,"_h":1,"node":1,"node-a":1,"node09":1,"node10":1,"node9""#));
}

#[test]
fn floats_are_spelled_as_go_spells_them() {
    let floats = json!([2.0, 1e-5, 1e-7, 1234567.5, 1e19, 1e20, 1e21]);
    assert_eq!(to_json(&floats), "[2,0.00001,1e-7,1234567.5,10000000000000000000,100000000000000000000,1e+21]");
    assert_eq!(to_yaml(&floats), "- 2\n- 1e-05\n- 1e-07\n- 1.2345675e+06\n- 10000000000000000000\n- 1e+20\n- 1e+21\n");
}

#[test]
fn json_has_gos_escapes_and_kubectls_indent() {
    assert_eq!(to_json(&json!("<\u{2028}…\u{8}\u{1}\u{7f}")), "\"\\u003c\\u2028…\\b\\u0001\u{7f}\"");
    assert_eq!(to_json_pretty(&json!({"a": [1, {}]})), "{\n    \"a\": [\n        1,\n        {}\n    ]\n}\n");
}

#[test]
fn a_character_is_escaped_wherever_it_stands_in_a_string() {
    for character in (0..=0xFF).chain([0x2027, 0x2028, 0x2029]).filter_map(char::from_u32) {
        let escape = match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => format!("\\u{:04x}", u32::from(character)),
            _ => json!(character).to_string().strip_prefix('"').unwrap().strip_suffix('"').unwrap().to_owned(),
        };
        for (before, after) in (0..20).flat_map(|before| [0, 1, 4, 9, 17].map(|after| (before, after))) {
            let (before, after) = ("a".repeat(before), "b".repeat(after));
            let text = json!(format!("{before}{character}{after}"));
            assert_eq!(to_json(&text), format!("\"{before}{escape}{after}\""));
            let quoting = json!(format!("\"{before}{character}{after}\""));
            assert_eq!(kmend_manifest::parse_json(to_json(&quoting).as_bytes()).unwrap().value, quoting);
        }
    }
}
