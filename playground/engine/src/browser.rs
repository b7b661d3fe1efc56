//! The functions that JavaScript calls. Both ways, values travel as JSON text.

use std::cell::RefCell;

use kmend_api::Release;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::Player;

thread_local! {
    static PLAYER: RefCell<Player> = RefCell::default();
}

/// Turns a panic into an exception that has its message. The module must not be used after one.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// The Kubernetes releases that a scenario may name, from the oldest to the newest.
#[wasm_bindgen]
pub fn releases() -> Vec<String> {
    Release::ALL.iter().map(Release::to_string).collect()
}

/// See [`Player::play`].
#[wasm_bindgen]
pub fn play(scenario: &str) -> Result<String, JsError> {
    let scenario = serde_json::from_str(scenario)?;
    Ok(serde_json::to_string(&PLAYER.with_borrow_mut(|player| player.play(&scenario))?)?)
}
