use serde_json::{Value, json};

use crate::{refusal, yaml};

#[test]
fn words_are_booleans_in_three_cases_only() {
    assert_eq!(yaml("[y, Yes, ON, n, No, OFF, ~, Null]"), json!([true, true, true, false, false, false, null, null]));
    assert_eq!(yaml("[yEs, t, nil, 'no', \"null\"]"), json!(["yEs", "t", "nil", "no", "null"]));
}

#[test]
fn integers_come_in_four_bases() {
    assert_eq!(
        yaml("[0644, 0o644, -010, 089, 0x1F, -0b11, 0b-1, 1__0, +5]"),
        json!([420, 420, -8, 89, 31, -3, -1, 10, 5])
    );
}

#[test]
fn near_numbers_and_dates_stay_strings() {
    for text in ["0o9", "0xG", "_10", "--5", "1.2.3", "1e", "inf", "+inf", "NaN", "1e999", "._5", "12:30", "2021-07-04"]
    {
        assert_eq!(yaml(text), text);
    }
}

#[test]
fn a_whole_float_is_an_integer_and_a_huge_integer_a_float() {
    assert_eq!(yaml("[1e3, 2.0, -0.0, 1.10, .5_0]"), json!([1000, 2, 0, 1.1, 0.5]));
    assert_eq!(yaml("- 9223372036854775807\n- 9223372036854775808"), json!([i64::MAX, 2f64.powi(63)]));
    assert_eq!(yaml("4611686018427388928.0"), 4_611_686_018_427_389_000_i64);
    assert_eq!(refusal("-.inf").wire_message(), "json: unsupported value: -Inf");
}

#[test]
fn keys_are_typed_and_then_spelled_again() {
    let keys = yaml("{0x10: a, 1.10: b, on: c, 1e7: d, 1e39: e, 'off': f}");
    assert_eq!(keys, json!({"16": "a", "1.1": "b", "true": "c", "1e+07": "d", ".inf": "e", "off": "f"}));
    assert_eq!(refusal("~: x").wire_message(), r#"unsupported map key of type: %!s(<nil>), key: <nil>, value: "x""#);
    assert_eq!(refusal("[a, b]: x").wire_message(), r#"yaml: invalid map key: []interface {}{"a", "b"}"#);
}

#[test]
fn tags_force_a_type() {
    let tagged = yaml("[!!str no, !!int '42', !!float 1, !!binary aGk=, !Ref 12, ! 12, !<tag:yaml.org,2002:bool> 'y']");
    assert_eq!(tagged, json!(["no", 42, 1, "hi", "12", "12", true]));
    assert_eq!(refusal("!!int twelve").wire_message(), "yaml: cannot decode !!str `twelve` as a !!int");
    assert_eq!(yaml("%TAG !e! tag:yaml.org,2002:\n---\n!e!null ''"), Value::Null);
}

#[test]
fn a_merge_overwrites_the_keys_before_it_and_the_first_of_several_wins() {
    let maps = yaml("a: &a {x: 1}\nb: &b {x: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\nd: {<<: *a, x: 4}\ne: {'<<': *a}");
    assert_eq!(maps["c"], json!({"x": 1, "z": 2}));
    assert_eq!(maps["d"], json!({"x": 4}));
    assert_eq!(maps["e"], json!({"<<": {"x": 1}}));
    assert!(refusal("<<: text").wire_message().contains("map merge requires"));
}

#[test]
fn an_alias_copies_the_latest_anchor_of_its_name() {
    assert_eq!(yaml("[&v 1, *v, &v {k: two}, *v]"), json!([1, 1, {"k": "two"}, {"k": "two"}]));
    assert_eq!(yaml("&map\n&key a: *key"), json!({"a": "a"}));
}
