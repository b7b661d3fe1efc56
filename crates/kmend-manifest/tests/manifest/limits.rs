use kmend_manifest::{ErrorKind, JsonPath, JsonPathError, MAX_DEPTH, parse_json, parse_plain, read, to_json, to_yaml};
use serde_json::json;

use crate::{refusal, yaml};

#[test]
fn the_deepest_document_is_read_and_written() {
    let text = "[".repeat(MAX_DEPTH) + &"]".repeat(MAX_DEPTH);
    let value = parse_json(text.as_bytes()).unwrap().value;
    assert_eq!(to_json(&value), text);
    assert_eq!(yaml(&format!(" {text}")), value);
    assert_eq!(yaml(&to_yaml(&value)), value);
    assert_eq!(refusal(&format!("- {text}")).kind(), ErrorKind::Limit);
}

#[test]
fn a_far_deeper_one_is_refused() {
    for opener in ["[", "{\"a\":", "- ", "? ", "[a: ", "{<<: "] {
        let text = opener.repeat(200_000);
        assert_eq!(refusal(&text).kind(), ErrorKind::Limit, "{opener}");
        assert_eq!(parse_plain(text.as_bytes()).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(read(text.as_bytes()).remove(0).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn aliases_count_towards_the_depth() {
    let nest = |inside: &str| format!("{}{inside}{}", "[".repeat(300), "]".repeat(300));
    assert_eq!(refusal(&format!("a: &a {}\nb: {}", nest(""), nest("*a"))).kind(), ErrorKind::Limit);
}

#[test]
fn a_tower_of_aliases_falls_at_its_fourth_floor() {
    let floor = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let tower = |floors| "a0: &a0 [x]\n".to_owned() + &(1..=floors).map(floor).collect::<String>();
    assert_eq!(yaml(&tower(3))["a3"][8][8][8][0], "x");
    assert_eq!(refusal(&tower(4)).wire_message(), "yaml: document contains excessive aliasing");
    assert_eq!(refusal(&tower(50)).kind(), ErrorKind::Limit);
}

#[test]
fn aliases_of_a_long_string_are_weighed() {
    let copies = |count| format!("a: &a {}\nb: [{}]\n---\n", "x".repeat(100_000), "*a, ".repeat(count));
    assert_eq!(yaml(&copies(150))["b"].as_array().unwrap().len(), 150);
    assert_eq!(refusal(&copies(300)).cause(), "aliases expand the text by more than 16 MiB");
    assert_eq!(read(copies(150).repeat(8).as_bytes()).pop().unwrap().unwrap_err().kind(), ErrorKind::Limit);
    // So many documents are read on several threads, and still share one allowance.
    assert_eq!(read(copies(150).repeat(40).as_bytes()).pop().unwrap().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_template_that_multiplies_its_results_is_stopped() {
    let value = json!(["x".repeat(100_000)]);
    let template = JsonPath::parse(&format!("{{[{}].*}}", ["0"; 1000].join(","))).unwrap();
    assert_eq!(template.find(&value), Err(JsonPathError::TooMany));
}
