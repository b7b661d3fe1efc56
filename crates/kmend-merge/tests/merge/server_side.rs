
#[test]
fn an_items_keys_are_read_however_they_are_spelt() {
    let read = |keys: &str| {
        let fields = serde_json::json!({"f:ports": {format!("k:{keys}"): {}}});
        serde_json::from_value::<kmend_merge::fields::FieldSet>(fields).ok()
    };
    let canonical = read(r#"{"port":80,"protocol":"TCP"}"#);
    assert!(canonical.is_some());
    assert_eq!(read(r#"{"protocol":"TCP","port":80}"#), canonical);
    assert_eq!(read(r#"{"port": 80,"protocol":"\u0054CP"}"#), canonical);
    assert_eq!(read(r#"{"port":080}"#), None);
}
