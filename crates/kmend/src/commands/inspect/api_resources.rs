//! `kmend api-resources` and `kmend api-versions`.

use std::collections::{BTreeSet, HashSet};

use clap::{Args, ValueEnum};
use kmend_client::{Error, Resource};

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
        let width = if self.output == Some(Format::Wide) { HEADINGS.len() } else { 5 };
        let mut grid = Grid::default();
        if !self.no_headers && self.output != Some(Format::Name) {
            grid.push(&HEADINGS[..width]);
        }
        for resource in resources {
            let Resource { group, plural, kind, short_names, namespaced, verbs, categories, .. } = resource;
            let [short_names, verbs, categories] = [short_names, verbs, categories].map(|words| words.join(","));
            let cells =
                [plural, &short_names, &resource.api_version(), &namespaced.to_string(), kind, &verbs, &categories];
            match self.output {
                Some(Format::Name) if group.is_empty() => grid.push([plural]),
                Some(Format::Name) => grid.push([format!("{plural}.{group}")]),
                _ => grid.push(&cells[..width]),
            }
        }
        context.console.print(&grid.to_string());
        Ok(())
    }

    fn wants(&self, resource: &Resource) -> bool {
        !resource.verbs.is_empty()
            && self.api_group.as_ref().is_none_or(|group| *group == resource.group)
            && self.namespaced.is_none_or(|namespaced| namespaced == resource.namespaced)
            && self.verbs.iter().all(|verb| resource.verbs.contains(verb))
            && self.categories.iter().all(|category| resource.categories.contains(category))
    }
}

pub(crate) fn versions(context: &Context) -> Result<(), Error> {
    let served = context.with_session(|session| session.resources())?;
    let versions: BTreeSet<String> = served.iter().map(|resource| resource.api_version()).collect();
    versions.iter().for_each(|version| context.console.line(version));
    Ok(())
}
