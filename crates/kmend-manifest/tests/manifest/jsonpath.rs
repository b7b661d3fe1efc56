use kmend_manifest::{JsonPath, JsonPathError};
use serde_json::{Value, json};

fn object() -> Value {
    json!({
        "list": [{"n": 1, "t": "x)", "e": []}, {"n": 2, "t": "y", "e": [5, 6], "on": true}, {"n": 3, "t": "z"}],
        "map": {"a.b": {"t": "<"}},
        "big": 2500000.5,
        "none": null,
    })
}

fn render(template: &str) -> Result<String, JsonPathError> {
    JsonPath::parse(template)?.render(&object())
}

#[test]
fn templates_print_as_in_kubectl() {
    for (template, printed) in [
        ("big={.big} {.none} {.absent}.", "big=2.5000005e+06 null ."),
        (r"{.map.a\.b} {.map['a\.b'].t}{.map['a.b']}", r#"{"t":"\u003c"} <"#),
        ("{.list[-1].n}|{.list[1:].n}|{.list[::2].n}|{.list[2,0].n}", "3|2 3|1 3|3 1"),
        ("{.list[*]['n','t']}", "1 2 3 x) y z"),
        ("{..t}", "x) y z <"),
        ("{.list[*].e[*]}", ""),
        (r#"{.list[?(@.n >= 2)].t} {.list[?(@.t=="x)")].n} {.list[?(@.on)].n}"#, "y z 1 2"),
        (r#"{range .list[*]}{.n}:{range .e[*]}{@}{end}{"\t"}{end}."#, "1:\t2:56\t3:\t."),
        (r#"{'\u00e9\101'}{-2.50}{true}"#, "éA-2.5true"),
    ] {
        assert_eq!(render(template).unwrap(), printed, "{template}");
    }
}

#[test]
fn failures_have_kubectls_words() {
    for (template, message) in [
        ("{.list", "unclosed action"),
        ("{.list[a]}", "invalid array index a"),
        ("{end}", "not in range, nothing to end"),
        ("{list}", "unrecognized identifier list"),
        ("{.list[3]}", "array index out of bounds: index 3, length 3"),
        ("{.big[0]}", "float64 is not array or slice"),
        ("{.list[?(@.n>1.5)]}", "incompatible types for comparison"),
        ("{.list[?(@.n=1)]}", "unrecognized filter operator ="),
    ] {
        assert_eq!(render(template).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_key_is_missing_only_if_no_object_has_it() {
    let strict = |template| JsonPath::parse(template).unwrap().allow_missing_keys(false).render(&object());
    assert_eq!(strict("{.list[*].on}").unwrap(), "true");
    assert_eq!(strict("{.list[*].off}"), Err(JsonPathError::MissingKey("off".into())));
}

#[test]
fn braces_and_the_first_dot_may_be_left_out_of_one_expression() {
    for expression in ["list[0].n", ".list[0].n", "{list[0].n}", "{.list[0].n}"] {
        assert_eq!(JsonPath::parse_relaxed(expression).unwrap().render_json(&object()).unwrap(), "[\n    1\n]\n");
    }
    assert!(JsonPath::parse_relaxed("{.a}{.b}").is_err());
}

#[test]
fn only_a_large_document_may_give_many_values() {
    let doubling = JsonPath::parse(&"{range}{}".repeat(18)).unwrap();
    assert_eq!(doubling.render(&json!({"a": 1})), Err(JsonPathError::TooMany));
    let items = JsonPath::parse("{range [*]}{@}{end}").unwrap();
    assert_eq!(items.find(&json!(vec![0; 50_000])).unwrap().len(), 50_000);
}
