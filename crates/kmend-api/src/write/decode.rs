//! From a document to an object of the URL's kind: normalised and defaulted, with its unknown fields reported.

use kmend_merge::tree::{Value, json};
use kmend_schema::builtin;

use super::body::{self, Format, Read, Unreadable};
use super::options::Strictness;
use super::spelling;
use super::writer::Writer;
use crate::crd::Version;
use crate::go::Quoted;
use crate::kinds;
use crate::object::fields::Read as _;
use crate::object::normalize::{Decoder, normalize, normalize_as};
use crate::object::{Defaults, Erased, Fields, take_managers};
use crate::request::Refusal;
use crate::request::{Body, Status};
use crate::resource::Carried;
use crate::trace::Stage;

/// Kubernetes reports no more unknown fields than this.
const MOST_UNKNOWN: usize = 100;
const TYPE_FIELDS: &str =
    r#"struct { APIVersion string "json:\"apiVersion,omitempty\""; Kind string "json:\"kind,omitempty\"" }"#;

/// An object from a client, and apart from it the `managedFields` that it brought and what decoding has erased.
pub(super) struct Decoded {
    pub(super) object: Value,
    pub(super) managers: Option<Value>,
    pub(super) erased: Erased,
}

/// Why an object is not taken: in words, which each verb frames in its own way, and as a type.
type Complaint = (String, Box<Refusal>);

/// A body that should say of what kind it is.
pub(super) fn document(format: Format, body: &Body) -> Result<Read, Unreadable> {
    match format.read(body) {
        Err(Unreadable { cause, bytes }) if format == Format::Json => Err(Unreadable { cause: no_kind(&cause), bytes }),
        Ok(Read { value, .. }) if !value.is_object() && !value.is_null() => Err(Unreadable {
            cause: no_kind(&body::misfit(&value, TYPE_FIELDS)),
            bytes: kmend_merge::tree::to_json(&value).into(),
        }),
        read => read,
    }
}

/// The body of a create or an update.
pub(super) fn request(writer: &mut Writer, body: &Body, content_type: &str) -> Result<Decoded, Status> {
    let (format, carried) = (Format::of(content_type, writer.state.settings.release)?, writer.carried());
    let unrecognized = |cause: &str, bytes: &[u8]| {
        let message = format!("the object provided is unrecognized (must be of type {}): {cause}", carried.kind);
        Status::bad_request(format!("{message} ({})", opening(bytes)))
    };
    let Read { value, duplicates } =
        document(format, body).map_err(|Unreadable { cause, bytes }| unrecognized(&cause, &bytes))?;
    if carried.custom.is_some() && value["kind"].text().is_empty() {
        let text = kmend_merge::tree::to_json(&value);
        return Err(unrecognized(&format!("Object 'Kind' is missing in '{text}'"), text.as_bytes()));
    }

    let (api_version, kind) = claimed(&value, carried);
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let preamble = format!("{kind} in version {} cannot be handled as a {}", Quoted(version), carried.kind);
    let is_readable =
        carried.custom.is_some() || kind == carried.kind && carried.release.kind(api_version, kind).is_some();
    let api_version = if carried.custom.is_some() { value["apiVersion"].text() } else { api_version };
    if is_readable && api_version != carried.api_version {
        return Err(Status::bad_request(format!(
            "the API version in the data ({api_version}) does not match the expected API version ({})",
            carried.api_version
        )));
    }
    let refuse = |(cause, refusal): Complaint| Status::bad_request(format!("{preamble}: {cause}")).because(*refusal);
    let sent = object(writer, value, Decoder::Text).map_err(|cause| refuse((cause, Refusal::Undecodable.into())))?;
    let as_one_error =
        format == Format::Yaml && !duplicates.is_empty() && writer.options.strictness == Strictness::Strict;
    let duplicates = if as_one_error { vec![body::yaml_errors(&duplicates)] } else { duplicates };
    complain(writer, duplicates, &sent.erased).map_err(refuse)?;
    Ok(sent)
}

/// Reads a document as an object of the URL's kind.
pub(super) fn object(writer: &Writer, mut object: Value, decoder: Decoder) -> Result<Decoded, String> {
    let carried = writer.carried();
    match &object {
        Value::Null => object = json!({}),
        Value::Object(_) => {}
        other => return Err(no_kind(&body::misfit(other, TYPE_FIELDS))),
    }
    let tracer = &writer.state.tracer;
    tracer.record(Stage::Request, || object.clone());
    let decoded = |object: &Value, erased: &Erased| {
        tracer.unknown_fields(&erased.unknown);
        tracer.record(Stage::Decoding, || object.clone());
    };
    let erased = match carried.custom {
        Some(version) => {
            let erased = custom(writer, &mut object, version, decoder)?;
            decoded(&object, &erased);
            version.default(&mut object);
            erased
        }
        // A trace shows the object before its defaults.
        None if tracer.is_on() || kinds::defaults_come_first(carried.api_version, carried.kind) => {
            in_two_passes(&mut object, carried, decoder, decoded)?
        }
        None => in_one_pass(&mut object, carried, decoder)?,
    };
    if writer.target.carries_its_own_kind() {
        (writer.target.served.strategy.default_times)(&mut Fields::of(&mut object, carried.ty), writer.state.sources);
    }
    tracer.record(Stage::Defaults, || object.clone());
    let managers = take_managers(&mut object);
    Ok(Decoded { managers: managers.or_else(|| erased.clears_managers().then(|| json!([]))), object, erased })
}

