//! Any text is refused or is a quantity, whose stored spelling is one too.

#![no_main]

use kmend_api::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(amount) = text.parse::<Quantity>() {
        assert!(!amount.to_f64().is_nan());
    }
    if let Ok(Some(stored)) = Quantity::respell(text) {
        stored.parse::<Quantity>().expect("what is stored can be read");
    }
});
