//! A controller that keeps a copy of each ConfigMap in the namespace `mirror`.
//!
//! Owner references cannot cross namespaces, so a finalizer removes the copy. Nothing here knows of kmend: see `tests/`.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{DeleteParams, ObjectMeta, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::finalizer::{self, Event, finalizer};
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};

/// The namespace of the copies.
pub const MIRROR: &str = "mirror";

/// Holds an original until its copy is gone.
pub const FINALIZER: &str = "example.com/mirror";

/// Mirrors the ConfigMaps of the client's namespace, for ever.
pub async fn run(client: Client) {
    let originals = Api::<ConfigMap>::default_namespaced(client.clone());
    let retry = |_, _: &_, _| Action::requeue(Duration::from_secs(1));
    let controller = Controller::new(originals, watcher::Config::default());
    controller.run(reconcile, retry, Arc::new(client)).for_each(|_| async {}).await;
}

async fn reconcile(original: Arc<ConfigMap>, client: Arc<Client>) -> Result<Action, finalizer::Error<kube::Error>> {
    let originals = Api::default_namespaced(Client::clone(&client));
    let copies = Api::namespaced(Client::clone(&client), MIRROR);
    finalizer(&originals, FINALIZER, original, |event| async {
        match event {
            Event::Apply(original) => copy(&original, &copies).await?,
            Event::Cleanup(original) => remove(&original.name_any(), &copies).await?,
        }
        Ok(Action::await_change())
    })
    .await
}

/// Server-side apply removes the keys that the original has lost, and leaves those that others have added.
async fn copy(original: &ConfigMap, copies: &Api<ConfigMap>) -> kube::Result<()> {
    let name = original.name_any();
    let metadata = ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() };
    let copy = ConfigMap { metadata, data: original.data.clone(), ..ConfigMap::default() };
    copies.patch(&name, &PatchParams::apply("mirror").force(), &Patch::Apply(copy)).await.map(drop)
}

async fn remove(name: &str, copies: &Api<ConfigMap>) -> kube::Result<()> {
    match copies.delete(name, &DeleteParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        outcome => outcome.map(drop),
    }
}
