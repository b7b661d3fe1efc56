//! Volumes whose files come from the API: Secrets, ConfigMaps, the downward API, and projections of them.

use foldhash::HashSet;

use super::{certificates, env, paths};
use crate::validation::{At, Fault};

fn mode(mode: At) {
    if !(0..=0o777).contains(&mode.int()) {
        mode.invalid("must be a number between 0 and 0777 (octal), both inclusive");
    }
}

/// A Secret or a ConfigMap, which is named in the field `name`.
pub(super) fn keyed(source: At, name: &'static str) {
    source.field(name).required();
    mode(source.field("defaultMode"));
    source.field("items").each(key_file);
}

fn key_file(file: At) {
    file.field("key").required();
    file.field("path").required().check(paths::of_file);
    mode(file.field("mode"));
}

pub(super) fn downward(source: At) {
    mode(source.field("defaultMode"));
    source.field("items").each(|file| downward_file(file.reported_at(source)));
}

fn downward_file(file: At) {
    file.field("path").required().check(paths::of_file);
    let (field, resource) = (file.field("fieldRef"), file.field("resourceFieldRef"));
    field.check(|selector| env::field_selector(selector, env::FILE_FIELDS));
    match (field.exists(), resource.exists()) {
        (true, true) => {
            file.fault_showing(
                Fault::Invalid,
                "resource",
                "fieldRef and resourceFieldRef can not be specified simultaneously",
            );
        }
        (true, false) => {}
        (false, true) => env::resource_selector(resource, true),
        (false, false) => file.missing("one of fieldRef and resourceFieldRef is required"),
    }
    mode(file.field("mode"));
}

pub(super) fn projected(volume: At) {
    mode(volume.field("defaultMode"));
    let mut taken = HashSet::default();
    let mut take = |path: &str, shown: &str| {
        if !taken.insert(path.to_owned()) {
            volume.fault_showing(Fault::Invalid, shown, "conflicting duplicate paths");
        }
    };
    for source in volume.field("sources").items() {
        for keyed in [source.field("secret"), source.field("configMap")].into_iter().filter(|keyed| keyed.exists()) {
            let name = keyed.field("name").required().str();
            for file in keyed.field("items").items() {
                key_file(file);
                file.field("path").optional().check(|path| take(path.str(), name));
            }
        }
        let downward = source.field("downwardAPI");
        for file in downward.field("items").items() {
            downward_file(file.reported_at(downward));
            file.field("path").optional().check(|path| take(path.str(), path.str()));
        }
        source.field("serviceAccountToken").check(|token| self::token(token, volume));
        source.field("clusterTrustBundle").check(certificates::trust_bundle).check(|bundle| {
            let path = bundle.field("path").str();
            take(path, path);
        });
        source.field("podCertificate").check(|source| certificates::pod_certificate(source, |path| take(path, path)));
        if source.len() > 1 {
            source.forbidden("may not specify more than 1 volume type per source");
        }
    }
}

fn token(token: At, volume: At) {
    let lifetime = token.field("expirationSeconds");
    if lifetime.int() < 600 {
        lifetime.invalid("may not specify a duration less than 10 minutes");
    } else if lifetime.int() > 1 << 32 {
        lifetime.invalid("may not specify a duration larger than 2^32 seconds");
    }
    token.reported_at(volume).field("path").required().check(paths::of_file);
}
