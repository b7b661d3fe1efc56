//! ResourceSlice.

use serde_json::{Value, json};

use super::{DEVICES, inherit, many, object, server, try_create, warnings};
use crate::{create, faults, get, patch, path};

const EARLY_GATES: &str = "DRADeviceTaints=true,DRAPartitionableDevices=true";

fn slice(spec: &str) -> Value {
    let spec =
        format!("spec: {{driver: gpu.example.com, pool: {{name: p, resourceSliceCount: 1}}, allNodes: true, {spec}}}");
    object("resource.k8s.io/v1", "ResourceSlice", &spec)
}

fn before_and_after() -> [kmend_api::Api; 2] {
    ["1.34", "1.35"].map(|version| server(&format!("{version} {EARLY_GATES}")))
}

#[test]
fn counters_leave_the_slice_of_their_devices_in_1_35() {
    let [before, after] = before_and_after();
    let devices = "devices: [{name: d, consumesCounters: [{counterSet: card, counters: {m: {value: 1}}}]}]";
    let together = slice(&format!("{devices}, sharedCounters: [{{name: card, counters: {{m: {{value: 2}}}}}}]"));
    assert!(try_create(&before, &together).is_ok());
    assert_eq!(faults(try_create(&after, &together)), ["spec"]);
    assert_eq!(faults(try_create(&before, &slice(devices))), ["spec.devices[0].consumesCounters[0].counterSet"]);
    assert!(try_create(&after, &slice(devices)).is_ok());
}

#[test]
fn the_limits_on_counters_change_in_1_35() {
    let [before, after] = before_and_after();
    let sets = |sets, counters| {
        let set = format!("{{name: s#, counters: {{{}}}}}", many(counters, "c#: {value: 1}"));
        slice(&format!("sharedCounters: [{}]", many(sets, &set)))
    };
    assert!(try_create(&before, &sets(9, 1)).is_ok());
    assert_eq!(faults(try_create(&after, &sets(9, 1))), ["spec.sharedCounters"]);
    assert_eq!(faults(try_create(&before, &sets(8, 32))), ["spec.sharedCounters"]);
    assert!(try_create(&after, &sets(8, 32)).is_ok());
    assert_eq!(faults(try_create(&after, &sets(1, 33))), ["spec.sharedCounters[0].counters"]);

    let consuming = |count| {
        let consumed = many(count, "{counterSet: s#, counters: {c: {value: 1}}}");
        slice(&format!("devices: [{{name: d, consumesCounters: [{consumed}]}}]"))
    };
    assert!(try_create(&after, &consuming(2)).is_ok());
    assert_eq!(faults(try_create(&after, &consuming(3))), ["spec.devices[0].consumesCounters"]);
}

#[test]
fn from_1_35_a_device_has_more_taints_and_a_slice_fewer_tainted_devices() {
    let [before, after] = before_and_after();
    let tainted = |devices, taints, effect| {
        let taints = many(taints, &format!("{{key: k#, effect: {effect}}}"));
        slice(&format!("devices: [{}]", many(devices, &format!("{{name: d#, taints: [{taints}]}}"))))
    };
    assert_eq!(faults(try_create(&before, &tainted(1, 1, "None"))), ["spec.devices[0].taints[0].effect"]);
    assert_eq!(faults(try_create(&before, &tainted(1, 5, "NoExecute"))), ["spec.devices[0].taints"]);
    assert!(try_create(&after, &tainted(64, 16, "None")).is_ok());
    assert_eq!(faults(try_create(&after, &tainted(1, 17, "None"))), ["spec.devices[0].taints"]);
    assert!(try_create(&before, &tainted(65, 1, "NoExecute")).is_ok());
    assert_eq!(faults(try_create(&after, &tainted(65, 1, "NoExecute"))), ["spec.devices"]);
    assert!(try_create(&after, &tainted(128, 0, "NoExecute")).is_ok());
}

#[test]
fn a_device_keeps_the_taints_that_it_has_from_a_later_release() {
    let api = server("1.37");
    let taints = json!([{"key": "k", "effect": "Future", "timeAdded": "2020-01-01T00:00:00Z"}]);
    let url = inherit(&api, slice(&format!("devices: [{{name: d, taints: {taints}}}]")));
    let with = |devices: Value| patch(&api, &url, json!({"spec": {"devices": devices}}));
    assert_eq!(faults(with(json!([{"name": "e", "taints": taints}]))), ["spec.devices[0].taints[0].effect"]);
    assert!(with(json!([{"name": "e"}, {"name": "d", "taints": taints}])).is_ok());
}

