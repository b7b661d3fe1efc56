//! The built-in table, and schemas read at run time.

mod releases;

use kmend_schema::{ListKind, Scalar, Shape, Type, builtin, openapi};
use serde_json::json;

fn at<'a>(root: &'a Type, path: &str) -> &'a Type {
    path.split('.').fold(root, |ty, step| if step == "*" { ty.item() } else { ty.child(step) }.expect(step))
}

fn list_facts(ty: &Type) -> (ListKind, Vec<&str>) {
    let Shape::List(list) = ty.shape() else { panic!("{ty:?} is no list") };
    (list.kind(), list.keys().collect())
}

fn is_atomic(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Object(object) if object.is_atomic())
}

#[test]
fn ports_have_one_key_for_patches_and_two_for_server_side_apply() {
    let container = at(builtin::kind("v1", "Pod").unwrap(), "spec.containers.*");
    let ports = container.field("ports").unwrap();
    assert_eq!(ports.merge_key(), Some("containerPort"));
    assert_eq!(list_facts(ports.ty()), (ListKind::Map, vec!["containerPort", "protocol"]));
    assert_eq!(at(container, "ports.*").field("protocol").unwrap().default(), Some(json!("TCP")));
}

#[test]
fn go_facts_reach_through_inlined_structs() {
    let exec = builtin::named("io.k8s.api.core.v1.Probe").unwrap().field("exec").unwrap();
    assert!(exec.is_pointer() && exec.omits_empty());
    assert_eq!(exec.protobuf_numbers(), [1, 1]);
}

#[test]
fn a_field_may_override_the_map_type_of_its_type() {
    assert!(is_atomic(builtin::named("io.k8s.api.core.v1.ObjectReference").unwrap()));
    assert!(!is_atomic(at(builtin::kind("v1", "PersistentVolume").unwrap(), "spec.claimRef")));
}

#[test]
fn a_custom_resource_keeps_its_list_types_and_gains_metadata() {
    let rules = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
        "items": {"type": "object", "properties": {"id": {"type": "integer"}}}});
    let inner = json!({"type": "object", "x-kubernetes-embedded-resource": true,
        "x-kubernetes-preserve-unknown-fields": true});
    let ty = openapi::custom_resource(&json!({"type": "object", "properties": {"rules": rules, "inner": inner}}));
    assert_eq!(list_facts(at(&ty, "rules")), (ListKind::Map, vec!["id"]));
    assert_eq!(list_facts(at(&ty, "inner.metadata.finalizers")).0, ListKind::Set);
    assert!(ty.child("unknown").is_none() && at(&ty, "inner").child("unknown").is_some());
}

#[test]
fn a_document_is_read_through_references_and_cycles() {
    let reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let document = json!({"components": {"schemas": {"Tree": {
        "type": "object",
        "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Tree"}],
        "properties": {
            "size": {"allOf": [reference("io.k8s.apimachinery.pkg.api.resource.Quantity")]},
            "branches": {"type": "array", "items": reference("Tree"),
                "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "size"},
        },
    }}}});
    let tree = openapi::kind(&document, "example.com/v1", "Tree").unwrap();
    assert!(matches!(at(&tree, "size").shape(), Shape::Scalar(Scalar::Quantity)));
    assert_eq!(list_facts(at(&tree, "branches")), (ListKind::Map, vec!["size"]));
    assert!(openapi::kind(&document, "example.com/v2", "Tree").is_none());
}
