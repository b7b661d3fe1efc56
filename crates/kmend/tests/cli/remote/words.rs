//! A cluster's messages are shown, though its webhooks and policies may put anything into them.

use kmend_api::{Method, Response};
use serde_json::json;

use super::mock::{Act, Cluster, refusal};

const SECRETS: &str = "/api/v1/namespaces/shop/secrets";

#[test]
fn what_a_cluster_quotes_from_a_secret_is_masked() {
    let cluster = Cluster::scripted(None, SECRETS, |request, _| match request.method {
        Method::Patch => Act::Answer(
            refusal(403, r#"db: old-pass is b2xkLXBhc3M=, "new\"pass" is weak, pin:42 in 42 ways"#)
                .with_header("warning", r#"299 - "old-pass has leaked""#),
        ),
        _ => Act::Serve,
    });
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"},
        "stringData": {"password": "new\"pass", "pin": "42", "user": "db"},
    });
    cluster.sandbox.file("db.json", secret.to_string()).play(
        r#"
$ kmend --kubeconfig config create secret generic db --from-literal=password=old-pass
secret/db created
$ kmend --kubeconfig config apply --server-side -f db.json
warning: *** has leaked
error: secret/db was refused: db: *** is ***, "***" is weak, pin:*** in 42 ways
...
[exit 1]
$ kmend --kubeconfig config plan --server-side -f db.json 2>&1 | grep weak
[..] db: *** is ***, "***" is weak, pin:*** in 42 ways
$ kmend --kubeconfig config plan --server-side -f db.json --show-secrets 2>&1 | grep weak
[..] db: old-pass is b2xkLXBhc3M=, "new\"pass" is weak, pin:42 in 42 ways
"#,
    );
}

#[test]
fn a_message_of_several_lines_stays_within_its_error() {
    let cluster = Cluster::start(|_, _| Act::Answer(Response::new(403, "no\n::error::x\n- old\n+ new\n".to_owned())));
    cluster.sandbox.play(
        r"
$ kmend --kubeconfig config get configmaps
error: no
       | ::error::x
       | - old
       | + new
[exit 1]
",
    );
}
