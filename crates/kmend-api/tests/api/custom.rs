//! CustomResourceDefinitions, and the objects that they define.

use kmend_api::{Api, Method, PatchType, Request, Status};
use serde_json::{Value, json};

use crate::{collection, create, delete, faults, get, patch, path, yaml};

pub(crate) const THINGS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/things.example.com";
const SPEC: &str = "spec.validation.openAPIV3Schema.properties[spec]";

/// The definition of `Thing`, whose `spec` has this schema.
pub(crate) fn definition(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "things", "kind": "Thing"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub(crate) fn thing(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "one"}, "spec": spec})
}

/// Of the release whose words can be compared with a server's.
fn serving(spec: Value) -> Api {
    let api = Api::builder().release(kmend_schema::Release::V1_34).in_memory();
    create(&api, definition(spec)).unwrap();
    api
}

/// Each fault as `field: message`; none if the write was accepted.
pub(crate) fn messages(answer: Result<Value, Status>) -> Vec<String> {
    let Err(status) = answer else { return Vec::new() };
    assert_eq!(status.code, 422, "{}", status.message);
    status.causes().iter().map(|cause| format!("{}: {}", cause.field, cause.message)).collect()
}

fn condition(definition: &Value, name: &str) -> Value {
    let mut conditions = definition["status"]["conditions"].as_array().unwrap().iter();
    conditions.find(|condition| condition["type"] == name).unwrap()["reason"].clone()
}

#[test]
fn a_definition_is_served_at_once_and_takes_its_objects_with_it() {
    let api = serving(yaml("{type: object}"));
    assert_eq!(condition(&get(&api, THINGS).unwrap(), "Established"), "InitialNamesAccepted");
    let one = create(&api, thing(json!({}))).unwrap();
    delete(&api, THINGS).unwrap();
    create(&api, definition(yaml("{type: object}"))).unwrap();
    assert_eq!(get(&api, &path(&one)).unwrap_err().code, 404);
}

#[test]
fn a_definition_waits_for_a_name_that_another_holds() {
    let api = serving(yaml("{type: object}"));
    let mut rival = definition(yaml("{type: object}"));
    rival["metadata"]["name"] = "others.example.com".into();
    rival["spec"]["names"] = json!({"plural": "others", "kind": "Other", "shortNames": ["thing"]});
    assert_eq!(condition(&create(&api, rival.clone()).unwrap(), "NamesAccepted"), "ShortNamesConflict");
    assert_eq!(get(&api, "/apis/example.com/v1/others").unwrap_err().code, 404);
    delete(&api, THINGS).unwrap();
    assert_eq!(get(&api, &path(&rival)).unwrap()["status"]["acceptedNames"]["shortNames"], json!(["thing"]));
    assert_eq!(get(&api, "/apis/example.com/v1/others").unwrap()["kind"], "OtherList");
}

#[test]
fn a_new_subresource_shows_in_the_openapi_document() {
    let api = serving(yaml("{type: object}"));
    let has_status = || {
        let document = get(&api, "/openapi/v3/apis/example.com/v1").unwrap();
        document["paths"].get("/apis/example.com/v1/namespaces/{namespace}/things/{name}/status").is_some()
    };
    assert!(!has_status());
    let mut spec = definition(yaml("{type: object}"))["spec"].take();
    spec["versions"][0]["subresources"] = json!({"status": {}});
    patch(&api, THINGS, json!({"spec": spec})).unwrap();
    assert!(has_status());
}

#[test]
fn a_stored_version_cannot_be_dropped() {
    let api = serving(yaml("{type: object}"));
    let mut versions = definition(yaml("{type: object}"))["spec"]["versions"].take();
    versions[0]["name"] = "v2".into();
    assert_eq!(faults(patch(&api, THINGS, json!({"spec": {"versions": versions}}))), ["status.storedVersions[0]"]);
}

