//! `explain --merge`: how each way of writing treats a field, read from its type.

use kmend_schema::{Field, ListKind, Shape, Type};

use super::explain::Subject;
use crate::error::Error;
use crate::json::to_token;
use crate::session::Session;

const REPLACED: &str = "Replaced whole: an item that the patch leaves out is deleted.";
const KEY_BY_KEY: &str = "Merged key by key. A key that the patch leaves out stays, and null removes one.";
const SET: &str = "Set to the new value. null removes it.";

/// The way from a kind to a field.
struct Route<'t> {
    steps: Vec<Step<'t>>,
    ty: &'t Type,
}

struct Step<'t> {
    /// The dotted path, up to and with this field.
    path: String,
    field: &'t Field,
}

/// The name of each way to write, with a few sentences on how it treats the subject's field.
///
/// ```
/// use kmend_client::Session;
/// use kmend_client::inspect::{self, Subject};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let ways = inspect::merging(&session, &Subject::find(&session, "pod.spec.containers", None)?)?;
/// assert_eq!(ways[0].0, "Strategic merge patch");
/// assert!(ways[0].1.starts_with("Merged by the key `name`"));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn merging(session: &Session, subject: &Subject) -> Result<Vec<(&'static str, String)>, Error> {
    let undescribed = || Error::new(format!("the cluster does not say how a {} merges", subject.resource.kind));
    let ty = session.type_of(&subject.resource)?.ok_or_else(undescribed)?;
    let route = Route::new(&ty, &subject.fields).ok_or_else(undescribed)?;
    let (strategic, client_side) = match session.strategic_type(&subject.resource)? {
        Some(_) => (route.strategic(), "a strategic merge patch"),
        None => ("Refused: a custom resource takes no strategic merge patch.".to_owned(), "a JSON merge patch"),
    };
    let client_side = format!("As {client_side}, which also removes what the last apply had and the file now lacks.");
    Ok(vec![
        ("Strategic merge patch", strategic),
        ("JSON merge patch", route.merge_patch()),
        ("JSON Patch", route.json_patch()),
        ("Client-side apply", client_side),
        ("Server-side apply", route.server_side()),
    ])
}

impl<'t> Route<'t> {
    fn new(mut ty: &'t Type, names: &[String]) -> Option<Route<'t>> {
        let mut steps = Vec::new();
        for (depth, name) in names.iter().enumerate() {
            let field = layers(ty).find_map(|layer| layer.field(name))?;
            steps.push(Step { path: names[..=depth].join("."), field });
            ty = field.ty();
        }
        Some(Route { steps, ty })
    }

    fn field(&self) -> Option<&'t Field> {
        self.steps.last().map(|step| step.field)
    }

    /// Says so if the field lies within one that is written whole, which makes its own rules count for nothing.
    fn within(&self, is_whole: impl Fn(&Field) -> bool, fate: &str) -> Option<String> {
        let (_, outer) = self.steps.split_last()?;
        let whole = outer.iter().find(|step| is_whole(step.field))?;
        Some(format!("Never merged by itself: it lies within {}, which {fate}.", whole.path))
    }

    fn strategic(&self) -> String {
        let is_whole = |field: &Field| field.patch_replaces() || has_list(field.ty()) && !field.patch_merges();
        if let Some(within) = self.within(is_whole, "is replaced whole") {
            return within;
        }
        let field = self.field();
        let own = match (self.ty.shape(), field.filter(|field| field.patch_merges()).map(Field::merge_key)) {
            (Shape::List(_), Some(Some(key))) => format!(
                "Merged by the key `{key}`. An item that the patch leaves out stays, and one with `$patch: delete` \
                 and its key is removed."
            ),
            (Shape::List(_), Some(None)) => {
                "Merged as a set: the patch's values are added. `$deleteFromPrimitiveList` removes some.".to_owned()
            }
            (Shape::List(_), None) => REPLACED.to_owned(),
            _ if field.is_some_and(Field::patch_replaces) => "Replaced whole.".to_owned(),
            (Shape::Scalar(_), _) => SET.to_owned(),
            _ => KEY_BY_KEY.to_owned(),
        };
        match field.is_some_and(Field::patch_retains_keys) {
            true => {
                own + " With `$retainKeys`, which apply and edit add here, the keys that it does not list are cleared."
            }
            false => own,
        }
    }

    fn merge_patch(&self) -> String {
        let own = match self.ty.shape() {
            Shape::List(_) => REPLACED,
            Shape::Scalar(_) => SET,
            _ => KEY_BY_KEY,
        };
        self.within(|field| has_list(field.ty()), "is replaced whole").unwrap_or_else(|| own.to_owned())
    }

    fn json_patch(&self) -> String {
        let mut pointer = String::new();
        for (at, Step { field, .. }) in self.steps.iter().enumerate() {
            pointer += &format!("/{}", to_token(field.name()));
            for layer in layers(field.ty()).take_while(|layer| at + 1 < self.steps.len() && layer.fields().is_empty()) {
                pointer += if matches!(layer.shape(), Shape::List(_)) { "/INDEX" } else { "/KEY" };
            }
        }
        match self.ty.shape() {
            Shape::List(_) => {
                format!("Changed only where told. {pointer}/INDEX is an item, and adding at {pointer}/- appends.")
            }
            Shape::Scalar(_) => format!("Changed only if told, at {pointer}."),
            _ => format!(
                "Changed only where told, at {pointer}/KEY. Adding or replacing all of it drops its other keys."
            ),
        }
    }

    fn server_side(&self) -> String {
        if let Some(within) =
            self.within(|field| layers(field.ty()).any(is_atomic), "has one owner and is replaced whole")
        {
            return within;
        }
        match self.ty.shape() {
            _ if is_atomic(self.ty) => {
                "Replaced whole. It is owned as one value, so any change by another manager is a conflict.".to_owned()
            }
            Shape::List(list) if list.kind() == ListKind::Map => {
                let keys = list.keys().map(|key| format!("`{key}`")).collect::<Vec<_>>();
                let (noun, owned) = (
                    if keys.len() > 1 { "keys" } else { "key" },
                    if is_atomic(list.item()) { "Each item is" } else { "Each field of each item is" },
                );
                format!(
                    "Merged by the {noun} {}. {owned} owned apart, and an item goes when its last owner leaves it out.",
                    keys.join(" and ")
                )
            }
            Shape::List(_) => {
                "Merged as a set. Each value is owned apart, and goes when its last owner leaves it out.".to_owned()
            }
            Shape::Scalar(_) => {
                "Set. Changing another manager's value is a conflict, and it goes when its last owner leaves it out."
                    .to_owned()
            }
            _ => "Merged key by key. Each key is owned apart, and goes when its last owner leaves it out.".to_owned(),
        }
    }
}

/// The type, and then in turn that of its items or its map's values, down to one with fields.
fn layers(ty: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(Some(ty), |ty| match ty.shape() {
        Shape::List(list) => Some(list.item()),
        Shape::Object(object) if object.fields().is_empty() => object.others(),
        _ => None,
    })
}

fn has_list(ty: &Type) -> bool {
    layers(ty).any(|layer| matches!(layer.shape(), Shape::List(_)))
}

fn is_atomic(ty: &Type) -> bool {
    match ty.shape() {
        Shape::List(list) => list.kind() == ListKind::Atomic,
        Shape::Object(object) => object.is_atomic(),
        Shape::Any { atomic } => *atomic,
        Shape::Scalar(_) => false,
    }
}
