//! What the releases after 1.34 change for definitions, their objects and their rules. No server has confirmed these:
//! they follow the source of `apiextensions-apiserver`, `kube-openapi` and `cel-go`.

use kmend_api::{Api, PatchType, Request};
use kmend_schema::Release;
use serde_json::{Value, json};

use crate::custom::{THINGS, definition, messages, thing};
use crate::{collection, create, get, patch, path, yaml};

fn at(minor: u8) -> Api {
    Api::builder().release(format!("1.{minor}").parse::<Release>().unwrap()).in_memory()
}

/// The faults of an object with this `spec`.
fn judged(minor: u8, schema: &Value, spec: Value) -> Vec<String> {
    let api = at(minor);
    create(&api, definition(schema.clone())).unwrap();
    messages(create(&api, thing(spec)))
}

fn warnings(minor: u8, schema: &str) -> Vec<String> {
    let definition = definition(yaml(schema));
    at(minor).call(Request::post(collection(&definition), definition)).warnings
}

fn ruled(schema: &str, rule: &str) -> Value {
    let mut schema = yaml(schema);
    schema["x-kubernetes-validations"] = json!([{"rule": rule, "message": "no"}]);
    schema
}

const NUMBERS: &str = "{type: array, maxItems: 9, items: {type: integer}}";

#[test]
fn list_extensions_compile_from_1_35_and_includes_in_no_release() {
    let fault = |minor, rule| messages(create(&at(minor), definition(ruled(NUMBERS, rule)))).concat();
    for (rule, name) in
        [("self.sort() == self", "sort"), ("self.sortBy(x, -x) == self", "sortBy"), ("lists.range(1) == self", "range")]
    {
        assert!(fault(34, rule).contains(&format!("undeclared reference to '{name}'")), "{rule}");
        assert_eq!(fault(35, rule), "");
    }
    assert!(fault(37, "self.includes(1)").contains("undeclared reference to 'includes'"));
    assert!(fault(37, "self.sortBy(x, [x]) == self").contains("applied to 'list(int).(list(list(int)))'"));
}

#[test]
fn list_extensions_give_their_values_and_errors() {
    for rule in [
        "self.sort() == [1, 2, 3, 3] && ['b', 'a'].sort() == ['a', 'b']",
        "self.sortBy(x, -x) == [3, 3, 2, 1] && ['bb', 'c', 'a'].sortBy(x, size(x)) == ['c', 'a', 'bb']",
        "self.distinct() == [3, 1, 2] && self.reverse() == [2, 3, 1, 3] && self.slice(1, 3) == [1, 3]",
        "[self, [9]].flatten() == [3, 1, 3, 2, 9] && [[[1]], [[2]]].flatten(2) == [1, 2] && [[1]].flatten(0) == [[1]]",
        "[dyn(1), dyn([2])].flatten() == [1, 2] && lists.range(3) == [0, 1, 2] && lists.range(-1) == []",
    ] {
        assert_eq!(judged(35, &ruled(NUMBERS, rule), json!([3, 1, 3, 2])), [""; 0], "{rule}");
    }
    for (rule, error) in [
        ("self.slice(0, 2) == []", "cannot slice(0, 2), list is length 1"),
        ("self.slice(-1, 1) == []", "cannot slice(-1, 1), negative indexes not supported"),
        ("[self].flatten(-1) == []", "level must be non-negative"),
        ("[dyn(1), dyn('a')].sort() == []", "list elements must have the same type"),
        ("[dyn(self)].sort() == []", "list elements must be comparable"),
        ("lists.range(2000000) == []", "actual cost limit exceeded"),
    ] {
        assert!(judged(35, &ruled(NUMBERS, rule), json!([1])).concat().contains(error), "{rule}");
    }
}

#[test]
fn sorting_is_estimated_by_the_square_of_the_length() {
    let is_taken = |most: u32| {
        let schema =
            ruled(&format!("{{type: array, maxItems: {most}, items: {{type: integer}}}}"), "size(self.sort()) > 0");
        create(&at(35), definition(schema)).is_ok()
    };
    assert_eq!([is_taken(2236), is_taken(2237)], [true, false]);
}

#[test]
fn from_1_35_a_broken_rule_shows_a_scalar() {
    let (number, list) = (ruled("{type: integer}", "false"), ruled(NUMBERS, "false"));
    assert_eq!(judged(34, &number, json!(7)), ["spec: Invalid value: \"integer\": no"]);
    assert_eq!(judged(35, &number, json!(7)), ["spec: Invalid value: 7: no"]);
    assert_eq!(judged(35, &list, json!([7])), ["spec: Invalid value: no"]);
}

#[test]
fn from_1_37_a_repeated_item_makes_up_for_no_other() {
    let set =
        ruled("{type: array, maxItems: 9, x-kubernetes-list-type: set, items: {type: integer}}", "self == [1, 1]");
    assert_eq!([36, 37].map(|minor| judged(minor, &set, json!([1, 2])).len()), [0, 1]);
    let keyed = ruled(
        "{type: array, maxItems: 9, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], \
          items: {type: object, required: [k], properties: {k: {type: integer}}}}",
        "self == [self[0], self[0]]",
    );
    assert_eq!([36, 37].map(|minor| judged(minor, &keyed, json!([{"k": 1}, {"k": 2}])).len()), [0, 1]);
}

#[test]
fn from_1_37_a_set_should_hold_scalars() {
    let schema = "{type: array, maxItems: 9, x-kubernetes-list-type: set, \
        items: {type: array, maxItems: 9, x-kubernetes-list-type: atomic, items: {type: integer}}}";
    assert!(warnings(36, schema).is_empty());
    assert!(warnings(37, schema).concat().starts_with("x-kubernetes-list-type: set for items of type \"array\""));
    let fault = judged(37, &ruled(schema, "size(self + self) > 0"), json!([[1]])).concat();
    assert!(fault.contains("listSet operations are only supported on lists of scalar values"), "{fault}");
}

