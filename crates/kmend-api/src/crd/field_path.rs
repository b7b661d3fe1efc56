//! The paths by which a CEL rule's `fieldPath` and a selectable field name a place: `.spec.ports['a.b']`.

use super::path::Path;
use crate::json_schema::Schema;

/// The schema at `text`, and the path to it as a fault spells it.
pub(crate) fn follow<'s>(text: &str, start: &'s Schema, takes_brackets: bool) -> Result<(&'s Schema, String), String> {
    const ENDED: &str = "unexpected end of JSON path";
    let (mut rest, mut schema, mut spelt) = (text, start, String::new());
    while let Some(token) = next_token(&mut rest) {
        let name = match token {
            "." => next_token(&mut rest).ok_or(ENDED)?.to_owned(),
            "[" if !takes_brackets => return Err("array notation is not allowed".to_owned()),
            "[" => {
                let name = next_token(&mut rest).and_then(unquote);
                name.filter(|_| next_token(&mut rest) == Some("]")).ok_or("expected a name in single quotes")?
            }
            _ => return Err(format!("expected [ or . but got: {token}")),
        };
        spelt = Path::Root(&spelt).entry(&name, schema.values().is_none()).to_string();
        schema = schema.child(&name).ok_or("does not refer to a valid field")?;
    }
    Ok((schema, spelt))
}

/// A dot, a bracket, a quoted name with its quotes, or a bare name.
fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let end = match rest.chars().next()? {
        '.' | '[' | ']' => Some(1),
        '\'' => rest.match_indices('\'').skip(1).map(|(at, _)| at + 1).find(|end| !rest[..*end].ends_with("\\'")),
        _ => rest.find(['.', '[', ']']),
    };
    let token;
    (token, *rest) = rest.split_at(end.unwrap_or(rest.len()));
    Some(token)
}

fn unquote(token: &str) -> Option<String> {
    let mut letters = token.strip_prefix('\'')?.strip_suffix('\'')?.chars();
    let mut name = String::new();
    while let Some(letter) = letters.next() {
        name.push(match (letter == '\\').then(|| letters.next()) {
            None => letter,
            Some(Some(sign @ ('\'' | '\\'))) => sign,
            Some(escape) => char::from(7 + "abtnvfr".find(escape?)? as u8),
        });
    }
    Some(name)
}