#[test]
fn an_unsound_schema_is_refused_at_its_fault() {
    for (schema, field) in [
        ("{description: no type}", ".type"),
        ("{type: array}", ".items"),
        ("{type: string, pattern: '(?=a)'}", ".pattern"),
        ("{type: string, anyOf: [{type: string}]}", ".anyOf[0].type"),
        ("{type: object, $ref: x}", ".$ref"),
        ("{type: integer, minimum: 5, default: 1}", ".default"),
        ("{type: object, default: {stray: 1}}", ".default"),
        ("{type: array, items: {type: object}, x-kubernetes-list-type: set}", ".items.x-kubernetes-map-type"),
        ("{type: object, x-kubernetes-embedded-resource: true}", ".properties"),
        (
            "{type: object, x-kubernetes-validations: [{rule: 'true', fieldPath: .a}]}",
            ".x-kubernetes-validations[0].fieldPath",
        ),
    ] {
        assert_eq!(faults(create(&Api::in_memory(), definition(yaml(schema)))), [format!("{SPEC}{field}")], "{schema}");
    }
}

#[test]
fn objects_are_pruned_and_defaulted() {
    let api = serving(yaml(
        "type: object
properties:
  size: {type: integer, default: 1}
  note: {type: string, nullable: true, default: none}
  gone: {type: string}
  open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {firm: {type: object}}}",
    ));
    let sent = json!({"size": null, "note": null, "gone": null, "stray": 1, "open": {"any": 1, "firm": {"stray": 1}}});
    let stored = create(&api, thing(sent)).unwrap();
    assert_eq!(stored["spec"], json!({"size": 1, "note": null, "open": {"any": 1, "firm": {}}}));
}

#[test]
fn defaults_that_multiply_make_an_object_too_large() {
    let name = "n".repeat(1000);
    let nest = |inner: Value, _| {
        let list = json!({"type": "array", "default": vec![json!({}); 10], "items": inner});
        json!({"type": "object", "properties": {&name: list}})
    };
    let api = serving((0..20).fold(yaml("{type: object}"), nest));
    assert_eq!(create(&api, thing(json!({}))).unwrap_err().code, 413);
}

#[test]
fn each_keyword_takes_one_value_and_refuses_another() {
    for (schema, good, bad, problem) in [
        ("{type: integer}", "1", "1.5", "must be of type integer"),
        ("{x-kubernetes-int-or-string: true}", "a", "true", "must be of type integer,string"),
        ("{type: number, multipleOf: 0.1}", "0.7", "0.75", "should be a multiple of 0.1"),
        ("{type: integer, maximum: 3, exclusiveMaximum: true}", "2", "3", "should be less than 3"),
        ("{type: string, maxLength: 2}", "éé", "abc", "may not be more than 2 bytes"),
        ("{type: string, enum: [a]}", "a", "b", "supported values: \"a\""),
        (r"{type: string, pattern: '^\w{,2}[a&&]$'}", "'a{,2}&'", "'é{,2}&'", "should match"),
        ("{type: string, format: date-time}", "'2024-02-29T00:00:00Z'", "'2023-02-29T00:00:00Z'", "of type date-time"),
        ("{type: string, format: duration}", "3 weeks", "1y", "of type duration"),
        ("{type: string, format: email}", "A <a@example.com>", "a..b@example.com", "of type email"),
        ("{type: string, format: hostname}", "a.example", "a_b", "of type hostname"),
        ("{type: string, format: creditcard}", "4111-1111-1111-1111", "4111-1111-1111-1112", "of type creditcard"),
        ("{type: string, not: {enum: [a]}}", "b", "a", "must not validate the schema (not)"),
        ("{type: integer, oneOf: [{minimum: 2}, {maximum: 4}]}", "1", "3", "Found 2 valid alternatives"),
        (
            "{type: array, items: {type: integer}, x-kubernetes-list-type: set}",
            "[1, 2]",
            "[1, 1]",
            "Duplicate value: 1",
        ),
        (
            "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}",
            "{apiVersion: v1, kind: Any}",
            "{apiVersion: v1}",
            "spec.kind: Required value",
        ),
    ] {
        let api = serving(yaml(schema));
        let refusal = messages(create(&api, thing(yaml(bad))));
        assert!(refusal.len() == 1 && refusal[0].contains(problem), "{schema}: {refusal:?}");
        assert_eq!(messages(create(&api, thing(yaml(good)))), [""; 0], "{schema}");
    }
}

