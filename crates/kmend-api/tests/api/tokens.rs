//! Service-account tokens and static ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use kmend_api::{Api, Request, SigningKey, User};
use serde_json::json;

use crate::{create, delete, get};

const ACCOUNT: &str = "/api/v1/namespaces/default/serviceaccounts/ci";

fn token(api: &Api) -> String {
    if get(api, ACCOUNT).is_err() {
        create(api, json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "ci"}})).unwrap();
    }
    let answer = api.call(Request::post(format!("{ACCOUNT}/token"), json!({}))).into_result().unwrap();
    answer["status"]["token"].as_str().unwrap().to_owned()
}

#[test]
fn a_token_ends_a_minute_after_its_time_or_with_its_account() {
    let now = Arc::new(AtomicU64::new(1_000_000));
    let clock = Arc::clone(&now);
    let api = Api::builder().clock(move || UNIX_EPOCH + Duration::from_secs(clock.load(Ordering::SeqCst))).in_memory();
    let first = token(&api);
    now.fetch_add(3660, Ordering::SeqCst);
    assert_eq!(api.authenticate(&first).unwrap().name, "system:serviceaccount:default:ci");
    now.fetch_add(1, Ordering::SeqCst);
    assert_eq!(api.authenticate(&first).unwrap_err().code, 401);

    let second = token(&api);
    delete(&api, ACCOUNT).unwrap();
    assert!(api.authenticate(&token(&api)).is_ok() && api.authenticate(&second).is_err());
}

#[test]
fn a_seed_does_not_give_the_key_away_and_a_changed_token_is_refused() {
    let [api, twin] = [(); 2].map(|()| Api::builder().seed(1).in_memory());
    let (own, foreign, later) = (token(&api), token(&twin), token(&api));
    let (signed, _) = own.rsplit_once('.').unwrap();
    let claims = signed.split_once('.').unwrap().1;
    let swapped = format!("{signed}.{}", later.rsplit_once('.').unwrap().1);
    // The last has the header {"alg":"none"}.
    for bad in [
        foreign,
        swapped,
        format!("{signed}."),
        format!("{own}."),
        String::new(),
        format!("eyJhbGciOiJub25lIn0.{claims}."),
    ] {
        assert_eq!(api.authenticate(&bad).unwrap_err().code, 401, "{bad}");
    }
}

#[test]
fn a_store_keeps_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let token = token(&Api::open(folder.path()).unwrap());
    assert!(Api::open(folder.path()).unwrap().authenticate(&token).is_ok());
}

#[test]
fn a_given_key_is_the_same_in_either_form() {
    let pairs = [
        [include_str!("../keys/rsa-pkcs1.pem"), include_str!("../keys/rsa-pkcs8.pem")],
        [include_str!("../keys/p384-sec1.pem"), include_str!("../keys/p384-pkcs8.pem")],
    ];
    for pair in pairs {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = pair.map(|text| {
            let key = SigningKey::from_pem(text.as_bytes()).unwrap();
            Api::builder().service_account_key(key).open(folder.path()).unwrap()
        });
        let token = token(&first);
        assert!(second.authenticate(&token).is_ok() && Api::open(folder.path()).unwrap().authenticate(&token).is_err());
    }
    assert!(SigningKey::from_pem(b"-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n").is_err());
}

#[test]
fn a_static_token_lasts_as_long_as_it_is_kept() {
    let api = Api::in_memory();
    let kept = api.accept_token("open sesame", User::new("ali", ["staff"]));
    assert_eq!(api.authenticate("open sesame").unwrap().groups, ["staff", "system:authenticated"]);
    drop(kept);
    assert!(api.authenticate("open sesame").is_err());
}
