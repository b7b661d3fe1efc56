//! Any bytes are read or refused. What is read has places, and can be sent as JSON.

#![no_main]

use kmend_manifest::{Node, parse_plain, parse_yaml, read_past_errors, to_json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = (parse_yaml(bytes), parse_plain(bytes));
    for document in read_past_errors(bytes).into_iter().flatten() {
        visit(document.origin().root(), &mut 1000);
        kmend_manifest::parse_json(to_json(document.value()).as_bytes()).expect("its JSON can be read");
    }
});

fn visit(node: Node, budget: &mut usize) {
    assert!(node.span().start <= node.span().end && node.position().line > 0);
    let _ = (node.text(), node.scalar());
    for child in node.items().chain(node.entries().into_iter().map(|(_, child)| child)) {
        let Some(left) = budget.checked_sub(1) else { return };
        *budget = left;
        visit(child, budget);
    }
}
