//! The controller against a cluster in this process.

use std::error::Error;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::runtime::wait::await_condition;
use kube::{Api, Client, ResourceExt};
use mirror_controller::{FINALIZER, MIRROR};
use serde_json::{Value, from_value, json};

/// Waits until the ConfigMap `settings` holds `data`, or for null until it is gone.
async fn until(maps: &Api<ConfigMap>, data: Value) -> Result<(), Box<dyn Error>> {
    let holds = |map: Option<&ConfigMap>| json!(map.map(|map| &map.data)) == data;
    tokio::time::timeout(Duration::from_secs(60), await_condition(maps.clone(), "settings", holds)).await??;
    Ok(())
}

#[tokio::test]
async fn a_copy_follows_its_original() -> Result<(), Box<dyn Error>> {
    let service = kmend_server::Service::in_memory();
    let client = Client::new(service, "default");

    let (post, patch) = (PostParams::default(), PatchParams::default());
    Api::<Namespace>::all(client.clone()).create(&post, &from_value(json!({"metadata": {"name": MIRROR}}))?).await?;
    let originals = Api::<ConfigMap>::default_namespaced(client.clone());
    let copies = Api::<ConfigMap>::namespaced(client.clone(), MIRROR);
    tokio::spawn(mirror_controller::run(client));

    let settings = json!({"metadata": {"name": "settings"}, "data": {"colour": "red", "size": "9"}});
    originals.create(&post, &from_value(settings)?).await?;
    until(&copies, json!({"colour": "red", "size": "9"})).await?;
    assert_eq!(originals.get("settings").await?.finalizers(), [FINALIZER]);

    // The controller prunes what it owns, and only that.
    copies.patch("settings", &patch, &Patch::Merge(json!({"data": {"note": "mine"}}))).await?;
    originals.patch("settings", &patch, &Patch::Merge(json!({"data": {"size": null}}))).await?;
    until(&copies, json!({"colour": "red", "note": "mine"})).await?;

    let deleted = originals.delete("settings", &DeleteParams::default()).await?;
    assert!(deleted.is_left(), "the finalizer holds the original");
    until(&originals, Value::Null).await?;
    assert_eq!(copies.get_opt("settings").await?, None);
    Ok(())
}
