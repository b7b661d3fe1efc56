//! Named formats: `format.dns1123Label().validate(text)`.

use super::{Cost, Function};
use crate::cel::value::{NO_OVERLOAD, Outcome, Val};
use crate::go::url::Url;
use crate::json_schema::formats::Format;
use crate::validation::{meta, names};

/// Declares each format with its rule, a function that gives it, and the two functions that all share.
macro_rules! formats {
    ($($name:literal: $rule:expr,)*) => {
        const FORMATS: &[(&str, names::Rule)] = &[$(($name, $rule)),*];

        pub(super) const ALL: &[Function] = &[
            $((concat!("format.", $name), "() -> Format", Cost::Unit, |_| Ok(Val::Format($name))),)*
            ("format.named", "(string) -> optional(Format)", Cost::Unit, named),
            ("validate", "Format.(string) -> optional(list(string))", Cost::Validate, validate),
        ];
    };
}

formats! {
    "dns1123Label": names::dns_label,
    "dns1123Subdomain": names::dns_subdomain,
    "dns1035Label": names::dns_1035_label,
    "dns1123LabelPrefix": |text| meta::name_prefix(text, names::dns_label),
    "dns1123SubdomainPrefix": |text| meta::name_prefix(text, names::dns_subdomain),
    "dns1035LabelPrefix": |text| meta::name_prefix(text, names::dns_1035_label),
    "qualifiedName": names::qualified,
    "labelValue": names::label_value,
    "uri": |text| Url::parse_absolute(text).err().into_iter().collect(),
    "uuid": |text| unless("uuid", text, "does not match the UUID format"),
    "byte": |text| unless("byte", text, "invalid base64"),
    "date": |text| unless("date", text, "invalid date"),
    "datetime": |text| unless("datetime", text, "invalid datetime"),
}

/// The problem, unless the text is of this OpenAPI format.
fn unless(format: &str, text: &str, problem: &str) -> Vec<String> {
    Format::named(format).filter(|format| !(format.accepts)(text)).map(|_| problem.to_owned()).into_iter().collect()
}

fn named<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let name = args[0].text()?;
    Ok(Val::optional(FORMATS.iter().find(|format| format.0 == name).map(|format| Val::Format(format.0))))
}

fn validate<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let format = FORMATS.iter().find(|format| matches!(args[0], Val::Format(name) if name == format.0));
    let problems = format.ok_or(NO_OVERLOAD)?.1(args[1].text()?);
    Ok(Val::optional((!problems.is_empty()).then(|| problems.into_iter().map(Val::from).collect())))
}
