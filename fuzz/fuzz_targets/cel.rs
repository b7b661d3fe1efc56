//! Any expression gets an answer: as a custom resource's rule, which is typed and priced, and in a policy, which is not.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_api::{Api, Request};
use serde_json::json;

const LEAVES: &str = "self self.n self.s self.l self.m self.f x 0 1 -1 2u 9223372036854775807 -9223372036854775808 0.5 1e308 \
    true null '' 'a' 'é,b' '1Gi' '1.2.3' '10.0.0.1' '::1/64' 'https://a/b?c=d' '%s%.2f%x' '1h' '[a-' 'UTC' b'\\xff' [] {} \
    timestamp('2025-01-31T08:00:00Z') optional.none() format.dns1123Label()";
const OPERATORS: &str = "+ - * / % == != < >= && || in";
const FUNCTIONS: &str = "size int uint double string bytes bool dyn type duration timestamp quantity isQuantity url isURL ip \
    isIP cidr semver has optional.of optional.ofNonZeroValue sets.contains sets.intersects strings.quote lists.range";
const METHODS: &str = "contains startsWith matches find findAll indexOf lastIndexOf charAt substring split join replace \
    trim lowerAscii format reverse slice flatten distinct sort isSorted sum min max first orValue or value hasValue add sub \
    sign asInteger asApproximateFloat compareTo isLessThan getHost getQuery family containsIP masked major getHours \
    getDayOfYear validate";
const MACROS: &str = "all exists exists_one map filter sortBy optMap";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = match bytes {
        [0, text @ ..] => Ok(String::from_utf8_lossy(text).into_owned()),
        _ => expression(&mut Unstructured::new(bytes), 5),
    };
    text.iter().for_each(|text| run(&format!("[{text}].size() == 1")));
});

fn expression(bytes: &mut Unstructured, depth: usize) -> Result<String> {
    let word = |bytes: &mut Unstructured, all: &'static str| bytes.choose_iter(Vec::from_iter(all.split_whitespace()));
    let inner = |bytes: &mut Unstructured| expression(bytes, depth - 1);
    let some = |bytes: &mut Unstructured| {
        (0..bytes.int_in_range(0..=3)?).map(|_| inner(bytes)).collect::<Result<Vec<_>>>().map(|all| all.join(", "))
    };
    Ok(match bytes.int_in_range(0..=if depth == 0 { 0 } else { 10 })? {
        1 => format!("({} {} {})", inner(bytes)?, word(bytes, OPERATORS)?, inner(bytes)?),
        2 => format!("{}({})", word(bytes, FUNCTIONS)?, some(bytes)?),
        3 => format!("{}.{}({})", inner(bytes)?, word(bytes, METHODS)?, some(bytes)?),
        4 => format!("{}.{}(x, {})", inner(bytes)?, word(bytes, MACROS)?, inner(bytes)?),
        5 => format!("[{}]", some(bytes)?),
        6 => format!("{{{}: {}}}", inner(bytes)?, inner(bytes)?),
        7 => format!("{}{}{}]", inner(bytes)?, word(bytes, "[ [?")?, inner(bytes)?),
        8 => format!("({} ? {} : {})", inner(bytes)?, inner(bytes)?, inner(bytes)?),
        9 => format!("({}{})", word(bytes, "- !")?, inner(bytes)?),
        _ => word(bytes, LEAVES)?.to_owned(),
    })
}

fn run(rule: &str) {
    let (api, text) = (Api::in_memory(), json!({"type": "string", "maxLength": 9}));
    let fields = json!({
        "n": {"type": "integer"}, "f": {"type": "number"}, "s": text,
        "l": {"type": "array", "maxItems": 3, "items": text},
        "m": {"type": "object", "maxProperties": 3, "additionalProperties": text},
    });
    let spec = json!({"type": "object", "properties": fields, "x-kubernetes-validations": [{"rule": rule}]});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let definition = json!({"metadata": {"name": "as.example.com"}, "spec": {
        "group": "example.com", "scope": "Cluster", "names": {"plural": "as", "kind": "A"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }});
    api.call(Request::post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition));
    let spec = json!({"n": 3, "f": 1.5, "s": "a b", "l": ["b", "a"], "m": {"a": "1"}});
    let object = json!({"apiVersion": "example.com/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec});
    api.call(Request::post("/apis/example.com/v1/as", object));

    let policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
    let rules =
        json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}]);
    let validations = json!([{"expression": rule.replace("self", "object.data")}]);
    let policy = json!({"matchConstraints": {"resourceRules": rules}, "validations": validations});
    api.call(Request::post(format!("{policies}ies"), json!({"metadata": {"name": "a"}, "spec": policy})));
    let binding = json!({"policyName": "a", "validationActions": ["Deny"]});
    api.call(Request::post(format!("{policies}ybindings"), json!({"metadata": {"name": "a"}, "spec": binding})));
    let map = json!({"metadata": {"name": "a"}, "data": {"s": "a b", "n": "3"}});
    api.call(Request::post("/api/v1/namespaces/default/configmaps", map));
}