#[test]
fn a_stricter_schema_spares_what_an_update_leaves_alone() {
    let schema = |most: u8| {
        yaml(&format!(
            "{{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: \
            {{type: object, required: [name], properties: {{name: {{type: string}}, size: {{type: integer, maximum: {most}}}}}}}}}"
        ))
    };
    let api = serving(schema(9));
    let url = path(&create(&api, thing(json!([{"name": "a", "size": 9}]))).unwrap());
    patch(&api, THINGS, json!({"spec": definition(schema(1))["spec"]})).unwrap();
    patch(&api, &url, json!({"spec": [{"name": "b", "size": 1}, {"name": "a", "size": 9}]})).unwrap();
    assert_eq!(faults(patch(&api, &url, json!({"spec": [{"name": "a", "size": 8}]}))), ["spec[0].size"]);
}

#[cfg(feature = "cel")]
mod cel {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// An object with a field of each type, and these rules.
    fn ruled(rules: Value) -> Value {
        let mut schema = yaml(
            "type: object
properties:
  count: {type: integer}
  ratio: {type: number}
  name: {type: string, maxLength: 20}
  port: {x-kubernetes-int-or-string: true}
  since: {type: string, format: date-time}
  wait: {type: string, format: duration}
  blob: {type: string, format: byte, maxLength: 20}
  absent: {type: integer}
  auto-fit: {type: boolean}
  sizes: {type: array, maxItems: 1000, items: {type: integer}}
  tags: {type: array, maxItems: 9, items: {type: string, maxLength: 9}, x-kubernetes-list-type: set}
  labels: {type: object, maxProperties: 9, additionalProperties: {type: string, maxLength: 9}}",
        );
        schema["x-kubernetes-validations"] = rules;
        schema
    }

    fn sample() -> Value {
        thing(yaml(
            "{count: 3, ratio: 2, name: héllo, port: http, since: '2020-03-04T05:06:07+01:00', wait: 1d, blob: YWI=, \
            auto-fit: true, sizes: [1, 2, 3], tags: [a, b], labels: {app: web}}",
        ))
    }

    #[test]
    fn true_rules_pass_and_their_opposites_fail() {
        let truths = [
            "self.ratio / 4.0 == 0.5 && self.count / 2 == 1 && self.ratio < self.count",
            "type(self.port) == string && self.port != 80 && self.auto__dash__fit",
            "self.since + self.wait == timestamp('2020-03-05T04:06:07Z') && self.since.getHours('Asia/Tokyo') == 13",
            "string(self.blob) == 'ab' && self.wait == duration('24h')",
            "self.tags == ['b', 'a'] && ['b', 'a'] != self.tags && size(self.tags + ['a', 'c']) == 3",
            "self.absent > 0 || true",
            "self.?absent.orValue(7) == 7 && self.labels[?'app'].optMap(app, size(app)) == optional.of(3)",
            "self.sizes.all(i, size, size == i + 1) && self.sizes.exists_one(size, size > 2)",
            "self.labels.transformMapEntry(key, value, {value: key}) == {'web': 'app'}",
            "self.sizes.filter(size, size > 1).map(size, size * 2).sum() == 10 && sets.contains(self.sizes, [3, 1])",
            "self.name.substring(1, 2) == 'é' && self.name.lastIndexOf('l') == 3 && self.name.split('l') == ['hé', '', 'o']",
            "self.name.find('l+') == 'll' && !self.name.matches(r'^\\w+$')",
            "'%s %d %.1f'.format([self.tags, self.count, 1234.56]) == '[\"a\", \"b\"] 3 1,234.6'",
            "quantity('1Gi').sub(1).isLessThan(quantity('1024Mi')) && !quantity('1000m').isInteger()",
            "url('https://[::1]:80/a b?x=1&x=2').getQuery().x == ['1', '2'] && !isURL('relative')",
            "cidr('192.0.2.9/24').masked().containsIP('192.0.2.1') && !isIP('01.2.3.4')",
            "semver('v1.2', true).isGreaterThan(semver('1.2.0-rc.1')) && format.dns1123Label().validate('A').hasValue()",
        ];
        let rules = |spell: fn(&str) -> String| truths.iter().map(|rule| json!({"rule": spell(rule)})).collect();
        assert_eq!(messages(create(&serving(ruled(rules(str::to_owned))), sample())), [""; 0]);
        let failed = messages(create(&serving(ruled(rules(|rule| format!("!({rule})")))), sample()));
        assert_eq!(failed, truths.map(|rule| format!("spec: Invalid value: \"object\": failed rule: !({rule})")));
    }

