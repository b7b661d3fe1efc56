use kmend_manifest::{JsonPath, Node, parse_json, read, read_past_errors, to_json, to_json_pretty, to_yaml};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::yaml;

/// Pieces that mean something to YAML, JSON or JSONPath.
const PIECES: &[&str] = &[
    "a",
    "several words in a row ",
    " ",
    "  ",
    "\n",
    "\n  ",
    "\r",
    "\t",
    ":",
    ": ",
    "- ",
    "? ",
    "#",
    "'",
    "\"",
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    "&a ",
    "*a",
    "!",
    "|",
    ">",
    "---",
    ".",
    "0",
    "1",
    "e",
    "_",
    "no",
    "~",
    "é",
    "🚀",
    "\u{85}",
    "\u{2028}",
    "\u{FEFF}",
    "\u{7f}",
    "[?(@",
    ")]",
    "==",
    "\\u",
];

fn text(longest: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..longest).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let fraction = any::<f64>().prop_filter("a fraction", |float| float.is_finite() && float.fract() != 0.0);
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        fraction.prop_map(Value::from),
        text(4).prop_map(Value::from),
        text(40).prop_map(Value::from),
        "[a-z \n]{0,200}".prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(6), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Whether the node has the value's shape, and its strings.
fn mirrors(node: Node, value: &Value) -> bool {
    match value {
        Value::Object(map) => map.iter().all(|(key, value)| node.get(key).is_some_and(|node| mirrors(node, value))),
        Value::Array(items) => {
            node.items().count() == items.len() && node.items().zip(items).all(|(n, v)| mirrors(n, v))
        }
        Value::String(text) => node.scalar() == Some(text),
        _ => node.scalar().is_some() && node.span().start <= node.span().end,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn yaml_written_is_read_back_the_same(value in value()) {
        prop_assert_eq!(yaml(&to_yaml(&value)), value);
    }

    #[test]
    fn json_written_is_read_back_the_same(value in value()) {
        prop_assert_eq!(&parse_json(to_json(&value).as_bytes()).unwrap().value, &value);
        prop_assert_eq!(serde_json::from_str::<Value>(&to_json_pretty(&value)).unwrap(), value);
    }

    #[test]
    fn json_within_a_json_string_is_read_back_the_same(value in value()) {
        let quoted = Value::from(to_json(&value));
        prop_assert_eq!(&serde_json::from_str::<Value>(&to_json(&quoted)).unwrap(), &quoted);
        prop_assert_eq!(parse_json(quoted.to_string().as_bytes()).unwrap().value, quoted);
    }

    #[test]
    fn the_fields_that_are_not_picked_are_skipped_whole(values in prop::collection::vec(value(), 3)) {
        let metadata = json!({"a": values[0], "b": values[1], "c": [values[2]]});
        let object = json!({"a": {"x": values[1]}, "b": metadata, "c": values[2], "metadata": metadata});
        for text in [to_json(&object), to_json_pretty(&object)] {
            let picked = kmend_manifest::pick_fields(text.as_bytes(), |key| key > "a" && key != "c", |key| key == "b");
            prop_assert_eq!(picked, Some(json!({"b": metadata, "metadata": {"b": values[1]}})));
            let half = &text.as_bytes()[..text.len() / 2];
            prop_assert_eq!(kmend_manifest::pick_fields(half, |_| false, |_| false), None);
        }
    }

    #[test]
    fn every_value_has_its_node(value in value()) {
        let object = json!({"value": value});
        for written in [to_yaml(&object), to_json_pretty(&object)] {
            prop_assert!(mirrors(read(written.as_bytes()).remove(0).unwrap().origin().root(), &object));
        }
    }

    #[test]
    fn any_text_gives_documents_or_errors_within_it(text in text(12)) {
        for outcome in read_past_errors(text.as_bytes()) {
            match outcome {
                Ok(document) => prop_assert!(mirrors(document.origin().root(), document.value())),
                Err(error) => prop_assert!(error.position().offset <= text.len() + 1),
            }
        }
    }

    #[test]
    fn a_template_renders_if_and_only_if_it_finds(inside in text(6), value in value()) {
        if let Ok(template) = JsonPath::parse(&format!("{{{inside}}}")) {
            prop_assert_eq!(template.find(&value).is_ok(), template.render(&value).is_ok());
        }
    }
}