fn in_two_passes(
    object: &mut Value,
    carried: Carried,
    decoder: Decoder,
    between: impl FnOnce(&Value, &Erased),
) -> Result<Erased, String> {
    let erased = built_in(object, carried, decoder, None)?;
    between(object, &erased);
    kinds::default(object, carried.ty, carried.release);
    Ok(erased)
}

/// Debug builds check that this gives what two passes give.
fn in_one_pass(object: &mut Value, carried: Carried, decoder: Decoder) -> Result<Erased, String> {
    let (defaults, twin) = (kinds::defaults(carried.release), cfg!(debug_assertions).then(|| object.clone()));
    let erased = built_in(object, carried, decoder, Some(defaults))?;
    defaults.fill_own(object, carried.ty);
    if let Some(mut twin) = twin {
        in_two_passes(&mut twin, carried, decoder, |_, _| {})?;
        assert_eq!(*object, twin, "the defaults of a {} depend on their order", carried.kind);
    }
    Ok(erased)
}

fn built_in(
    object: &mut Value,
    carried: Carried,
    decoder: Decoder,
    defaults: Option<Defaults>,
) -> Result<Erased, String> {
    if decoder == Decoder::Text {
        check_kind(object, carried)?;
    }
    let mut erased = normalize_as(decoder, object, carried.ty, defaults)?;
    erased.override_bytes(&object["stringData"]);
    erased.had_labels = !object["metadata"]["labels"].is_blank();
    object["apiVersion"] = carried.api_version.into();
    object["kind"] = carried.kind.into();
    Ok(erased)
}

/// Only its metadata passes through Go's structs, and comes out of them before anybody compares it.
fn custom(writer: &Writer, object: &mut Value, version: &Version, decoder: Decoder) -> Result<Erased, String> {
    if object["kind"].text().is_empty() {
        return Err(format!("Object 'Kind' is missing in '{}'", kmend_merge::tree::to_json(object)));
    }
    let mut erased = Erased::default();
    if spelling::is_verbatim(writer) && writer.target.subresource.is_empty() {
        erased.written_metadata = spelling::writable_metadata(&object["metadata"]);
    }
    let unknown = normalize(&mut object["metadata"], builtin::object_meta())?.unknown;
    erased.unknown = unknown.iter().map(|path| format!("metadata.{path}")).collect();
    erased.written_metadata.retain(|(name, written)| object["metadata"].get(name) != Some(written));
    // What an apply has merged is pruned only as it is stored, so its nulls meet validation.
    if decoder == Decoder::Text {
        version.prune(object, &mut erased.unknown)?;
    }
    Ok(erased)
}

/// Passes over unknown and repeated fields, warns of them, or refuses them, as the request asked.
pub(super) fn complain(writer: &mut Writer, mut complaints: Vec<String>, erased: &Erased) -> Result<(), Complaint> {
    complaints.extend(erased.unknown.iter().take(MOST_UNKNOWN).map(|path| format!("unknown field {}", Quoted(path))));
    match writer.options.strictness {
        Strictness::Strict if !complaints.is_empty() => {
            let refusal = Refusal::StrictDecoding { unknown_fields: erased.unknown.clone() };
            return Err((format!("strict decoding error: {}", complaints.join(", ")), refusal.into()));
        }
        Strictness::Warn => writer.warnings.extend(complaints),
        _ => {}
    }
    Ok(())
}

/// The `apiVersion` and `kind` of a document; the URL's where it has none.
fn claimed<'a>(document: &'a Value, carried: Carried<'a>) -> (&'a str, &'a str) {
    let or = |name: &str, usual| Some(document[name].text()).filter(|text| !text.is_empty()).unwrap_or(usual);
    (or("apiVersion", carried.api_version), or("kind", carried.kind))
}

fn check_kind(document: &Value, carried: Carried) -> Result<(), String> {
    let (api_version, kind) = claimed(document, carried);
    if (api_version, kind) == (carried.api_version, carried.kind) {
        return Ok(());
    }
    if carried.release.kind(api_version, kind).is_none() {
        let scheme = "pkg/api/legacyscheme/scheme.go:30";
        return Err(format!(
            "no kind {} is registered for version {} in scheme \"{scheme}\"",
            Quoted(kind),
            Quoted(api_version)
        ));
    }
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let package = carried.api_version.split_once('/').and_then(|(group, _)| group.split('.').next()).unwrap_or("core");
    Err(format!("converting ({version}.{kind}) to ({package}.{}): unknown conversion", carried.kind))
}

fn no_kind(cause: &str) -> String {
    format!("couldn't get version/kind; json parse error: {cause}")
}

/// The first bytes of a body, for a message.
fn opening(bytes: &[u8]) -> String {
    let (shown, more) = if bytes.len() > 30 { (&bytes[..30], " ...") } else { (bytes, "") };
    match shown {
        [] => "<empty>".to_owned(),
        [b'{', ..] => String::from_utf8_lossy(shown).into_owned() + more,
        _ => shown.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + more,
    }
}
