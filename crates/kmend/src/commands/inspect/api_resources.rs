//! `kmend api-resources` and `kmend api-versions`.

use std::collections::{BTreeSet, HashSet};

use clap::{Args, ValueEnum};
use kmend_client::{Error, Resource};
use serde_json::{Value, json};

use crate::context::Context;
use crate::printer::Grid;
use crate::syntax::switch;

const EXAMPLES: &str = "\
Examples:
  kmend api-resources
  kmend api-resources --api-group=apps -o wide
  kmend api-resources --namespaced=false --verbs=patch -o name";

const HEADINGS: [&str; 7] = ["NAME", "SHORTNAMES", "APIVERSION", "NAMESPACED", "KIND", "VERBS", "CATEGORIES"];

/// List the types of object that the target serves
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("namespaced", switch))]
pub(crate) struct ApiResources {
    /// Only the types in this API group; empty for the core group
    #[arg(long, value_name = "GROUP")]
    api_group: Option<String>,

    /// Only the types that live in namespaces, or with =false only the others
    #[arg(long)]
    namespaced: Option<bool>,

    /// Only the types that answer all of these verbs
    #[arg(long, value_delimiter = ',')]
    verbs: Vec<String>,

    /// Only the types that are in all of these categories
    #[arg(long, value_delimiter = ',')]
    categories: Vec<String>,

    /// What to sort by [default: the group]
    #[arg(long, value_name = "COLUMN")]
    sort_by: Option<SortBy>,

    /// How to print
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,

    /// Leave out the line of headings
    #[arg(long)]
    no_headers: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SortBy {
    Name,
    Kind,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Wide,
    Name,
    Json,
    Yaml,
}

impl ApiResources {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let served = context.with_session(|session| session.resources())?;
        let mut seen = HashSet::new();
        let preferred = served.iter().map(|one| &**one).filter(|one| seen.insert((&one.group, &one.plural)));
        let mut resources: Vec<&Resource> = preferred.filter(|resource| self.wants(resource)).collect();
        resources.sort_by_key(|resource| match self.sort_by {
            None => (&resource.group, &resource.plural),
            Some(SortBy::Name) => (&resource.plural, &resource.plural),
            Some(SortBy::Kind) => (&resource.kind, &resource.plural),
        });
        context.console.print(&match self.output {
            Some(Format::Json) => kmend_manifest::to_json_pretty(&list_of(&resources)),
            Some(Format::Yaml) => kmend_manifest::to_yaml(&list_of(&resources)),
            Some(Format::Name) => resources.into_iter().map(qualified_line).collect(),
            Some(Format::Wide) => self.table(&resources, HEADINGS.len()),
            None => self.table(&resources, HEADINGS.len() - 2),
        });
        Ok(())
    }

    fn table(&self, resources: &[&Resource], width: usize) -> String {
        let mut grid = Grid::default();
        if !self.no_headers {
            grid.push(&HEADINGS[..width]);
        }
        for resource @ Resource { plural, kind, short_names, namespaced, verbs, categories, .. } in resources {
            let [short_names, verbs, categories] = [short_names, verbs, categories].map(|words| words.join(","));
            let (api_version, namespaced) = (resource.api_version(), namespaced.to_string());
            grid.push(&[plural, &short_names, &api_version, &namespaced, kind, &verbs, &categories][..width]);
        }
        grid.to_string()
    }

    fn wants(&self, resource: &Resource) -> bool {
        !resource.verbs.is_empty()
            && self.api_group.as_ref().is_none_or(|group| *group == resource.group)
            && self.namespaced.is_none_or(|namespaced| namespaced == resource.namespaced)
            && self.verbs.iter().all(|verb| resource.verbs.contains(verb))
            && self.categories.iter().all(|category| resource.categories.contains(category))
    }
}

fn qualified_line(Resource { plural, group, .. }: &Resource) -> String {
    if group.is_empty() { format!("{plural}\n") } else { format!("{plural}.{group}\n") }
}

fn list_of(resources: &[&Resource]) -> Value {
    let entry = |resource: &&Resource| {
        let Resource { group, version, kind, plural, singular, namespaced, short_names, categories, verbs, .. } =
            resource;
        let mut entry = json!({
            "name": plural, "singularName": singular, "namespaced": namespaced, "group": group, "version": version,
            "kind": kind, "verbs": verbs, "shortNames": short_names, "categories": categories,
        });
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, value| value != "" && value.as_array().is_none_or(|list| !list.is_empty()));
        }
        entry
    };
    let entries = (!resources.is_empty()).then(|| resources.iter().map(entry).collect::<Value>());
    json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": "", "resources": entries})
}

pub(crate) fn versions(context: &Context) -> Result<(), Error> {
    let served = context.with_session(|session| session.resources())?;
    let versions: BTreeSet<String> = served.iter().map(|resource| resource.api_version()).collect();
    versions.iter().for_each(|version| context.console.line(version));
    Ok(())
}
