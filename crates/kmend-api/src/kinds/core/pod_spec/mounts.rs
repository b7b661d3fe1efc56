//! How a container mounts volumes, and attaches them as devices.

use foldhash::{HashMap, HashSet};

use super::paths;
use super::volumes::Volumes;
use crate::kinds::common::disks;
use crate::object::Read;
use crate::validation::{At, Fault};

/// The paths of a list's items, by volume. The last of a volume's paths stands for all.
struct Places<'a> {
    volumes: HashSet<&'a str>,
    paths: HashSet<&'a str>,
}

impl<'a> Places<'a> {
    fn of(list: At<'a>, path: &str) -> Places<'a> {
        let last: HashMap<_, _> =
            list.value().items().iter().map(|item| (item["name"].text(), item[path].text())).collect();
        Places { volumes: last.keys().copied().collect(), paths: last.into_values().collect() }
    }
}

pub(super) fn validate(container: At, volumes: &Volumes) {
    let (mounts, devices) = (container.field("volumeMounts"), container.field("volumeDevices"));
    let (of_devices, mut seen) = (Places::of(devices, "devicePath"), HashSet::default());
    for mount in mounts.items() {
        let (name, path) = (mount.field("name"), mount.field("mountPath"));
        name.required();
        if !volumes.contains_key(name.str()) {
            name.fault(Fault::NotFound, "");
        }
        path.required();
        unique(path, &mut seen);
        if of_devices.volumes.contains(name.str()) {
            name.invalid("must not already exist in volumeDevices");
        }
        if of_devices.paths.contains(path.str()) {
            path.invalid("must not already exist as a path in volumeDevices");
        }
        options(mount, mounts, container.value()["securityContext"]["privileged"].flag());
    }
    devices.check(|devices| self::devices(devices, &Places::of(mounts, "mountPath"), volumes));
}

fn unique<'a>(field: At<'a>, seen: &mut HashSet<&'a str>) {
    if !seen.insert(field.str()) {
        field.invalid("must be unique");
    }
}

/// The server leaves the mount's index out of most of these paths.
fn options(indexed: At, mounts: At, is_privileged: bool) {
    let mount = indexed.reported_at(mounts);
    let has_sub_path = mount.field("subPath").check(paths::descending).exists();
    if has_sub_path {
        indexed.field("subPathExpr").check(|path| path.invalid("subPathExpr and subPath are mutually exclusive"));
    }
    mount.field("subPathExpr").check(paths::descending);
    let propagation = mount.field("mountPropagation").one_of(&["Bidirectional", "HostToContainer", "None"]);
    if propagation.str() == "Bidirectional" && !is_privileged {
        propagation.forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
    let recursive = mount.field("recursiveReadOnly").one_of(&["Disabled", "Enabled", "IfPossible"]);
    if matches!(recursive.str(), "Enabled" | "IfPossible") {
        if !mount.field("readOnly").flag() {
            recursive.forbidden("may only be specified when readOnly is true");
        }
        if propagation.exists() && propagation.str() != "None" {
            recursive.forbidden("may only be specified when mountPropagation is None or not specified");
        }
    }
}

fn devices(devices: At, of_mounts: &Places, volumes: &Volumes) {
    let (mut names, mut paths) = (HashSet::default(), HashSet::default());
    for device in devices.items() {
        let (name, path) = (device.field("name"), device.field("devicePath"));
        name.required();
        unique(name, &mut names);
        match volumes.get(name.str()) {
            None => name.fault(Fault::NotFound, ""),
            Some(volume) if volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null() => {
                name.invalid("can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode");
            }
            Some(_) => {}
        }
        path.required();
        if disks::has_backsteps(path.str()) {
            path.invalid("can not contain backsteps ('..')");
        } else {
            unique(path, &mut paths);
        }
        if of_mounts.volumes.contains(name.str()) {
            name.invalid("must not already exist in volumeMounts");
        }
        if of_mounts.paths.contains(path.str()) {
            path.invalid("must not already exist as a path in volumeMounts");
        }
    }
}
