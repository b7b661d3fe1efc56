use kmend_schema::{Gate, Release, ReleaseError, Type, builtin};

fn release(text: &str) -> Release {
    text.parse().unwrap()
}

#[test]
fn every_type_and_field_of_every_release_is_found_by_name() {
    for release in Release::ALL {
        for ty in release.types() {
            assert_eq!(release.named(ty.name()).and_then(Type::index), builtin::index_of(ty.name()));
            assert!(ty.fields().iter().all(|field| ty.field(field.name()).is_some()), "{ty:?}");
            let mut positions: Vec<usize> = ty.fields().iter().map(|field| field.position()).collect();
            positions.sort_unstable();
            assert!(positions.iter().copied().eq(0..ty.fields().len()), "{ty:?}");
        }
        for resource in release.resources() {
            assert_eq!(release.kind(resource.api_version, resource.kind).map(Type::name), Some(resource.ty.name()));
        }
    }
}

#[test]
fn builtin_is_the_newest_release() {
    assert_eq!(builtin::VERSION, Release::NEWEST.version());
    assert_eq!(builtin::resources().len(), Release::NEWEST.resources().count());
}

#[test]
fn what_is_shared_is_the_same_in_every_release() {
    for name in [builtin::object_meta().name(), "io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions"] {
        let names = |release: &Release| release.named(name).unwrap().fields().iter().map(|f| f.name()).collect();
        let all: Vec<Vec<&str>> = Release::ALL.iter().map(names).collect();
        assert!(all.iter().all(|fields| *fields == all[0]), "{name}");
    }
}

#[test]
fn a_field_comes_and_goes_with_its_releases() {
    let has = |field| {
        let has = |release: &Release| release.named("io.k8s.api.core.v1.PodSpec").unwrap().field(field).is_some();
        Release::ALL.iter().map(has).collect::<Vec<_>>()
    };
    assert_eq!(has("workloadRef"), [false, true, false, false]);
    assert_eq!(has("schedulingGroup"), [false, false, true, true]);
    let spec = Release::V1_34.named("io.k8s.api.core.v1.PodSpec").unwrap();
    assert!(spec.ever_has("schedulingGroup") && !spec.ever_has("scheduling"));
    assert!(spec.field("hostnameOverride").unwrap().feature_gates().eq(["HostnameOverride"]));
}

#[test]
fn a_resource_needs_its_release_and_its_gate() {
    let versions = |release: Release| {
        let policies = release.resources().filter(|resource| resource.kind == "MutatingAdmissionPolicy");
        policies.map(|resource| resource.version).collect::<Vec<_>>()
    };
    assert!(versions(release("1.35")).is_empty());
    assert_eq!(versions(release("1.35").with_gates("MutatingAdmissionPolicy=true").unwrap()), ["v1beta1"]);
    assert_eq!(versions(release("1.36")), ["v1"]);
    assert!(versions(release("1.36").with_gates("MutatingAdmissionPolicy=false").unwrap()).is_empty());
}

#[test]
fn versions_are_read_as_clusters_write_them() {
    for text in ["1.36", "v1.36", "1.36+", "v1.36.2-gke.100", "v1.36.0+k3s1", " 1.36 "] {
        assert_eq!(release(text).minor(), 36, "{text}");
    }
    for text in ["", "1", "latest", "1.x", "1.36.2.1", "1.99999999"] {
        assert_eq!(text.parse::<Release>(), Err(ReleaseError::Malformed(text.to_owned())));
    }
    let nearest = |text: &str| text.parse::<Release>().unwrap_err().nearest();
    assert_eq!(
        ["1.4", "0.40", "1.38", "2.0"].map(nearest),
        [34, 34, 37, 37].map(|minor| release(&format!("1.{minor}")))
    );
}

#[test]
fn the_first_patches_of_1_35_have_one_more_gate() {
    let has = |text| release(text).has(Gate::MaxUnavailableStatefulSet);
    assert_eq!(
        ["1.34.3", "1.35.0", "1.35.3", "1.35.4", "1.35", "1.37"].map(has),
        [false, true, true, false, false, true]
    );
}

#[test]
fn a_gate_that_cannot_be_set_is_refused_by_name() {
    let refusal = |version, gates| release(version).with_gates(gates).unwrap_err().to_string();
    assert_eq!(refusal("1.37", "Nope=true"), "kmend does not know the feature gate \"Nope\"");
    assert_eq!(refusal("1.37", "EnvFiles"), "\"EnvFiles\" does not set a feature gate; write NAME=true or NAME=false");
    assert_eq!(
        refusal("1.34", "HPAGeneration=true"),
        "Kubernetes 1.34 has no feature gate HPAGeneration; it came with 1.37"
    );
    assert!(refusal("1.36", "ImageVolume=false").ends_with("ImageVolume cannot be turned off since Kubernetes 1.36"));
    assert!(
        refusal("1.37", "GenericWorkload=true").starts_with("kmend cannot turn the feature gate GenericWorkload on")
    );
    assert!(!release("1.35").with_gates(" kube:ImageVolume=0, GenericWorkload=false,").unwrap().has(Gate::ImageVolume));
    assert!(Gate::ALL.iter().all(|gate| Gate::named(gate.name()) == Some(*gate)));
}

#[test]
fn every_field_of_every_release_is_found_by_its_index() {
    for ty in Release::ALL.iter().flat_map(|release| release.types()) {
        assert!(ty.fields().is_sorted_by_key(|field| field.name()), "{ty:?}");
        for field in ty.fields() {
            let name = kmend_schema::Name::new(field.name());
            assert!(name.index().is_some() && name == field.name(), "{name} of {ty:?}");
            assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"$-_".contains(&byte)), "{name}");
            assert!(ty.field_at(&name).is_some_and(|found| std::ptr::eq(found, field)), "{name} of {ty:?}");
        }
        assert!(ty.field_at(&"no such name".into()).is_none());
    }
}
