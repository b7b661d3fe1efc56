//! A compiled regular expression that stays small when it repeats a large class of characters.
//!
//! The automata of the `regex` crates read bytes. `\p{L}` takes hundreds of states there, and `\p{L}{256}` has them 256
//! times over, where Go has 256 instructions. But a pattern tells only a few sorts of character apart. So one character
//! of each sort stands in for all the others, in the pattern's classes and in the text that is searched.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

const MOST_BYTES: usize = 1 << 27;
/// A class with no more ranges than this is compiled as it is.
const FEW_RANGES: usize = 8;
/// Sorting the characters takes a pass for each class, so a pattern with more different ones gets no stand-ins.
const MOST_CLASSES: usize = 1000;
/// The first characters that take two, three and four bytes.
const WIDER: [char; 3] = ['\u{80}', '\u{800}', '\u{10000}'];

/// A class, as the first and the last character of each of its ranges.
type Ranges = Vec<(char, char)>;

pub(crate) struct Matcher {
    regex: Regex,
    /// The first character of each stretch beyond ASCII, and the stand-in for all of the stretch. A stand-in has as
    /// many bytes as what it stands for, so a match lies at the same place in the real text.
    stand_ins: Box<[(char, char)]>,
}

impl Matcher {
    /// Compiles a pattern in the dialect of the `regex` crate.
    pub(super) fn new(pattern: &str) -> Result<Matcher, String> {
        let last_line = |error: regex_syntax::Error| error.to_string().lines().last().unwrap_or_default().to_owned();
        let mut tree = regex_syntax::parse(pattern).map_err(last_line)?;
        let mut classes = BTreeSet::new();
        gather(&tree, &mut classes);
        let mut stand_ins = Box::default();
        if classes.len() <= MOST_CLASSES && classes.iter().any(|ranges| ranges.len() > FEW_RANGES) {
            stand_ins = stand_ins_for(&classes);
            let alone = stand_ins.iter().map(|&(_, stand_in)| ClassUnicodeRange::new(stand_in, stand_in));
            tree = narrowed(&tree, &ClassUnicode::new(alone.chain([ClassUnicodeRange::new('\0', '\x7f')])));
        }
        let built = Regex::builder().configure(Regex::config().nfa_size_limit(Some(MOST_BYTES))).build_from_hir(&tree);
        let regex = built.map_err(|error| match error.size_limit() {
            Some(limit) => format!("its compiled form exceeds the limit of {limit} bytes"),
            None => error.to_string(),
        })?;
        Ok(Matcher { regex, stand_ins })
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(&*self.with_stand_ins(text))
    }

    /// The first matches that do not overlap.
    #[cfg_attr(not(feature = "cel"), expect(dead_code, reason = "only rules need it"))]
    pub(crate) fn find<'t>(&self, text: &'t str, most: usize) -> Vec<&'t str> {
        self.regex.find_iter(&*self.with_stand_ins(text)).take(most).map(|found| &text[found.range()]).collect()
    }

    fn with_stand_ins<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.stand_ins.is_empty() || text.is_ascii() {
            return text.into();
        }
        let stand_in = |letter: char| {
            let stretches = &self.stand_ins[..self.stand_ins.partition_point(|&(first, _)| first <= letter)];
            stretches.last().map_or(letter, |&(_, stand_in)| stand_in)
        };
        text.chars().map(stand_in).collect()
    }
}

/// Adds each class that reaches beyond ASCII. A literal character counts as a class of one.
fn gather(tree: &Hir, classes: &mut BTreeSet<Ranges>) {
    match tree.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            classes.extend(text.chars().filter(|letter| !letter.is_ascii()).map(|letter| vec![(letter, letter)]));
        }
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => {
            classes.insert(class.iter().map(|range| (range.start(), range.end())).collect());
        }
        other => other.subs().iter().for_each(|part| gather(part, classes)),
    }
}

/// Characters are of one sort if they have as many bytes and lie in the same classes. The first stands in for the rest.
fn stand_ins_for(classes: &BTreeSet<Ranges>) -> Box<[(char, char)]> {
    let edges = classes.iter().flatten().flat_map(|&(first, last)| [Some(first), (last..=char::MAX).nth(1)]);
    let edges: BTreeSet<char> = edges.flatten().filter(|edge| !edge.is_ascii()).chain(WIDER).collect();
    let firsts = Vec::from_iter(edges);
    let mut sorts: Vec<usize> = firsts.iter().map(|first| first.len_utf8()).collect();
    let mut unused = size_of::<char>() + 1;
    for ranges in classes {
        // The part of each sort that lies in this class becomes a new sort.
        let mut parts = HashMap::new();
        for &(low, high) in ranges {
            let covered = firsts.partition_point(|&first| first < low)..firsts.partition_point(|&first| first <= high);
            for sort in &mut sorts[covered] {
                let new = unused + parts.len();
                *sort = *parts.entry(*sort).or_insert(new);
            }
        }
        unused += parts.len();
    }
    let mut chosen = HashMap::new();
    firsts.into_iter().zip(sorts).map(|(first, sort)| (first, *chosen.entry(sort).or_insert(first))).collect()
}

/// The same pattern for a text that has only the characters in `alphabet`.
fn narrowed(tree: &Hir, alphabet: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrowed(part, alphabet)).collect();
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) if class.ranges().len() > FEW_RANGES => {
            let mut class = class.clone();
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        &HirKind::Repetition(Repetition { min, max, greedy, ref sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: narrowed(sub, alphabet).into() })
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        _ => tree.clone(),
    }
}
