//! Any object of any built-in kind gets an answer, when it is created and when it is then patched.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_api::{Api, PatchType, Request};
use kmend_client::Resource;
use kmend_fuzz::typed;
use kmend_schema::builtin;
use serde_json::json;

thread_local!(static API: Api = Api::in_memory());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = API.with(|api| run(api, &mut Unstructured::new(bytes)));
});

fn run(api: &Api, bytes: &mut Unstructured) -> Result<()> {
    let known = bytes.choose(builtin::resources())?;
    let resource = Resource::from(known);
    let path = resource.object_path("default", "a");
    let mut object = || {
        let mut object = json!({"apiVersion": known.api_version, "kind": known.kind, "metadata": {"name": "a"}});
        if let Some(fields) = typed(bytes, known.ty, 9)?.as_object() {
            for (key, value) in
                fields.iter().filter(|(key, _)| !matches!(key.as_str(), "apiVersion" | "kind" | "metadata"))
            {
                object[key] = value.clone();
            }
        }
        Ok::<_, arbitrary::Error>(object)
    };
    let (first, second) = (object()?, object()?);
    let patch_type = *bytes.choose(&[PatchType::Merge, PatchType::Strategic, PatchType::Apply])?;
    api.call(Request::post(resource.collection_path("default"), first));
    api.call(Request::patch(&path, patch_type, second).with_param("fieldManager", "a"));
    api.call(Request::get(&path).with_accept("application/json;as=Table;v=v1;g=meta.k8s.io"));
    api.call(Request::delete(path));
    Ok(())
}