    #[test]
    fn a_rule_chooses_its_field_reason_and_message() {
        let api = serving(ruled(json!([
            {"rule": "false", "fieldPath": ".labels['a.b']", "reason": "FieldValueForbidden", "messageExpression": "self.name"},
            {"rule": "false", "messageExpression": "string(self.absent)", "message": "the fallback"},
            {"rule": "self.absent > 0"},
        ])));
        let expected = [
            "spec.labels[a.b]: Forbidden: héllo",
            "spec: Invalid value: \"object\": the fallback",
            "spec: Invalid value: \"object\": no such key: absent evaluating rule: self.absent > 0",
        ];
        assert_eq!(messages(create(&api, sample())), expected);
    }

    #[test]
    fn a_transition_rule_needs_an_old_value_unless_it_is_optional() {
        let api = serving(json!({"type": "integer", "x-kubernetes-validations": [
            {"rule": "self >= oldSelf", "message": "it only grows"},
            {"rule": "oldSelf.hasValue() || self == 1", "optionalOldSelf": true, "message": "it starts at 1"},
        ]}));
        assert_eq!(messages(create(&api, thing(json!(2)))), ["spec: Invalid value: \"integer\": it starts at 1"]);
        let url = path(&create(&api, thing(json!(1))).unwrap());
        patch(&api, &url, json!({"spec": 5})).unwrap();
        assert_eq!(
            messages(patch(&api, &url, json!({"spec": 4}))),
            ["spec: Invalid value: \"integer\": it only grows"]
        );
    }

    #[test]
    fn a_rule_that_does_not_compile_is_refused_at_its_column() {
        for (rule, problem) in [
            ("self.nope", "1:5: undefined field 'nope'\n | self.nope\n | ....^"),
            ("self.ratio == 1", "1:12: found no matching overload for '_==_' applied to '(double, int)'"),
            ("nope(1)", "1:5: undeclared reference to 'nope'"),
            ("[1, 'a'].size() > 0", "1:5: expected type 'int' but found 'string'"),
            ("self.name.matches('(')", "1:19: invalid matches argument"),
            ("(((((((self.count >)))))))", "1:20: Syntax error: mismatched input ')'"),
            ("self.count", "cel expression must evaluate to a bool"),
            (
                "self.sizes.all(a, self.sizes.all(b, self.sizes.all(c, true)))",
                "exceeds budget by factor of more than 100x",
            ),
        ] {
            let refusal = messages(create(&Api::in_memory(), definition(ruled(json!([{"rule": rule}])))));
            assert!(refusal[0].contains(problem), "{rule}: {refusal:?}");
        }
    }

