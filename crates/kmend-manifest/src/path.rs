//! Paths into a value.

/// One step down into a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// To a map's entry.
    Key(String),
    /// To a list's item.
    Index(usize),
}

impl Step {
    /// Writes steps as Kubernetes names a field.
    ///
    /// ```
    /// use kmend_manifest::Step;
    /// assert_eq!(Step::join(&["env".into(), 0.into(), "name".into()]), "env[0].name");
    /// ```
    pub fn join(steps: &[Step]) -> String {
        let spell = |(at, step): (usize, &Step)| match step {
            Step::Key(key) if at == 0 => key.clone(),
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        };
        steps.iter().enumerate().map(spell).collect()
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}
