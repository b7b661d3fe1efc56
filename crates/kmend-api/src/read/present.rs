//! Objects in the form that `Accept` asks for: whole, as a Table, or their metadata alone; as JSON or YAML.

use std::borrow::Cow;

use jiff::Timestamp;
use kmend_merge::tree::{Value, json, write_json};

use super::Page;
use super::table::Printer;
use crate::discovery::accept::{self, Choice, not_acceptable};
use crate::discovery::openapi::Describe;
use crate::request::{Request, Response, Status, YAML, write_document};
use crate::resource::{Served, Target};
use crate::state::State;
use crate::store::{Draft, Header, Record};

const METADATA: &str = "PartialObjectMetadata";
const METADATA_LIST: &str = "PartialObjectMetadataList";

pub(crate) struct Presenter {
    served: Served,
    form: Form,
    /// The `apiVersion` of a Table or of bare metadata.
    meta_version: &'static str,
    yaml: bool,
    describe: Describe,
    pub(crate) now: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Whole,
    Table(Rows),
    Metadata,
    MetadataList,
}

/// What a Table's rows carry of their objects.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Nothing,
    Metadata,
    Whole,
}

impl Presenter {
    pub(crate) fn negotiate(state: &State, target: &Target, request: &Request) -> Result<Presenter, Status> {
        let offer = |choice: Choice| {
            let json = choice.takes_json();
            let (form, meta_version) = match ["as", "g", "v"].map(|name| choice.param(name)) {
                _ if !json && !choice.covers(YAML) => return None,
                ["", "", ""] => (Form::Whole, ""),
                [kind, "meta.k8s.io", version @ ("v1" | "v1beta1")] => {
                    let forms = [
                        ("Table", Form::Table(Rows::Metadata)),
                        (METADATA, Form::Metadata),
                        (METADATA_LIST, Form::MetadataList),
                    ];
                    let (_, form) = forms.into_iter().find(|(name, _)| *name == kind)?;
                    (form, if version == "v1" { "meta.k8s.io/v1" } else { "meta.k8s.io/v1beta1" })
                }
                _ => return None,
            };
            Some((form, meta_version, !json))
        };
        let offered = accept::choices(&request.accept).into_iter().find_map(offer);
        let (mut form, meta_version, yaml) = offered.ok_or_else(accept::none_is_served)?;
        if let Form::Table(rows) = &mut form {
            *rows = match request.param("includeObject").unwrap_or_default() {
                "" | "Metadata" => Rows::Metadata,
                "None" => Rows::Nothing,
                "Object" => Rows::Whole,
                other => {
                    return Err(Status::bad_request(format!(
                        "Unable to convert to Table as requested: includeObject: Invalid value: {other:?}: must be 'Metadata', 'Object', 'None', or empty"
                    )));
                }
            };
        }
        Ok(Presenter {
            served: target.served.clone(),
            form,
            meta_version,
            yaml,
            describe: state.settings.describe,
            now: state.sources.now(),
        })
    }

    pub(crate) fn object(&self, code: u16, record: &Record) -> Result<Response, Status> {
        let mut json = Vec::new();
        self.write(&mut json, record, true)?;
        self.respond(code, json)
    }

    /// Something that is not stored as it is: a Scale, a review or a `Status`.
    pub(crate) fn document(&self, code: u16, document: Value) -> Result<Response, Status> {
        let shown = match self.form {
            Form::Table(rows) if document["kind"] == "Scale" => {
                let printer = Printer::new("autoscaling/v1", "Scale", None, self.served.release);
                let mut row = printer.row(&document, self.now);
                let metadata = json!({"resourceVersion": document["metadata"]["resourceVersion"]});
                row["object"] = self.carried(rows, document);
                self.table(&printer, metadata, vec![row], true)
            }
            Form::Metadata if document["kind"] != "Status" => self.carried(Rows::Metadata, document),
            _ => document,
        };
        let mut json = Vec::with_capacity(512);
        write_document(&mut json, &shown);
        self.respond(code, json)
    }

    pub(crate) fn list(&self, page: &Page) -> Result<Response, Status> {
        let is_custom = self.served.as_custom().is_some();
        let mut metadata = json!({"resourceVersion": page.revision.to_string()});
        if !page.resume.is_empty() || is_custom && self.form == Form::Whole {
            metadata["continue"] = page.resume.as_str().into();
        }
        if let Some(remaining) = page.remaining {
            metadata["remainingItemCount"] = remaining.into();
        }
        let records = page.items.iter().map(|(_, record)| record);
        let mut json = Vec::with_capacity(records.clone().map(|record| record.content.len() + 128).sum());
        match self.form {
            Form::Whole => {
                Header::Of { api_version: self.served.api_version(), kind: &self.served.list_kind() }.open(&mut json);
                json.extend_from_slice(b"\"metadata\":");
                write_json(&mut json, &metadata);
                json.extend_from_slice(b",\"items\":[");
                for (index, record) in records.enumerate() {
                    json.extend((index > 0).then_some(b','));
                    self.external(record)?.write(&mut json, if is_custom { self.header() } else { Header::None });
                }
                json.extend_from_slice(b"]}");
            }
            Form::Table(rows) => write_json(&mut json, &self.tabulate(records, rows, metadata, true)?),
            Form::MetadataList => {
                let items: Vec<Value> = records.map(|record| self.metadata(record)).collect::<Result<_, _>>()?;
                let items = if items.is_empty() { Value::Null } else { items.into() };
                let mut list = json!({"kind": METADATA_LIST, "apiVersion": self.meta_version, "metadata": metadata});
                list["items"] = items;
                write_json(&mut json, &list);
            }
            Form::Metadata => {
                let list = self.go_name() + "List";
                return Err(not_acceptable(format!(
                    "you requested {METADATA}, but the requested object is a list ({list})"
                )));
            }
        }
        self.respond(200, json)
    }