#[test]
fn a_gate_that_is_turned_off_keeps_all_its_fields_while_the_stored_slice_has_one() {
    let api = server("1.37 DRADeviceBindingConditions=false");
    let conditions = json!({"name": "d", "bindingConditions": ["A"], "bindingFailureConditions": ["B"]});
    let url = inherit(&api, slice("devices: [{name: d, bindsToNode: true}]"));
    let with = |device: &Value| patch(&api, &url, json!({"spec": {"devices": [device]}})).unwrap()["spec"].take();
    assert_eq!(with(&conditions)["devices"][0], conditions);
    with(&json!({"name": "d"}));
    assert_eq!(with(&conditions)["devices"][0], json!({"name": "d"}));
}

fn shared(policy: &str) -> Value {
    let capacity = format!("capacity: {{c: {{value: 10, requestPolicy: {{{policy}}}}}}}");
    slice(&format!("devices: [{{name: d, allowMultipleAllocations: true, {capacity}}}]"))
}

const POLICY: &str = "spec.devices[0].capacity[c].requestPolicy";

#[test]
fn a_step_of_zero_is_refused_and_from_1_37_a_negative_one() {
    let stepping = |step| shared(&format!("default: 1, validRange: {{min: 1, step: {step}}}"));
    assert_eq!(faults(try_create(&server("1.36"), &stepping(0))), [format!("{POLICY}.validRange.step")]);
    assert!(try_create(&server("1.36"), &stepping(-1)).is_ok());
    assert_eq!(faults(try_create(&server("1.37"), &stepping(-1))), [format!("{POLICY}.validRange.step")]);
}

#[test]
fn capacity_is_counted_in_thousandths_only_with_the_gate() {
    let (whole, fractional) = (server("1.37"), server("1.37 DRAFractionalCapacityRange=true"));
    let values = shared("default: 100m, validValues: [100m, 200m]");
    assert_eq!(faults(try_create(&whole, &values)), [format!("{POLICY}.validValues[1]")]);
    assert!(try_create(&fractional, &values).is_ok());

    let range = |default| shared(&format!("default: {default}, validRange: {{min: 100m, step: 200m}}"));
    assert!(try_create(&whole, &range("400m")).is_ok());
    assert!(try_create(&fractional, &range("500m")).is_ok());
    assert_eq!(faults(try_create(&fractional, &range("400m"))), [format!("{POLICY}.validRange.step")]);
    assert_eq!(faults(try_create(&fractional, &range("300500u"))), [format!("{POLICY}.validRange.default")]);
}

#[test]
fn from_1_35_a_repeat_is_a_fault_of_the_item_and_a_long_list_has_no_other() {
    let [before, after] = before_and_after();
    let twice = slice("devices: [{name: d}, {name: d}]");
    assert_eq!(faults(try_create(&before, &twice)), ["spec.devices[1].name"]);
    assert_eq!(faults(try_create(&after, &twice)), ["spec.devices[1]"]);
    let long = slice(&format!("devices: [{{name: D}}, {}]", many(128, "{name: d#}")));
    assert_eq!(faults(try_create(&before, &long)), ["spec.devices", "spec.devices[0].name"]);
    assert_eq!(faults(try_create(&after, &long)), ["spec.devices"]);
}

#[test]
fn from_1_35_a_driver_in_upper_case_gets_a_warning() {
    let mut loud = slice("");
    loud["spec"]["driver"] = json!("GPU.example.com");
    assert!(warnings(&server("1.34"), &loud).is_empty());
    assert_eq!(
        warnings(&server("1.35"), &loud),
        ["spec.driver: driver names should be lowercase; \"GPU.example.com\" contains uppercase characters"]
    );
}

#[test]
fn slices_are_selected_by_their_pool_from_1_37() {
    let in_pool = |api, pool| get(api, &format!("{DEVICES}/resourceslices?fieldSelector=spec.pool.name%3D{pool}"));
    let (before, after) = (server("1.36"), server("1.37"));
    assert_eq!(in_pool(&before, "p").unwrap_err().message, "field label not supported: spec.pool.name");
    let stored = create(&after, slice("")).unwrap();
    assert_eq!(path(&stored), format!("{DEVICES}/resourceslices/a"));
    assert_eq!(in_pool(&after, "p").unwrap()["items"][0]["metadata"], stored["metadata"]);
    assert_eq!(in_pool(&after, "q").unwrap()["items"], json!([]));
}
