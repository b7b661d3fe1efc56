use kmend_manifest::{Document, read, read_past_errors};
use serde_json::{Value, json};

/// Each document's value, or its error's text.
fn outcomes(bytes: impl AsRef<[u8]>) -> Value {
    read(bytes.as_ref())
        .into_iter()
        .map(|d| d.map_or_else(|e| e.position().to_string().into(), Document::into_value))
        .collect()
}

#[test]
fn empty_and_null_documents_are_left_out() {
    assert_eq!(outcomes("# a\n---\n---\na: 1\n--- # b\nnull\n---\n  b: 2\n---\n"), json!([{"a": 1}, {"b": 2}]));
    assert_eq!(outcomes(""), json!([]));
}

#[test]
fn an_error_ends_the_file_unless_asked_otherwise() {
    let text = "a: 1\n---\nb: @\n---\nc: 3\n";
    assert_eq!(outcomes(text), json!([{"a": 1}, "3:4"]));
    assert_eq!(read_past_errors(text.as_bytes()).iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn a_bad_separator_takes_the_document_before_it() {
    assert_eq!(outcomes("a: 1\n---\nb: 2\n--- {c: 3}\n"), json!([{"a": 1}, "4:1"]));
}

#[test]
fn a_file_is_read_as_if_it_ended_its_last_line() {
    assert_eq!(outcomes("a: |\n  text"), json!([{"a": "text\n"}]));
}

#[test]
fn json_gives_way_to_yaml_only_before_its_second_object() {
    assert_eq!(outcomes(r#" {"a":"\/\ud83d\ude80"}{"b":1.0}"#), json!([{"a": "/🚀"}, {"b": 1}]));
    assert_eq!(outcomes("{a: 1}\n---\nb: 2"), json!([{"a": 1}, {"b": 2}]));
    assert_eq!(outcomes("{\"a\":1}\n---\nb: 2"), json!([{"a": 1}, {"b": 2}]));
    assert_eq!(outcomes("{}{}\n---\nb: 2"), json!([{}, {}, "2:2"]));
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let text = "\u{FEFF}a: |\r\n  안녕 🚀\r\n---\r\nb: 2\r\n";
    let expected = json!([{"a": "안녕 🚀\n"}, {"b": 2}]);
    assert_eq!(outcomes(text), expected);
    assert_eq!(outcomes(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
    assert_eq!(outcomes(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), expected);
}

#[test]
fn what_is_not_text_is_refused() {
    assert_eq!(outcomes(b"a: 1\nb: caf\xe9\n"), json!(["2:7"]));
    assert_eq!(outcomes(b"\xff\xfea\0\x00\xd8"), json!(["1:2"]));
    assert_eq!(outcomes(b"a\0:\0"), json!(["1:2"]));
}

#[test]
fn many_documents_come_in_order_with_their_aliases_and_errors() {
    let document = |at| match at {
        1500 => "a: @\n---\n".to_owned(),
        _ if at % 7 == 0 => format!("a: &a {at}\nb: *a\n---\n"),
        _ => format!("a: {at}\nb: {at}\n---\n"),
    };
    let text: String = (0..2500).map(document).collect();
    let expected = (0..1500).map(|at| json!({"a": at, "b": at})).chain([json!("4501:4")]);
    assert_eq!(outcomes(&text), Value::from_iter(expected));
    let all = read_past_errors(text.as_bytes());
    assert_eq!((all.len(), all[2499].as_ref().unwrap().value()), (2500, &json!({"a": 2499, "b": 2499})));
}
