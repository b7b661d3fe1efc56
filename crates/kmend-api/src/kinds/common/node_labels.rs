//! The labels of Nodes that newer ones have replaced.

const REPLACED: [(&str, &str, &str); 5] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch", "v1.14"),
    ("beta.kubernetes.io/os", "kubernetes.io/os", "v1.14"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type", "v1.17"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region", "v1.17"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone", "v1.17"),
];

/// The label that means the same as a beta label.
pub(crate) fn successor(label: &str) -> Option<&'static str> {
    REPLACED.iter().find(|(old, ..)| *old == label).map(|(_, new, _)| *new)
}

/// What the server's warnings say of a label.
pub(crate) fn advice(label: &str) -> Option<String> {
    if label == "node-role.kubernetes.io/master" {
        return Some("use \"node-role.kubernetes.io/control-plane\" instead".to_owned());
    }
    let (_, new, since) = REPLACED.iter().find(|(old, ..)| *old == label)?;
    Some(format!("deprecated since {since}; use \"{new}\" instead"))
}
