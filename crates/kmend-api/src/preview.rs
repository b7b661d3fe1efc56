//! What a write makes of one object, with no server at hand.

use std::sync::Arc;

use kmend_schema::{Release, Type};
use serde_json::Value;

use crate::request::{Request, Response};
use crate::state::{Server, Settings};
use crate::store::{Memory, Shared};
use crate::write;

/// Runs a create, an update or a patch on `live`, which is null if there is no object, as far as validation would begin.
///
/// It merges, records ownership and fills in defaults; an update of a built-in kind also goes through that kind's
/// strategy. It needs no store and runs no admission, so it works on an object from any cluster, of any kind that `ty`
/// describes. The answer has the object, and a [trace](crate::trace) if the request asks for one.
///
/// ```
/// use kmend_api::{PatchType, Release, Request, preview};
/// use serde_json::json;
///
/// let live = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 9}});
/// let (path, patch) = ("/apis/apps/v1/namespaces/default/deployments/web", json!({"spec": {"replicas": null}}));
/// let ty = kmend_schema::builtin::kind("apps/v1", "Deployment").unwrap();
/// let answer = preview(Release::NEWEST, &live, ty, &Request::patch(path, PatchType::Merge, patch));
/// assert_eq!(answer.into_result()?["spec"]["replicas"], 1);
/// # Ok::<(), kmend_api::Status>(())
/// ```
pub fn preview(release: Release, live: &Value, ty: &Type, request: &Request) -> Response {
    let store = Shared::new(Box::new(Memory::default()), None, release);
    let server = Server::new(Arc::new(store), Settings { release, ..Settings::default() });
    let answer = server.run(false, |state| {
        if request.is_traced {
            state.tracer.start();
        }
        let new = write::preview(state, live.into(), ty, request);
        let answer = new.map_or_else(Response::from, |new| Response::new(200, Value::from(&new)));
        Ok(Response { trace: state.tracer.finish(ty, &[]).map(Box::new), ..answer })
    });
    answer.unwrap_or_else(Response::from)
}
