//! The `Accept` header.

use crate::request::{JSON, PROTOBUF, Status, YAML};

/// One media type that a client takes, with its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a>(&'a str);

/// What a header offers, from the most wanted. An empty one takes anything.
pub(crate) fn choices(header: &str) -> Vec<Choice<'_>> {
    let header = if header.is_empty() { "*/*" } else { header };
    let mut choices: Vec<Choice> = header.split(',').map(Choice).collect();
    choices.sort_by(|a, b| b.quality().total_cmp(&a.quality()).then(a.wildcards().cmp(&b.wildcards())));
    choices
}

pub(crate) fn not_acceptable(message: String) -> Status {
    Status::new(406, "NotAcceptable", message)
}

/// The refusal of a header that offers nothing which can be served.
pub(crate) fn none_is_served() -> Status {
    not_acceptable(format!("only the following media types are accepted: {JSON}, {YAML}, {PROTOBUF}"))
}

impl<'a> Choice<'a> {
    /// Clients that prefer protobuf read JSON too.
    pub(crate) fn takes_json(self) -> bool {
        self.covers(JSON) || self.covers(PROTOBUF)
    }

    /// Whether it names this media type, or covers it with a wildcard.
    pub(crate) fn covers(self, media_type: &str) -> bool {
        match self.media_type() {
            "*/*" | "*" => true,
            own => own.strip_suffix('*').map_or(own == media_type, |family| media_type.starts_with(family)),
        }
    }

    /// A parameter's value, or `""`.
    pub(crate) fn param(self, name: &str) -> &'a str {
        let mut params = self.0.split(';').skip(1).filter_map(|param| param.split_once('='));
        params.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim())
    }

    fn media_type(self) -> &'a str {
        self.0.split(';').next().unwrap_or_default().trim()
    }

    fn quality(self) -> f32 {
        self.param("q").parse().unwrap_or(1.0)
    }

    fn wildcards(self) -> usize {
        self.media_type().matches('*').count()
    }
}
