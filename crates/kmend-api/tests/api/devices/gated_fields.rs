//! Each field that Kubernetes' source marks with a gate is known while the gate is off, and is dropped.

use kmend_api::{Api, Gate, PatchType, Release, Request};
use kmend_schema::{Field, Scalar, Shape, Type};
use serde_json::{Value, json};

use crate::{collection, path, yaml};

/// Valid objects that have every struct in which a gated field lies.
const OBJECTS: &str = "
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  spec:
    driver: d.example.com
    pool: {name: p, resourceSliceCount: 1}
    allNodes: true
    devices:
    - name: d
      attributes: {a: {int: 1}}
      capacity: {c: {value: 1}}
      consumesCounters: [{counterSet: s, counters: {c: {value: 1}}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: &claim
    devices:
      requests:
      - {name: r, exactly: {deviceClassName: c}}
      - {name: s, firstAvailable: [{name: t, deviceClassName: c}]}
      constraints: [{matchAttribute: example.com/a}]
  status:
    allocation: {devices: {results: [{request: r, driver: d.example.com, pool: p, device: d}]}}
    devices: [{driver: d.example.com, pool: p, device: d}]
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *claim}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {}}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {}, status: {}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  spec: {attacher: d.example.com, nodeName: n1, source: {persistentVolumeName: v}}
  status: {attachError: {message: m}, detachError: {message: m}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}, dataSourceRef: {kind: K, apiGroup: g, name: n1}}
  status: {phase: Bound}
";

fn is_off(field: &Field, release: Release) -> bool {
    field.feature_gates().filter_map(Gate::named).any(|gate| !release.has(gate))
}

fn inner(ty: &Type) -> Option<&Type> {
    match ty.shape() {
        Shape::List(list) => Some(list.item()),
        Shape::Object(object) => object.others().filter(|other| !std::ptr::eq(*other, ty)),
        _ => None,
    }
}

/// The fields at any depth of a type whose gate is off, as `Type.field`.
fn marked(ty: &Type, release: Release) -> Vec<String> {
    let of_field = |field: &Field| match is_off(field, release) {
        true => vec![format!("{}.{}", ty.short_name(), field.name())],
        false => marked(field.ty(), release),
    };
    ty.fields().iter().flat_map(of_field).chain(inner(ty).into_iter().flat_map(|ty| marked(ty, release))).collect()
}

/// A value that decodes, and is not left out for being empty.
fn sample(ty: &Type) -> Value {
    match (ty.shape(), inner(ty)) {
        (Shape::List(_), Some(item)) => json!([sample(item)]),
        (Shape::Object(_), Some(value)) => json!({"a": sample(value)}),
        (Shape::Scalar(Scalar::Bool), _) => json!(true),
        (Shape::Scalar(Scalar::Int32 | Scalar::Int64), _) => json!(10),
        (Shape::Scalar(Scalar::Time), _) => json!("2020-01-01T00:00:00Z"),
        (Shape::Scalar(_), _) => json!("1"),
        _ => json!({}),
    }
}

/// Sets each field whose gate is off, and notes its JSON pointer and its name as `Type.field`.
fn fill(value: &mut Value, ty: &Type, release: Release, pointer: &str, filled: &mut Vec<(String, String)>) {
    if let Some(items) = value.as_array_mut() {
        for (at, item) in items.iter_mut().enumerate() {
            fill(item, ty.item().unwrap(), release, &format!("{pointer}/{at}"), filled);
        }
    }
    let Some(fields) = value.as_object_mut() else { return };
    fields.retain(|name, _| ty.child(name).is_some() && !ty.field(name).is_some_and(|field| is_off(field, release)));
    for (name, child) in fields.iter_mut() {
        fill(child, ty.child(name).unwrap(), release, &format!("{pointer}/{name}"), filled);
    }
    for field in ty.fields().iter().filter(|field| is_off(field, release)) {
        fields.insert(field.name().to_owned(), sample(field.ty()));
        filled.push((format!("{pointer}/{}", field.name()), format!("{}.{}", ty.short_name(), field.name())));
    }
}

/// The fields that a server keeps in spite of their mark.
fn is_kept(name: &str, release: Release) -> bool {
    match name {
        "DeviceRequestAllocationResult.tolerations" => true,
        "ExactDeviceRequest.tolerations" | "DeviceSubRequest.tolerations" => release.minor() < 35,
        "DeviceConstraint.distinctAttribute" => release.minor() < 36,
        _ => false,
    }
}

/// Writes the object and its status, and gives what is stored.
fn store(api: &Api, object: &Value) -> Value {
    let strictly = |request: Request| api.call(request.with_param("fieldValidation", "Strict")).into_result();
    let created = strictly(Request::post(collection(object), object.clone())).unwrap();
    let status = json!({"status": object["status"]});
    match strictly(Request::patch(format!("{}/status", path(object)), PatchType::Merge, status)) {
        Err(refusal) if refusal.code == 404 => created,
        written => written.unwrap(),
    }
}

#[test]
fn every_marked_field_is_dropped_while_its_gate_is_off() {
    let all_off = |release: &Release| {
        let turned =
            Gate::ALL.iter().filter(|gate| ["DRA", "CSI", "Volume"].iter().any(|word| gate.name().contains(word)));
        turned.fold(*release, |release, gate| release.with_gate(*gate, false).unwrap_or(release))
    };
    for release in Release::ALL.iter().flat_map(|release| [*release, all_off(release)]) {
        let api = Api::builder().release(release).in_memory();
        for mut object in yaml(OBJECTS).as_array().unwrap().clone() {
            let ty = release.kind(object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap()).unwrap();
            object["metadata"] = json!({"name": "a"});
            let mut filled = Vec::new();
            fill(&mut object, ty, release, "", &mut filled);
            for name in marked(ty, release) {
                assert!(filled.iter().any(|(_, filled)| *filled == name), "no object has a place for {name}");
            }
            // A `distinctAttribute` that is kept would keep the other fields of its gate.
            for (pointer, _) in filled.iter().filter(|(_, name)| is_kept(name, release)) {
                let (holder, name) = pointer.rsplit_once('/').unwrap();
                object.pointer_mut(holder).unwrap().as_object_mut().unwrap().remove(name);
            }
            let stored = store(&api, &object);
            for (pointer, _) in &filled {
                assert_eq!(stored.pointer(pointer), None, "{release}: {} keeps {pointer}", object["kind"]);
            }
        }
    }
}