    /// Writes one object. A watch's Tables name their columns only once.
    pub(crate) fn write(&self, json: &mut Vec<u8>, record: &Record, with_columns: bool) -> Result<(), Status> {
        match self.form {
            Form::Whole => self.external(record)?.write(json, self.header()),
            Form::Table(rows) => {
                let metadata = json!({"resourceVersion": record.revision.to_string()});
                write_json(json, &self.tabulate([record].into_iter(), rows, metadata, with_columns)?);
            }
            Form::Metadata => write_json(json, &self.metadata(record)?),
            Form::MetadataList => {
                let object = self.go_name();
                return Err(not_acceptable(format!(
                    "you requested {METADATA_LIST}, but the requested object is not a list ({object})"
                )));
            }
        }
        Ok(())
    }

    /// The object of a watch's bookmark.
    pub(crate) fn bookmark(&self, metadata: Value) -> Value {
        let mut object =
            Value::zero(self.served.as_builtin().map_or(kmend_schema::Type::any(), |resource| resource.ty));
        object["apiVersion"] = self.served.api_version().into();
        object["kind"] = self.served.kind().name.into();
        object["metadata"] = metadata;
        match self.form {
            Form::Whole => object,
            Form::Table(_) => self.table(
                &self.printer(),
                json!({"resourceVersion": object["metadata"]["resourceVersion"]}),
                Vec::new(),
                false,
            ),
            Form::Metadata | Form::MetadataList => self.carried(Rows::Metadata, object),
        }
    }

    fn respond(&self, code: u16, mut json: Vec<u8>) -> Result<Response, Status> {
        if self.yaml {
            let parsed = kmend_manifest::parse_json(&json).map_err(Status::internal)?;
            return Ok(Response::new(code, kmend_manifest::to_yaml(&parsed.value)).with_content_type(YAML));
        }
        json.push(b'\n');
        Ok(Response::new(code, json))
    }

    fn header(&self) -> Header<'_> {
        Header::Of { api_version: self.served.api_version(), kind: self.served.kind().name }
    }

    fn external<'a>(&self, record: &'a Record) -> Result<Cow<'a, Record>, Status> {
        if self.served.sends_as_stored(record) {
            return Ok(Cow::Borrowed(record));
        }
        let mut object = self.served.to_external(Cow::Owned(self.served.load(record)?));
        if let Some(hidden) = &self.served.strategy.hidden {
            (hidden.hide)(object.to_mut());
        }
        Ok(Cow::Owned(Draft::new(&object, record.content.managers.clone()).at(record.revision)))
    }

    fn metadata(&self, record: &Record) -> Result<Value, Status> {
        let mut object = json!({"kind": METADATA, "apiVersion": self.meta_version});
        object["metadata"] = self.served.metadata(record)?;
        if let Some(managers) = record.managers()? {
            object["metadata"]["managedFields"] = managers;
        }
        Ok(object)
    }

    fn carried(&self, rows: Rows, mut object: Value) -> Value {
        match rows {
            Rows::Nothing => Value::Null,
            Rows::Metadata => {
                json!({"kind": METADATA, "apiVersion": self.meta_version, "metadata": object["metadata"].take()})
            }
            Rows::Whole => object,
        }
    }

    fn printer(&self) -> Printer {
        let columns = self.served.as_custom().map(|(_, version)| version.columns());
        Printer::new(self.served.api_version(), self.served.kind().name, columns, self.served.release)
    }

    fn tabulate<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
        rows: Rows,
        metadata: Value,
        with_columns: bool,
    ) -> Result<Value, Status> {
        let printer = self.printer();
        let row = |record: &Record| {
            let mut row = printer.row(&self.served.load(record)?, self.now);
            row["object"] = match rows {
                Rows::Nothing => Value::Null,
                Rows::Metadata => self.metadata(record)?,
                Rows::Whole => self.external(record)?.whole()?,
            };
            Ok(row)
        };
        Ok(self.table(&printer, metadata, records.map(row).collect::<Result<_, Status>>()?, with_columns))
    }

    fn table(&self, printer: &Printer, metadata: Value, rows: Vec<Value>, with_columns: bool) -> Value {
        let columns = if with_columns { printer.columns(self.describe) } else { Value::Null };
        // The tables that have no printer of their own in Go leave an empty list of rows unset.
        let is_unset = rows.is_empty() && self.served.as_custom().is_none() && columns[1]["name"] == "Created At";
        let mut table = json!({"kind": "Table", "apiVersion": self.meta_version, "metadata": metadata, "columnDefinitions": columns});
        table["rows"] = if is_unset { Value::Null } else { rows.into() };
        table
    }

    /// The name of the Go type that holds the objects inside the real server.
    fn go_name(&self) -> String {
        let kind = self.served.kind();
        match kind.group.split('.').next() {
            _ if self.served.as_custom().is_some() => "*unstructured.Unstructured".to_owned(),
            Some("") | None => format!("*core.{}", kind.name),
            Some(package) => format!("*{package}.{}", kind.name),
        }
    }
}
