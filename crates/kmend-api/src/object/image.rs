//! The names of container images, by the grammar of the `distribution/reference` package.

/// The name of an image: `[HOST[:PORT]/]PATH[:TAG][@DIGEST]`.
///
/// ```
/// use kmend_api::ImageReference;
///
/// assert!(ImageReference::parse("example.com:5000/shop/web").unwrap().means_latest());
/// assert!(!ImageReference::parse("web:1.2").unwrap().means_latest());
/// assert!(ImageReference::parse("Web").is_none());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageReference<'a> {
    /// The host and the path.
    name: &'a str,
    tag: Option<&'a str>,
    digest: Option<&'a str>,
}

impl<'a> ImageReference<'a> {
    /// `None` if the text does not have that form.
    pub fn parse(text: &'a str) -> Option<ImageReference<'a>> {
        let (tagged, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = match tagged.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (tagged, None),
        };
        let path = name.split_once('/').filter(|(host, _)| is_host(host)).map_or(name, |(_, path)| path);
        let is_sound = path.split('/').all(is_path_part) && tag.is_none_or(is_tag) && digest.is_none_or(is_digest);
        is_sound.then_some(ImageReference { name, tag, digest })
    }

    /// Whether a server takes it for `latest`, and so pulls it every time. It does not if the name is too long, is an
    /// image's ID, or has a digest of an unknown sort.
    pub fn means_latest(&self) -> bool {
        let is_latest = match self.tag {
            Some(tag) => tag == "latest" && self.digest.is_none_or(is_known_digest),
            None => self.digest.is_none() && !is_hex(self.name, 64),
        };
        is_latest && self.path_length() <= 255
    }

    /// The length of the path within its registry. Docker Hub puts a path of one part under `library/`.
    fn path_length(&self) -> usize {
        let is_registry = |first: &str| first == "localhost" || first.contains(|c| matches!(c, '.' | ':' | 'A'..='Z'));
        match self.name.split_once('/') {
            Some(("docker.io" | "index.docker.io", path)) if !path.contains('/') => "library/".len() + path.len(),
            Some((first, path)) if is_registry(first) && is_host(first) => path.len(),
            Some(_) => self.name.len(),
            None => "library/".len() + self.name.len(),
        }
    }
}

fn is_host(text: &str) -> bool {
    let host = match text.rsplit_once(':') {
        Some((host, port)) if !port.is_empty() && port.bytes().all(|digit| digit.is_ascii_digit()) => host,
        _ => text,
    };
    let is_label =
        |label: &str| label.trim_matches('-') == label && is_made_of(label, |c| c.is_ascii_alphanumeric() || c == '-');
    match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => is_made_of(address, |c| c.is_ascii_hexdigit() || c == ':'),
        None => host.split('.').all(is_label),
    }
}

/// Runs of lower-case letters and digits, joined by a dot, one or two underscores, or dashes.
fn is_path_part(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_joint = |joint: &str| matches!(joint, "." | "_" | "__") || joint.bytes().all(|byte| byte == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_joint)
}

fn is_tag(tag: &str) -> bool {
    tag.len() <= 128
        && !tag.starts_with(['.', '-'])
        && is_made_of(tag, |c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn is_digest(digest: &str) -> bool {
    digest.split_once(':').is_some_and(|(algorithm, hex)| {
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic()) && is_made_of(word, |c| c.is_ascii_alphanumeric())
        };
        algorithm.split(['-', '_', '+', '.']).all(is_word)
            && hex.len() >= 32
            && is_made_of(hex, |c| c.is_ascii_hexdigit())
    })
}

fn is_made_of(text: &str, is_allowed: impl Fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(is_allowed)
}

fn is_known_digest(digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
