//! Managers apply and update in any order. What they own can be written and read, and forcing never conflicts.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_fuzz::{pod, typed};
use kmend_merge::server_side::{Error, FieldManager, Managers};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});

fn run(bytes: &mut Unstructured) -> Result<()> {
    let fields = FieldManager::new(pod(), "v1");
    let (mut live, mut managers) = (None, Managers::default());
    for _ in 0..4 {
        let (name, is_apply, force) = (*bytes.choose(&["a", "b", "kubectl"])?, bytes.arbitrary()?, bytes.arbitrary()?);
        let mut object = json!({"apiVersion": "v1", "kind": "Pod"});
        for (key, ty) in ["metadata", "spec"].into_iter().filter_map(|key| Some((key, pod().child(key)?))) {
            object[key] = typed(bytes, ty, 5)?;
        }
        let written = if is_apply {
            let applied = fields.apply(live.as_ref(), object, managers.clone(), name, force);
            applied.map(|applied| (applied.object, applied.managers))
        } else {
            fields.update(live.as_ref(), &object, managers.clone(), name).map(|managers| (object, managers))
        };
        match written {
            Ok((object, owners)) => (live, managers) = (Some(object), owners),
            Err(error) => assert!(!(force && matches!(error, Error::Conflicts(_)))),
        }
        let written = managers.to_value();
        assert_eq!(Managers::from_value(&written).expect("it can be read").to_value(), written);
    }
    Ok(())
}
