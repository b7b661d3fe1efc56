//! Any protobuf body, sent to any resource, gets an answer.

#![no_main]

use kmend_api::{Api, Method, Request};
use kmend_client::Resource;
use kmend_schema::builtin;

thread_local!(static API: Api = Api::in_memory());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [which, is_wrapped, message @ ..] = bytes else { return };
    let resource = &builtin::resources()[usize::from(*which) % builtin::resources().len()];
    let type_meta = [field(1, resource.api_version.as_bytes()), field(2, resource.kind.as_bytes())].concat();
    let envelope = if *is_wrapped > 16 { [field(1, &type_meta), field(2, message)].concat() } else { message.to_vec() };
    let request = Request::new(Method::Post, Resource::from(resource).collection_path("default"))
        .with_body("application/vnd.kubernetes.protobuf", [b"k8s\0", &envelope[..]].concat())
        .with_param("dryRun", "All");
    API.with(|api| api.call(request));
});

/// A field that holds bytes, with its length in three bytes.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let length = content.len();
    [&[number << 3 | 2, length as u8 | 0x80, (length >> 7) as u8 | 0x80, (length >> 14) as u8], content].concat()
}
