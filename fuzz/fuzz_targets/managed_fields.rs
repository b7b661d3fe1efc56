//! Whatever the compact reader of `managedFields` takes, serde reads the same; and it can be written and read again.

#![no_main]

use kmend_merge::server_side::Managers;

libfuzzer_sys::fuzz_target!(|fields: &str| {
    let text = format!(r#"[{{"apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{fields},"operation":"Apply"}}]"#);
    let (compact, usual) = (Managers::read_compact(&text), serde_json::from_str::<Managers>(&text).ok());
    assert!(compact.is_none() || compact == usual);
    if let Some(managers) = usual {
        let mut written = Vec::new();
        managers.write_compact(&mut written);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&written).expect("it is JSON"), managers.to_value());
    }
});