    #[test]
    fn a_rule_may_be_as_deep_as_the_server_allows_and_no_deeper() {
        let nested = |open: &str, close: &str, count| format!("{}self{} > 0", open.repeat(count), close.repeat(count));
        let of = |rule: String| json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule}]});
        for (open, close, most) in [("(", ")", 249), ("int(", ")", 249), ("", " + 0", 249), ("[", "][0]", 249)] {
            let api = serving(of(nested(open, close, most)));
            assert_eq!(faults(create(&api, thing(json!(0)))), ["spec"], "{open}{close}");
            create(&api, thing(json!(1))).unwrap();
            for count in [most + 1, 20_000] {
                let refusal = messages(create(&Api::in_memory(), definition(of(nested(open, close, count)))));
                assert!(refusal[0].contains("<input>:-1:0: "), "{open}{close}");
            }
        }
    }

    #[test]
    fn evaluation_stops_at_the_cost_limit() {
        let api = serving(ruled(json!([{"rule": "self.sizes.all(a, self.sizes.all(b, a >= 0))"}])));
        let refusal = messages(create(&api, thing(json!({"sizes": vec![1; 500]}))));
        assert!(refusal[0].contains("actual cost limit exceeded"), "{refusal:?}");
        create(&api, thing(json!({"sizes": vec![1; 100]}))).unwrap();
    }

    #[test]
    fn a_rule_that_would_run_for_ever_on_shared_items_gives_a_warning() {
        let doubled = format!("[self]{}", ".map(x, [x, x])".repeat(40));
        for test in ["a == a", "a in [a]", "sets.contains([a], [a])", "'%s'.format([a]) != ''"] {
            let rules = json!([{"rule": format!("{doubled}.all(a, {test})")}]);
            let api = serving(json!({"type": "string", "maxLength": 1 << 16, "x-kubernetes-validations": rules}));
            let object = thing("a".repeat(1 << 16).into());
            let answer = api.call(Request::post(collection(&object), object));
            assert!(answer.warnings[0].starts_with("spec: kmend did not check the rule"), "{test}");
            answer.into_result().unwrap();
        }
    }

    fn expression() -> impl Strategy<Value = String> {
        const LEAVES: &str = "self self.name self.sizes self.labels self.port self.since self.?count x -1 0 1.5 \
            9223372036854775807 'é' '%.' '(' b'\\xff' null [] {} list";
        const FORMS: &str = "A+B A/B A==B A<B A[B] A[?B] [A,?B] {A:B} -A A?A:B A.all(x,B) A.map(x,B) A.optMap(x,B) \
            A.transformMapEntry(x,y,B) A.substring(B) A.split(A,B) A.format([B]) A.matches(B) A.indexOf(A,B) A.getHours(B) \
            A.sum() A.name int(A) string(A) timestamp(A) quantity(A) url(A)";
        let one_of = |words: &'static str| prop::sample::select(words.split(' ').collect::<Vec<_>>());
        one_of(LEAVES).prop_map(str::to_owned).prop_recursive(3, 8, 2, move |inner| {
            let hidden = |operand: String| format!("dyn({operand})");
            (one_of(FORMS), inner.clone().prop_map(hidden), inner)
                .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
        })
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_expression_is_accepted_or_refused_as_invalid(expression in expression()) {
            let api = Api::in_memory();
            let rules = json!([{"rule": format!("[0].all(x, [{expression}].size() == 1)")}]);
            let answer = create(&api, definition(ruled(rules))).and_then(|_| create(&api, sample()));
            prop_assert!(answer.is_ok() || answer.is_err_and(|status| status.code == 422));
        }
    }
}

#[test]
fn an_apply_stores_metadata_as_written_unless_it_is_converted() {
    let embedded =
        yaml("{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}");
    let mut things = definition(embedded);
    let mut second = things["spec"]["versions"][0].clone();
    (second["name"], second["storage"]) = ("v2".into(), false.into());
    things["spec"]["versions"].as_array_mut().unwrap().push(second);

    for (version, is_kept) in [("v1", true), ("v2", false)] {
        for metadata in ["/metadata", "/spec/metadata"] {
            let api = Api::in_memory();
            create(&api, things.clone()).unwrap();
            let mut one = thing(yaml("{apiVersion: v1, kind: Pod, metadata: {name: inner}}"));
            one["apiVersion"] = format!("example.com/{version}").into();
            one.pointer_mut(metadata).unwrap()["labels"] = json!({"zone": null});
            let url = path(&one);
            let request = Request::from_url(Method::Patch, &format!("{url}?fieldManager=m"));
            let applied = api.call(request.with_body(PatchType::Apply.media_type(), one)).into_result().unwrap();
            assert_eq!(applied.pointer(metadata).unwrap()["labels"], json!({"zone": ""}));

            let touch = || patch(&api, &url, json!({})).unwrap()["metadata"]["resourceVersion"].clone();
            let tidied = touch();
            assert_eq!(tidied != applied["metadata"]["resourceVersion"], is_kept, "{version} {metadata}");
            assert_eq!(touch(), tidied);
        }
    }
}