#[test]
fn from_1_37_a_name_is_known_to_be_short() {
    let schema = "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}";
    let schema = ruled(schema, "self.metadata.name.contains(self.metadata.generateName)");
    assert_eq!([36, 37].map(|minor| create(&at(minor), definition(schema.clone())).is_ok()), [false, true]);
}

#[test]
fn from_1_35_names_have_formats() {
    for (format, good, bad) in [("k8s-short-name", "a-b", "a.b"), ("k8s-long-name", "a.b", "A")] {
        let schema = json!({"type": "string", "format": format});
        let faults = [(34, bad), (35, bad), (35, good)].map(|(minor, text)| judged(minor, &schema, text.into()).len());
        assert_eq!(faults, [0, 1, 0]);
        assert_eq!([34, 35].map(|minor| warnings(minor, &schema.to_string()).len()), [1, 0]);
    }
}

#[test]
fn from_1_36_a_number_and_its_bounds_must_fit_the_format() {
    for (schema, good, bad, fault) in [
        ("{type: integer, format: int32}", json!(i32::MIN), json!(1_i64 << 31), "integer with format int32"),
        ("{type: integer}", json!(i64::MAX), json!(1.0000000000001), "integer (default format)"),
        ("{type: number, format: float}", json!(3.4e38), json!(3.5e38), "number with format float"),
    ] {
        assert_eq!(judged(35, &yaml(schema), bad.clone()), [""; 0]);
        assert_eq!(judged(36, &yaml(schema), good), [""; 0]);
        let fault = format!("<nil>: Invalid value: \"\": Checked value must be of type {fault} in spec");
        assert_eq!(judged(36, &yaml(schema), bad), [fault]);
    }
    let wide = yaml("{type: integer, format: int32, maximum: 4294967295}");
    assert!(judged(36, &wide, json!(1)).concat().contains("Maximum boundary value must be of type integer with"));
    assert_eq!([35, 36].map(|minor| warnings(minor, "{type: integer, format: uint32}").len()), [0, 1]);
    assert!(warnings(36, "{type: number, format: double}").is_empty());
}

/// What the manager of an apply to `status` owns of the metadata.
fn owned_labels(api: &Api, object: &Value, status: Value) -> Value {
    let metadata = json!({"name": object["metadata"]["name"], "labels": {"a": "b"}});
    let sent =
        json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "status": status});
    let request = Request::patch(format!("{}/status", path(object)), PatchType::Apply, sent);
    let answer =
        api.call(request.with_param("fieldManager", "watcher").with_param("force", "true")).into_result().unwrap();
    let mut entries = answer["metadata"]["managedFields"].as_array().unwrap().iter();
    entries.find(|entry| entry["manager"] == "watcher").unwrap()["fieldsV1"]["f:metadata"].clone()
}

#[test]
fn from_1_36_the_status_of_an_object_owns_no_metadata_and_that_of_a_definition_does() {
    let owned = [35, 36].map(|minor| {
        let (api, mut definition) = (at(minor), definition(yaml("{type: integer}")));
        let version = &mut definition["spec"]["versions"][0];
        version["subresources"] = json!({"status": {}});
        version["schema"]["openAPIV3Schema"]["properties"]["status"] = json!({"type": "integer"});
        let (definition, one) = (create(&api, definition).unwrap(), create(&api, thing(json!(1))).unwrap());
        [owned_labels(&api, &one, json!(1)), owned_labels(&api, &definition, json!({"storedVersions": ["v1"]}))]
            .map(|labels| labels.is_object())
    });
    assert_eq!(owned, [[true, false], [false, true]]);
}

#[test]
fn a_definition_keeps_the_observed_generation_that_is_written_to_its_status() {
    let observed = [34, 36].map(|minor| {
        let api = at(minor);
        assert!(create(&api, definition(yaml("{type: integer}"))).unwrap()["status"]["observedGeneration"].is_null());
        patch(&api, &format!("{THINGS}/status"), json!({"status": {"observedGeneration": 1}})).unwrap();
        patch(&api, THINGS, json!({"spec": {"names": {"shortNames": ["th"]}}})).unwrap()["status"]["observedGeneration"]
            .take()
    });
    assert_eq!(observed, [Value::Null, json!(1)]);
}

#[test]
fn from_1_37_definitions_print_more_columns() {
    let [before, after] = [36, 37].map(|minor| {
        let (api, mut request) = (at(minor), Request::get(THINGS));
        create(&api, definition(yaml("{type: integer}"))).unwrap();
        request.accept = "application/json;as=Table;g=meta.k8s.io;v=v1".into();
        let mut cells = api.call(request).into_result().unwrap()["rows"][0]["cells"].as_array().unwrap().clone();
        cells.retain(|cell| !cell.as_str().is_some_and(|text| text.ends_with('Z')));
        Value::from(cells)
    });
    assert_eq!(before, json!(["things.example.com"]));
    assert_eq!(after, json!(["things.example.com", "Namespaced", "v1(storage)", "example.com", "Thing", "", true]));
}

#[test]
fn from_1_36_an_example_is_published() {
    let examples = [35, 36].map(|minor| {
        let api = at(minor);
        create(&api, definition(yaml("{type: integer, example: 7}"))).unwrap();
        let document = get(&api, "/openapi/v3/apis/example.com/v1").unwrap();
        document["components"]["schemas"]["com.example.v1.Thing"]["properties"]["spec"]["example"].clone()
    });
    assert_eq!(examples, [Value::Null, json!(7)]);
}
