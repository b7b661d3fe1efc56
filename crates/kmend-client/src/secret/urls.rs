//! URLs, which may carry a password before the host and a token in the query.

use std::borrow::Cow;

use super::STARS;

/// A word of a command line as a message may repeat it. Of a URL, the user, the password and the query are masked.
///
/// ```
/// assert_eq!(kmend_client::mask_url("ftp://ada:secret@example.com/a?token=1"), "ftp://***@example.com/a?***");
/// ```
pub fn mask_url(word: &str) -> Cow<'_, str> {
    let Some((scheme, rest)) = word.split_once("://") else { return word.into() };
    // A password may hold any character by mistake, so all before the last `@` goes.
    let (user, rest) = rest.rsplit_once('@').map_or((String::new(), rest), |(_, rest)| (format!("{STARS}@"), rest));
    let (address, query) =
        rest.split_once('?').map_or((rest, String::new()), |(first, _)| (first, format!("?{STARS}")));
    format!("{scheme}://{user}{address}{query}").into()
}
