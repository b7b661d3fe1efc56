//! How much history a store on disk keeps, and how much space it takes.

use std::path::Path;

use kmend_api::{Api, Cluster};
use serde_json::json;

use crate::watch::{drain, start};
use crate::{CONFIG_MAPS, config_map, create, patch};

fn mebibytes(folder: &Path) -> u64 {
    std::fs::metadata(folder.join("store.db")).unwrap().len() >> 20
}

fn create_many(api: &Api, prefix: &str, count: usize) {
    api.batch(&mut || (0..count).for_each(|it| _ = create(api, config_map(&format!("{prefix}{it}"))).unwrap()))
        .unwrap();
}

/// Makes the ConfigMap `a`, of a megabyte.
fn create_large(api: &Api) {
    let mut large = config_map("a");
    large["data"]["ballast"] = "x".repeat(1_000_000).into();
    create(api, large).unwrap();
}

fn update_large(api: &Api, round: usize) {
    patch(api, &format!("{CONFIG_MAPS}/a"), json!({"data": {"round": round.to_string()}})).unwrap();
}

#[test]
fn a_watcher_that_was_up_to_date_gets_all_of_a_large_commit() {
    let folder = tempfile::tempdir().unwrap();
    let (watcher, writer) = (Api::open(folder.path()).unwrap(), Api::open(folder.path()).unwrap());
    let mut watch = start(&watcher, "");
    assert!(drain(&mut watch).is_empty());
    create_many(&writer, "large", 2600);
    // Each command that follows trims the history.
    for command in 0..3 {
        create(&Api::open(folder.path()).unwrap(), config_map(&format!("small{command}"))).unwrap();
    }
    watcher.refresh();
    assert_eq!(drain(&mut watch).iter().filter(|event| event["type"] == "ADDED").count(), 2603);
}

#[test]
fn history_is_bounded_in_bytes_and_its_space_is_given_back() {
    let folder = tempfile::tempdir().unwrap();
    let api = Api::builder().sync_to_disk(false).open(folder.path()).unwrap();
    create_large(&api);
    let mut early = start(&api, "");
    (0..60).for_each(|round| update_large(&api, round));
    assert!((32..42).contains(&mebibytes(folder.path())), "{} MiB", mebibytes(folder.path()));
    assert_eq!(drain(&mut early).last().unwrap()["object"]["code"], 410);

    (0..10).for_each(|round| create_many(&api, &format!("small{round}-"), 250));
    assert!(mebibytes(folder.path()) < 8, "{} MiB", mebibytes(folder.path()));
}

#[test]
fn commands_leave_no_more_erased_space_than_a_few_versions() {
    let folder = tempfile::tempdir().unwrap();
    create_large(&Api::open(folder.path()).unwrap());
    for round in 0..12 {
        update_large(&Api::open(folder.path()).unwrap(), round);
        assert!(mebibytes(folder.path()) < 6, "{} MiB", mebibytes(folder.path()));
    }
}

#[test]
fn a_collection_that_was_empty_shows_what_the_batch_or_another_process_adds() {
    let folder = tempfile::tempdir().unwrap();
    let [api, other] = [(); 2].map(|()| Api::open(folder.path()).unwrap());
    let count = |url| crate::get(&api, url).unwrap()["items"].as_array().unwrap().len();
    let secrets = "/api/v1/namespaces/default/secrets";
    api.batch(&mut || {
        assert_eq!((count(CONFIG_MAPS), count(secrets)), (0, 0));
        create(&api, config_map("a")).unwrap();
        assert_eq!(count(CONFIG_MAPS), 1);
    })
    .unwrap();
    create(&other, json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}})).unwrap();
    assert_eq!(count(secrets), 1);
}

#[test]
fn an_object_that_was_just_read_shows_what_the_batch_or_another_process_does_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let [api, other] = [(); 2].map(|()| Api::open(folder.path()).unwrap());
    let url = format!("{CONFIG_MAPS}/a");
    let read = || crate::get(&api, &url).map(|found| found["data"]["by"].clone()).map_err(|status| status.code);
    let write = |api: &Api, by| {
        let patch = kmend_api::Request::patch(&url, kmend_api::PatchType::Merge, json!({"data": {"by": by}}));
        api.call(patch).into_result().unwrap();
    };
    api.batch(&mut || {
        assert_eq!(read(), Err(404));
        create(&api, config_map("a")).unwrap();
        assert_eq!(read(), Ok(json!(null)));
        write(&api, "batch");
        assert_eq!(read(), Ok(json!("batch")));
    })
    .unwrap();
    write(&other, "other");
    assert_eq!(read(), Ok(json!("other")));
    other.call(kmend_api::Request::delete(&url)).into_result().unwrap();
    assert_eq!(read(), Err(404));
}
